/* runtime/java/blobs.h: finds and copies what is in a JVM's code cache. */
#pragma once

#include "runtime/java/jvm.h"

enum blob_kind {
	BLOB_STUB,
	BLOB_METHOD, /* an nmethod: a compiled method, or the wrapper of a native one */
	BLOB_INTERPRETER,
	BLOB_ADAPTER, /* moves arguments between the conventions of compiled and interpreted code */
	BLOB_DISPATCH, /* makes no frame, and jumps on to a method */
	BLOB_UPCALL,   /* by which C calls Java through java.lang.foreign */
	BLOB_JNI_GETTER
};

/* One of the stubs that share a blob, or one of the interpreter's codelets. */
struct blob_part {
	uint64_t start, end;
	const char *name;
};

struct code_blob {
	uint64_t start, end;
	enum blob_kind kind;
	const char *name;
	uint64_t identity;
	struct lease lease;
	uint64_t copy_time, copied_time; /* before it was read, and after */
	unsigned earlier_copies;

	const struct arch *arch;
	uint64_t code_start;
	struct span code;
	uint32_t frame_size;	 /* in bytes, with the return address; 0 if it varies */
	uint64_t frame_complete; /* where the prologue ends */
	struct blob_part *parts; /* by address */
	size_t part_count;

	/* The rest is for BLOB_METHOD. */
	uint64_t method;
	uint64_t stubs_start, stubs_end;
	uint64_t deopt_handlers[2]; /* a deoptimized frame returns to one of these... */
	uint32_t original_pc;	    /* and has its true return address this far above its sp */
	struct span pcs, scopes, metadata;
};

static inline bool jvm_has_code_at(const struct jvm *jvm, uint64_t address)
{
	return jvm->layout.code_low <= address && address < jvm->layout.code_high;
}

/* The blob that was at @address at the time of the sample; NULL if that cannot be told. */
MUST_USE struct perch_error *blob_at(struct jvm *jvm, uint64_t address,
				     const struct code_blob **blob);
const struct blob_part *blob_part_at(const struct code_blob *blob, uint64_t address);
bool blob_follows_call(const struct code_blob *blob, uint64_t pc);

static inline const char *blob_name_at(const struct code_blob *blob, uint64_t address)
{
	const struct blob_part *part = blob_part_at(blob, address);

	return part ? part->name : blob->name;
}

/* A compiled method calls some others, such as interpreted ones, through stubs after its code. */
static inline bool blob_is_call_stub(const struct code_blob *blob, uint64_t pc)
{
	return blob->stubs_start <= pc && pc < blob->stubs_end;
}

static inline bool blob_is_deopt_handler(const struct code_blob *blob, uint64_t pc)
{
	return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}
