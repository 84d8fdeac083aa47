/* runtime/node/positions.h: decodes V8's tables from places in code to places in the source. */
#pragma once

#include "runtime/node/layout.h"

struct v8_position {
	int32_t character; /* in the script; -1 if unknown */
	int32_t inlining;  /* the index of the inlined call that it is in; or -1 */
};

struct v8_position v8_position_from_bits(uint64_t bits);
/* Of the instruction or bytecode at @offset. */
struct v8_position v8_position_at(const struct v8_layout *layout, struct span table,
				  int64_t offset);
/* The offset in @bytecode of what baseline code does at @offset; -1 if unknown, or its prologue. */
int64_t v8_baseline_bytecode_at(const struct v8_layout *layout, struct span table,
				struct span bytecode, uint64_t offset);
