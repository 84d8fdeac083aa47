/* cli/record_options.h: the options that say what to sample, for each command that records. */
#pragma once

#include "cli/command.h"
#include "stream/live/source.h"

/* Zeroed gives the defaults. */
struct record_args {
	struct event_list events;
	struct live_options live;
	bool for_latency;
	struct toggle descendants;
};

extern const struct option record_options[];
/* -e, --filter and -G, for CALL_ON() with a struct event_list. */
option_handler option_add_events, option_set_filter, option_set_cgroups;

/* Call it before parsing, so that -e can print notes. */
void record_args_begin(struct record_args *args, struct invocation *invocation);
/* After parsing: takes the operands as the command to run, and checks the whole. */
MUST_USE struct perch_error *record_args_complete(struct record_args *args,
						  struct invocation *invocation);
void record_args_release(struct record_args *args);

/* Parses a number with B, K, M or G. False if it has no such suffix, or is 0. */
bool record_parse_size(const char *text, uint64_t *bytes);
/* Likewise, for a number with s, m, h or d. */
bool record_parse_duration(const char *text, uint64_t *ns);
