/* output/script/script.h: a recording's samples as text, one after another. */
#pragma once

#include "machine/filter.h"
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
	const char *file_prefix; /* if set, each event's samples go to a file of their own */
	bool is_live;		 /* the input may stall, so nothing is held back */
	const id_list *cpus;	 /* of the other records to show; empty for all */
	const struct notes *notes;
};

struct script;

/* All that it is given must outlive it. Fails if @recording cannot give what @options ask for. */
MUST_USE struct perch_error *script_new(const struct script_options *options,
					const struct recording *recording, struct machine *machine,
					struct output *out, struct script **script);
void script_free(struct script *script);
DEFINE_RELEASE(script_release, struct script *, script_free)

/* Prints as it goes, to an output that has a descriptor. A failed write ends the reading. */
struct analysis script_analysis(struct script *script);
/* Once that has finished: completes the files of --per-event-dump. */
MUST_USE struct perch_error *script_close_files(struct script *script);
