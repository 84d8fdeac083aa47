/* symbol/jit/jitdump.h: the layout of jit-PID.dump, in which a JIT logs the code that it makes. */
#pragma once

#include "base/bytes.h"

struct jitdump_header {
	bool swap;
	bool has_cpu_timestamps; /* otherwise times are CLOCK_MONOTONIC's */
	uint32_t machine;
	uint64_t time;
	bool is_from_v8;
};

enum jitdump_type {
	JITDUMP_LOAD,
	JITDUMP_MOVE,
	JITDUMP_LINES, /* of the next code that is loaded at its address */
	JITDUMP_CLOSE,
	JITDUMP_UNWINDING, /* of the next code that is loaded */
	JITDUMP_DAMAGED = -1
};

/* Points into the file's bytes. */
struct jitdump_record {
	int32_t type;
	uint64_t time;
	uint32_t length;  /* in the file, even if not all of it is there */
	uint64_t address; /* LOAD, LINES; of a MOVE, the new one */
	uint64_t index;	  /* LOAD, MOVE: the JIT's number for the code */
	const char *name; /* LOAD */
	uint64_t size;	  /* LOAD, MOVE */
	/*
	 * LOAD: the code. LINES: the lines. UNWINDING: .eh_frame and then its header, though the
	 * specification has them the other way round.
	 */
	struct span bytes;
	uint64_t line_count;	       /* LINES */
	uint64_t eh_frame_header_size; /* UNWINDING */
};

struct jitdump_line {
	uint64_t address;
	uint32_t line;
	const char *file;
};

/* Whether a mapping of @path announces a jitdump. */
bool jitdump_is_path(const char *path);
/* Sets @c's byte order. False if it is no jitdump. */
bool jitdump_parse_header(struct cursor *c, struct jitdump_header *header);
/* False, leaving @c as it was, if no whole record is left. */
bool jitdump_parse_record(struct cursor *c, struct jitdump_record *record);
/* @line must hold the one before, if there was one. */
bool jitdump_parse_line(struct cursor *c, struct jitdump_line *line);
/* The number to subtract from the address of each of @lines. */
uint64_t jitdump_line_bias(const struct jitdump_header *header, struct cursor lines,
			   uint64_t code_address);

/*
 * The parsers' inverses. @b must have the header's byte order. A LOAD is written without its code.
 */
void jitdump_put_header(struct bytes *b, const struct jitdump_header *header);
void jitdump_put_record(struct bytes *b, const struct jitdump_record *record);
