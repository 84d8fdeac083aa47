/*
 * stream/live/digest.h: a sink that makes a recording stand on its own, on the way to another sink.
 *
 * It turns copies of the stack into call chains and context switches into time off the CPU, and
 * stores the names of the functions that were hit.
 */
#pragma once

#include "stream/live/watch.h"
#include "stream/stages/off_cpu.h"

struct digest_options {
	bool keeps_raw_stacks;
	bool keeps_registers; /* the user asked for them, and not only the unwinder */
	bool without_names, with_lines;
	bool times_waits, keeps_switch_records; /* see off_cpu.h */
	const struct notes *notes;
};

/* A zeroed one is closed. */
struct digest {
	struct digest_options options;
	struct sink next;
	struct watch watch;
	struct sink to_watch;
	/* If so, records reach the next sink from the watch's thread; if not, at once. */
	bool rewrites;
	bool unwinds;
	struct recording rewritten, *output;
	struct off_cpu off_cpu;
	struct bytes record;
	size_t frames_named;
};

void digest_open(struct digest *digest, const struct digest_options *options,
		 const struct sink *next, struct sink *sink);
/* After the last part. The verdict, which a reader gives too, is on cut and nameless stacks. */
void digest_warn(const struct digest *digest, bool with_health);
void digest_release(struct digest *digest);
