/* cli/input.h: how every command that explains a recording opens and reads it. */
#pragma once

#include "abi/attr_name.h"
#include "base/text.h"
#include "cli/command.h"
#include "stream/as_shown.h"

struct input_args {
	const char *path; /* NULL: standard input if it is a pipe, or else perf.data */
	bool force;
	struct verbosity_args verbosity;
};

struct naming_args {
	const char *symfs, *kallsyms, *vmlinux;
	bool no_demangle;
	bool kinds_apart; /* of core, on a hybrid CPU */
};

extern const struct option input_options[]; /* -i, -f, -q, -v */
extern const struct option naming_options[];

/* A zeroed one is closed. */
struct input {
	const char *path;
	struct invocation *invocation;
	struct reader *reader;
	struct recording *recording;
	struct symbols *symbols;
	struct machine *machine;
	struct as_shown shown; /* set its times and quantum before input_read() */
	bool is_forced;
	bool prints_to_terminal; /* as it reads, so a progress bar would be in the way */
};

/* Sets the verbosity, and opens the reader. */
MUST_USE struct perch_error *input_open(struct input *input, struct invocation *invocation,
					const struct input_args *args, bool in_file_order);

/* An event that is named with its kind of core asks for the kinds apart. @name may be NULL. */
static inline void naming_take_event(struct naming_args *naming, const char *name)
{
	naming->kinds_apart |= name && core_pmu_length(name) && !text_after(name, "cpu/");
}

/* Makes the symbols and the profile. */
MUST_USE struct perch_error *input_start_machine(struct input *input,
						 const struct naming_args *naming,
						 struct machine_options options);
/*
 * Feeds every record through the profile, with a progress bar if it is long. Once the frames are
 * named and the result is flushed, call machine_warn().
 */
MUST_USE struct perch_error *input_read(struct input *input, const struct machine_sink *sink);
void input_release(struct input *input);
