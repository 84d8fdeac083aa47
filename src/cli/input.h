/*
 * cli/input.h: how a command gets its stream, from a recording or live, and runs it.
 *
 *	input_open() or input_open_live(), or source_args_open() for either
 *	input_start_machine()	unless neither names nor call chains are needed
 *	input_analyze()
 *	input_warn()		after the result is printed
 */
#pragma once

#include "abi/attr_name.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/record_options.h"
#include "stream/file_source.h"
#include "stream/stages/analyze.h"

struct input_args {
	const char *path; /* NULL: standard input if it is a pipe, or else perf.data */
	bool force;
	struct verbosity_args verbosity;
};

struct naming_args {
	const char *symfs, *kallsyms, *vmlinux;
	bool no_demangle;
	bool hides_interpreter, is_native_only; /* as in struct machine_options */
	bool kinds_apart;			/* do not join an event's P-core and E-core parts */
};

static inline struct symbols_options naming_for_symbols(const struct naming_args *naming)
{
	return (struct symbols_options){ .symfs = naming->symfs,
					 .kallsyms = naming->kallsyms,
					 .vmlinux = naming->vmlinux,
					 .keep_mangled = naming->no_demangle };
}

extern const struct option input_options[]; /* -i, -f, -q, -v */
extern const struct option naming_options[];
extern const struct option code_naming_options[]; /* those that matter for machine code alone */

/* It must not move once it is open. A zeroed one is closed. */
struct input {
	const char *path; /* NULL if it is live */
	struct invocation *invocation;
	struct recording *recording;
	struct stream stream;
	struct machine *machine;    /* the stream's */
	struct selection selection; /* set its options before input_analyze() */
	bool prints_to_terminal;    /* as it reads, so a progress bar would be in the way */

	struct file_source file;
	struct live_source live;
	struct progress progress; /* zeroed for none */
	size_t records_since_progress;
	bool is_forced;
};

/* Sets the verbosity, and opens the recording. */
MUST_USE struct perch_error *input_open(struct input *input, struct invocation *invocation,
					const struct input_args *args, bool in_file_order);
/* Opens the events of @args, which record_args_complete() has checked. Nothing is sampled yet. */
MUST_USE struct perch_error *input_open_live(struct input *input, struct invocation *invocation,
					     struct record_args *args);

/* An event name with a core PMU, as in cpu_atom/cycles/, sets kinds_apart. @name may be NULL. */
static inline void naming_take_event(struct naming_args *naming, const char *name)
{
	naming->kinds_apart |= name && core_pmu_length(name) && !text_after(name, "cpu/");
}

MUST_USE struct perch_error *input_start_machine(struct input *input,
						 const struct naming_args *naming,
						 struct machine_options options);
/*
 * Runs the stream with the stages that were added. If that is long, shows a progress bar with the
 * label @activity, unless that is NULL. Leaves a live command's status in the invocation.
 */
MUST_USE struct perch_error *input_run(struct input *input, const char *activity);
/* Runs the stream through the machine, gives @analysis the selected samples, and finishes it. */
MUST_USE struct perch_error *input_analyze(struct input *input, struct analysis analysis);
/* Once the frames are named: warns of all that the result lacks. */
void input_warn(const struct input *input);
void input_release(struct input *input);
