/*
 * machine/runtime_records.h: the records that define a recording's runtime stacks, each once,
 * before the first sample that has it. docs/file-format.md has their layout.
 *
 * A recording numbers its functions and stacks from 1, in the order of their definitions.
 */
#pragma once

#include "machine/runtime_stacks.h"

/* What has been defined in one file. A zeroed one has defined nothing. */
struct runtime_writer {
	VEC(uint32_t) function_numbers, node_numbers; /* the file's, by the table's; or 0 */
	uint32_t function_count, node_count;
	size_t interpreter_count;
	VEC(uint32_t) path;
	struct bytes value;
};

/* Defines what @node still needs, and gives its number. Records that are full go to @records. */
MUST_USE struct perch_error *runtime_writer_define(struct runtime_writer *writer,
						   const struct runtime_stacks *stacks,
						   uint32_t node, struct bytes *records,
						   uint32_t *number);
/* Appends the record that is being filled, if any. */
MUST_USE struct perch_error *runtime_writer_flush(struct runtime_writer *writer,
						  struct bytes *records);
void runtime_writer_release(struct runtime_writer *writer);

/* A zeroed one has read nothing. */
struct runtime_definitions {
	struct bytes unread;		/* workers may be using the table when a record comes */
	VEC(uint32_t) functions, nodes; /* the table's numbers, by the file's less one */
};

/* @value is from framing_runtime_parse(). */
MUST_USE struct perch_error *runtime_definitions_take(struct runtime_definitions *definitions,
						      struct span value);
/* The node of the file's stack @number; a gap if the file does not define it. */
MUST_USE struct perch_error *runtime_definitions_find(struct runtime_definitions *definitions,
						      struct runtime_stacks *stacks,
						      const struct frames *frames, uint32_t number,
						      uint32_t *node);
void runtime_definitions_release(struct runtime_definitions *definitions);
