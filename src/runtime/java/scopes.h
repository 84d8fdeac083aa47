/* runtime/java/scopes.h: which methods were inlined at a pc of compiled code. */
#pragma once

#include "runtime/java/blobs.h"

enum {
	MOST_SCOPES = 128
};

#define NO_INDEX UINT32_MAX

struct java_scopes {
	struct java_scope {
		uint64_t method;
		uint32_t index; /* of its bytecode, or NO_INDEX */
	} items[MOST_SCOPES];	/* the innermost first */
	size_t first, end;	/* those that hold; at least one */
	bool is_estimate;	/* the JVM has no record of this very pc */
};

/* Whether @pc is a safepoint, or where a call of Java or the JVM returns. */
bool scopes_describe(const struct jvm *jvm, const struct code_blob *blob, uint64_t pc);
/* A @pc of 0 gives the outermost method alone. */
void scopes_at(const struct jvm *jvm, const struct code_blob *blob, uint64_t pc, bool is_caller,
	       struct java_scopes *scopes);
