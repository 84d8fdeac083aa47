/* runtime/java/layout.h: where a HotSpot JVM keeps things, from the tables that it exports. */
#pragma once

#include "runtime/runtime.h"

/* Each with the first and last version that has it. A type with no field stands for its size. */
#define JVM_FIELDS(X) \
	X(VERSION, "Abstract_VM_Version", "_vm_major_version", 17, 25) \
	X(FLAGS, "JVMFlag", "flags", 17, 25) \
	X(FLAG_COUNT, "JVMFlag", "numFlags", 17, 25) \
	X(FLAG_SIZE, "JVMFlag", "", 17, 25) \
	X(FLAG_NAME, "JVMFlag", "_name", 17, 25) \
	X(FLAG_VALUE, "JVMFlag", "_addr", 17, 25) \
	X(COUNTERS, "PerfMemory", "_prologue", 17, 25) \
	X(COUNTERS_FIRST, "PerfDataPrologue", "entry_offset", 17, 25) \
	X(COUNTERS_COUNT, "PerfDataPrologue", "num_entries", 17, 25) \
	X(COUNTER_SIZE, "PerfDataEntry", "entry_length", 17, 25) \
	X(COUNTER_NAME, "PerfDataEntry", "name_offset", 17, 25) \
	X(COUNTER_VALUE, "PerfDataEntry", "data_offset", 17, 25) \
	X(CODE_LOW, "CodeCache", "_low_bound", 17, 25) \
	X(CODE_HIGH, "CodeCache", "_high_bound", 17, 25) \
	X(HEAPS, "CodeCache", "_heaps", 17, 25) \
	X(ARRAY_COUNT, "GrowableArrayBase", "_len", 17, 25) \
	X(ARRAY_ITEMS, "GrowableArray<int>", "_data", 17, 25) \
	X(HEAP_MEMORY, "CodeHeap", "_memory", 17, 25) \
	X(HEAP_SEGMENTS, "CodeHeap", "_segmap", 17, 25) \
	X(HEAP_SHIFT, "CodeHeap", "_log2_segment_size", 17, 25) \
	X(SPACE_LOW, "VirtualSpace", "_low", 17, 25) \
	X(SPACE_HIGH, "VirtualSpace", "_high", 17, 25) \
	X(BLOCK_SIZE, "HeapBlock", "", 17, 25) \
	X(BLOCK_IS_USED, "HeapBlock::Header", "_used", 17, 25) \
	X(BLOB_NAME, "CodeBlob", "_name", 17, 25) \
	X(BLOB_SIZE, "CodeBlob", "_size", 17, 25) \
	X(BLOB_FRAME_WORDS, "CodeBlob", "_frame_size", 17, 25) \
	X(BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset", 17, 25) \
	X(BLOB_CODE, "CodeBlob", "_code_begin", 17, 22) \
	X(BLOB_CODE_OFFSET, "CodeBlob", "_code_offset", 23, 25) \
	X(BLOB_DATA_OFFSET, "CodeBlob", "_data_offset", 17, 25) \
	X(BLOB_MUTABLE, "CodeBlob", "_mutable_data", 25, 25) \
	X(BLOB_MUTABLE_SIZE, "CodeBlob", "_mutable_data_size", 25, 25) \
	X(BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size", 25, 25) \
	X(COMPILED_METHOD, "CompiledMethod", "_method", 17, 22) \
	X(COMPILED_SCOPES, "CompiledMethod", "_scopes_data_begin", 17, 22) \
	X(COMPILED_DEOPT, "CompiledMethod", "_deopt_handler_begin", 17, 22) \
	X(COMPILED_HANDLE_DEOPT, "CompiledMethod", "_deopt_mh_handler_begin", 17, 22) \
	X(NMETHOD_METHOD, "nmethod", "_method", 23, 25) \
	X(NMETHOD_ID, "nmethod", "_compile_id", 17, 25) \
	X(NMETHOD_ORIGINAL_PC, "nmethod", "_orig_pc_offset", 17, 25) \
	X(NMETHOD_STUBS, "nmethod", "_stub_offset", 17, 25) \
	X(NMETHOD_HANDLER, "nmethod", "_exception_offset", 17, 25) \
	X(NMETHOD_DEOPT, "nmethod", "_deopt_handler_offset", 23, 25) \
	X(NMETHOD_HANDLE_DEOPT, "nmethod", "_deopt_mh_handler_offset", 23, 25) \
	X(NMETHOD_METADATA, "nmethod", "_metadata_offset", 17, 24) \
	X(NMETHOD_PCS, "nmethod", "_scopes_pcs_offset", 17, 25) \
	X(NMETHOD_PCS_END, "nmethod", "_dependencies_offset", 17, 22) \
	X(NMETHOD_SCOPES, "nmethod", "_scopes_data_offset", 23, 25) \
	X(NMETHOD_IMMUTABLE, "nmethod", "_immutable_data", 23, 25) \
	X(NMETHOD_IMMUTABLE_SIZE, "nmethod", "_immutable_data_size", 23, 25) \
	X(PC_SIZE, "PcDesc", "", 17, 25) \
	X(PC_OFFSET, "PcDesc", "_pc_offset", 17, 25) \
	X(PC_SCOPE, "PcDesc", "_scope_decode_offset", 17, 25) \
	X(INTERPRETER, "AbstractInterpreter", "_code", 17, 25) \
	X(QUEUE_BUFFER, "StubQueue", "_stub_buffer", 17, 25) \
	X(QUEUE_END, "StubQueue", "_queue_end", 17, 25) \
	X(CODELET_SIZE, "InterpreterCodelet", "_size", 17, 25) \
	X(CODELET_NAME, "InterpreterCodelet", "_description", 17, 25) \
	X(CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address", 17, 25) \
	X(METHOD_CONST, "Method", "_constMethod", 17, 25) \
	X(CONST_SIZE, "ConstMethod", "", 17, 25) \
	X(CONST_WORDS, "ConstMethod", "_constMethod_size", 17, 25) \
	X(CONST_POOL, "ConstMethod", "_constants", 17, 25) \
	X(CONST_OLD_FLAGS, "ConstMethod", "_flags", 17, 20) \
	X(CONST_FLAGS, "ConstMethod", "_flags._flags", 21, 25) \
	X(CONST_CODE_SIZE, "ConstMethod", "_code_size", 17, 25) \
	X(CONST_NAME, "ConstMethod", "_name_index", 17, 25) \
	X(POOL_SIZE, "ConstantPool", "", 17, 25) \
	X(POOL_CLASS, "ConstantPool", "_pool_holder", 17, 25) \
	X(POOL_FILE, "ConstantPool", "_source_file_name_index", 17, 25) \
	X(CLASS_NAME, "Klass", "_name", 17, 25) \
	X(CLASS_LOADER, "Klass", "_class_loader_data", 17, 25) \
	X(LOADER_SIZE, "ClassLoaderData", "", 17, 25) \
	X(SYMBOL_LENGTH, "Symbol", "_length", 17, 25) \
	X(SYMBOL_BODY, "Symbol", "_body", 17, 25)

enum jvm_field {
#define FIELD_NAME(name, ...) JVM_##name,
	JVM_FIELDS(FIELD_NAME)
#undef FIELD_NAME
	JVM_FIELD_COUNT
};

enum {
	JVM_WORD = 8,
	JVM_LONGEST_NAME = 128 /* of a type, a field, a flag or a stub */
};

enum purge_kind {
	PURGE_CLASSES,
	PURGE_CODE,
	PURGE_KINDS
};

/* A zeroed one is not read yet. */
struct jvm_layout {
	struct target_memory *memory;
	unsigned version;
	bool is_final; /* all has been read, or the JVM is refused */
	struct {
		uint64_t at;  /* an offset, a static field's address or a type's size */
		uint8_t size; /* 0 if the JVM lacks it */
	} fields[JVM_FIELD_COUNT];
	uint64_t code_low, code_high; /* of the code cache; 0 until the fields are known */
	uint64_t stub_list;	      /* 0 if libjvm is stripped */
	uint64_t call_stub_return;
	/* The addresses of jstat's counters, and then 0. None with -XX:-UsePerfData. */
	uint64_t purge_counters[PURGE_KINDS][4];
	bool keeps_frame_pointer, describes_every_pc, uses_shenandoah;
};

/* What libjvm's symbols give, as its own addresses. */
struct jvm_build {
	uint64_t fields, types, stub_list;
	uint64_t columns[10];
	bool has_warned, has_told_of_safepoints;
};

MUST_USE struct perch_error *jvm_study(struct runtime_binary *binary);
/* Leaves @layout->code_high 0 if the JVM has not started yet, or is refused, with a warning. */
MUST_USE struct perch_error *jvm_layout_read(struct jvm_layout *layout, struct runtime *runtime);
/* Copies a C string of the process's. It is empty if it cannot be read. */
const char *jvm_string(const struct jvm_layout *layout, uint64_t address,
		       char text[JVM_LONGEST_NAME]);

static inline uint64_t jvm_offset(const struct jvm_layout *layout, enum jvm_field field)
{
	return layout->fields[field].at;
}

/* A field of the object at @address, which is 0 for a static one. 0 if it cannot be read. */
static inline uint64_t jvm_get(const struct jvm_layout *layout, uint64_t address,
			       enum jvm_field field)
{
	uint64_t value = 0;

	memory_read(layout->memory, address + layout->fields[field].at, &value,
		    layout->fields[field].size);
	return value;
}

/* A number of HotSpot's compressed streams. From version 20 on, they have no zero byte. */
static inline uint32_t jvm_number(const struct jvm_layout *layout, struct cursor *c)
{
	const unsigned first_continued = 192, bits = 6, most_bytes = 5;
	uint32_t sum = 0;

	for (unsigned i = 0; i < most_bytes; i++) {
		uint32_t byte = cursor_u8(c);

		sum += (byte - (layout->version >= 20)) << bits * i;
		if (byte < first_continued)
			break;
	}
	return sum;
}
