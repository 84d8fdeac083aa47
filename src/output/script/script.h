/* output/script/script.h: a recording's samples as text, one after another. */
#pragma once

#include "analysis/event_switch.h"
#include "output/script/frames.h"
#include "output/script/heading.h"

/* The other records to show among the samples. */
struct shown_records {
	bool task, mmap, context_switch, namespaces, cgroup, lost, round, bpf, text_poke;
};

struct script_options {
	struct field_choices fields;
	struct heading_options heading;
	struct frame_options frames;
	struct shown_records shown;
	bool without_stacks;
	struct event_switch_options event_switch;
	const char *file_prefix; /* if set, each event's samples go to a file of their own */
	bool is_live;		 /* the input may stall, so nothing is held back */
	const struct filter *filter;
	const struct notes *notes;
};

struct script;

/* All that it is given must outlive it. Fails if @recording cannot give what @options ask for. */
MUST_USE struct perch_error *script_new(const struct script_options *options,
					const struct recording *recording, struct machine *machine,
					struct output *out, struct script **script);
void script_free(struct script *script);
DEFINE_RELEASE(script_release, struct script *, script_free)

/* Prints what it is fed. A failed write ends the reading at once. */
struct machine_sink script_sink(struct script *script);
/* Flushes all output. */
MUST_USE struct perch_error *script_finish(struct script *script);
