/* runtime/node/layout.h: where the V8 in one binary of Node keeps things. */
#pragma once

#include "runtime/runtime.h"

#define NODE_VERSIONS "Node 20, 22, 24, 25 and 26"

/*
 * X(field, the names that V8 has exported it under, each after "v8dbg_"). Offsets in an object are
 * from its untagged address.
 */
#define V8_CONSTANTS(X) \
	X(tagged_size, "TaggedSize") \
	X(map_type, "class_Map__instance_type__uint16_t") \
	X(first_nonstring_type, "FirstNonstringType") \
	X(bytecode_type, "type_BytecodeArray__BYTECODE_ARRAY_TYPE") \
	X(code_type, "type_Code__CODE_TYPE") \
	X(stream_type, "type_InstructionStream__INSTRUCTION_STREAM_TYPE") \
	X(interpreter_data_type, "type_InterpreterData__INTERPRETER_DATA_TYPE") \
	X(scope_type, "type_ScopeInfo__SCOPE_INFO_TYPE") \
	X(script_type, "type_Script__SCRIPT_TYPE") \
	X(shared_type, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE") \
	X(array_type, "type_FixedArray__FIXED_ARRAY_TYPE") \
	X(weak_list_type, "type_WeakArrayList__WEAK_ARRAY_LIST_TYPE") \
	X(byte_array_type, "type_ByteArray__BYTE_ARRAY_TYPE") \
	X(trusted_byte_array_type, "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", \
	  "type_ByteArray__BYTE_ARRAY_TYPE") \
	X(array_length, "class_FixedArrayBase__length__SMI") \
	X(array_data, "class_FixedArray__data__uintptr_t") \
	X(string_length, "class_String__length__int32_t") \
	X(string_chars, "class_SeqOneByteString__chars__char") \
	X(closure_shared, "class_JSFunction__shared__SharedFunctionInfo") \
	X(shared_name, "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_", \
	  "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_", \
	  "class_SharedFunctionInfo__name_or_scope_info__Object") \
	X(shared_script, "class_SharedFunctionInfo__script__Tagged_HeapObject_", \
	  "class_SharedFunctionInfo__script_or_debug_info__HeapObject") \
	X(shared_flags, "class_SharedFunctionInfo__flags__int") \
	X(script_name, "class_Script__name__Object") \
	X(script_source, "class_Script__source__Object") \
	X(scope_local_count, "scopeinfo_idx_ncontextlocals") \
	X(scope_locals, "scopeinfo_idx_first_vars") \
	X(bytecode_data, "class_BytecodeArray__data__uintptr_t") \
	X(stream_header, "class_InstructionStream__instruction_start__uintptr_t") \
	X(kind_mask, "CodeKindFieldMask") \
	X(baseline_kind, "CodeKindBaseline") \
	X(deopt_literals, "DeoptimizationDataLiteralArrayIndex") \
	X(deopt_id, "DeoptimizationDataOptimizationIdIndex") \
	X(deopt_shared, "DeoptimizationDataWrappedSharedFunctionInfoIndex", \
	  "DeoptimizationDataSharedFunctionInfoIndex") \
	X(deopt_inlinings, "DeoptimizationDataInliningPositionsIndex") \
	X(fp_marker, "off_fp_context_or_frame_type") \
	X(fp_closure, "off_fp_function") \
	X(fp_bytecode, "off_fp_bytecode_array") \
	X(fp_bytecode_offset, "off_fp_bytecode_offset") \
	X(internal_frame, "frametype_InternalFrame") \
	X(regexp_frame, "frametype_IrregexpFrame") \
	X(wasm_frame, "frametype_WasmFrame") \
	X(js_to_wasm_frame, "frametype_JsToWasmFrame") \
	X(wasm_to_js_frame, "frametype_WasmToJsFrame")

/* What V8 does not export, and has changed. */
struct v8_release {
	uint8_t node, major, minor;
	uint8_t code_data, code_positions, code_flags, code_size; /* offsets in a Code */
	uint8_t bytecode_positions;				  /* in a BytecodeArray */
	uint8_t regexp_kind;
	uint8_t bytecode_count;
	uint8_t position_shift; /* of the code offset in an entry of a table of source positions */
};

/* What V8 does not export, and is the same in all those releases. */
enum {
	V8_WORD = 8,
	V8_SHARED_DATA = 8, /* a BytecodeArray, an InterpreterData or baseline Code */
	V8_INTERPRETER_DATA_BYTECODE = 8,
	V8_WRAPPER_SHARED = 8,
	V8_DEBUG_INFO_SCRIPT = 24,
	V8_FEEDBACK_SHARED = 24,
	V8_SCRIPT_FIRST_LINE = 24,
	V8_SCRIPT_ID = 64,
	V8_SCRIPT_PARAMETERS = 72, /* an array if it is the body of a function, as in CommonJS */
	V8_STREAM_CODE = 8,
	V8_CODE_START = 40,
};

/* By DWARF's numbers. */
struct v8_registers {
	uint8_t root;			   /* points into the isolate */
	uint8_t closure;		   /* as a function is entered */
	uint8_t bytecode, bytecode_offset; /* in the interpreter */
};

struct v8_layout {
#define V8_FIELD(field, ...) int32_t field;
	V8_CONSTANTS(V8_FIELD)
#undef V8_FIELD
	const struct arch *arch;
	struct v8_release release;
	struct v8_registers registers;
	struct span bytecode_sizes; /* by operand scale, then opcode; empty if it is stripped */
	struct span builtins;	    /* the machine code that V8 embeds, which has no CFI */
	uint64_t builtins_offset;   /* in the file */
};

MUST_USE struct perch_error *v8_study(struct runtime_binary *binary);
