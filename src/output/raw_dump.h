/* output/raw_dump.h: -D: every record's bytes and fields, and where each sample was taken. */
#pragma once

#include "base/output.h"
#include "stream/stream.h"

struct raw_dump {
	struct output *out;
	const struct machine *machine;
};

/* Prints records. Its context is a struct raw_dump, and it goes just before analyze_stage. */
extern const struct stage_type raw_dump_stage;
/* Adds each sample's thread and dso. */
struct analysis raw_dump_analysis(struct raw_dump *dump);
/* One line of a hex dump: up to @per_line bytes from @start, in hex and then as text. */
void raw_dump_line(struct output *out, struct span all, size_t start, size_t per_line);
