#include "cli/input.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/progress.h"
#include "data/core_kinds.h"
#include "data/output_claim.h"

enum {
	RECORDS_PER_PROGRESS_UPDATE = 4096
};

#define ARGS struct input_args
const struct option input_options[] = {
	{ 'i', "input", FIELD(path), .value_name = "FILE",
	  .help = "read FILE, or standard input for '-' (default perf.data)" },
	{ 'f', "force", FIELD(force), .help = "read a file that belongs to another user" },
	{ GROUP(verbosity, verbosity_options) },
	{},
};
#undef ARGS

#define ARGS struct naming_args
static struct perch_error *set_demangling(void *args, const char *value UNUSED, bool negated)
{
	((ARGS *)args)->no_demangle = negated;
	return NULL;
}

static struct perch_error *set_merging(void *args, const char *value UNUSED, bool negated)
{
	((ARGS *)args)->kinds_apart = negated;
	return NULL;
}

const struct option naming_options[] = {
	{ 0, "symfs", FIELD(symfs), .value_name = "DIR",
	  .help = "look for binaries and debug files under DIR; with DIR,flat by base name" },
	{ 0, "kallsyms", FIELD(kallsyms), .value_name = "FILE",
	  .help = "name the kernel's functions from this copy of /proc/kallsyms" },
	{ 'k', "vmlinux", FIELD(vmlinux), .value_name = "FILE",
	  .help = "name the kernel's functions from this image" },
	{ 0, "demangle", CALL(set_demangling),
	  .help = "show C++, Rust and D names as in the source (default)" },
	{ 0, "hybrid-merge", CALL(set_merging),
	  .help = "show an event's kinds of core as one event (default, except in script)" },
	{},
};

static const char *default_path(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

/* A recording names files to open, so one that another user could have planted is not trusted. */
static struct perch_error *check_owner(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && status.st_uid && status.st_uid != geteuid())
		return error_new("give --force to read it all the same",
				 "'%s' belongs to neither you nor root", path);
	return NULL;
}

/* As after `perch script >>perf.data`. */
static struct perch_error *check_standard_output(const char *input)
{
	AUTO(output_claim_release) struct output_claim *claim = NULL;

	return output_claim_take("-", OUTPUT_APPENDS, &(struct output_inputs){ .paths = { input } },
				 &claim);
}

/* What a live pipe has brought so far is shown at once. */
static struct perch_error *flush_output(void *out)
{
	return output_flush(out);
}

static void tune_malloc(void)
{
	struct rlimit space;

	/* Fixed, so that large arrays grow without a copy, and go back to the system when freed. */
	mallopt(M_MMAP_THRESHOLD, 160 << 10);
	mallopt(M_TOP_PAD, 1 << 20);
	/* Each arena reserves 64 MiB of addresses, so one for each thread would use up ulimit -v.
	 */
	if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 2);
}

struct perch_error *input_open(struct input *input, struct invocation *invocation,
			       const struct input_args *args, bool in_file_order)
{
	tune_malloc();
	command_set_verbosity(invocation, &args->verbosity);
	input->invocation = invocation;
	input->path = args->path && *args->path ? args->path : default_path();
	input->is_forced = args->force;
	if (!args->force && !text_equals(input->path, "-"))
		TRY(check_owner(input->path));
	TRY(check_standard_output(input->path));

	struct reader_options options = {
		.path = input->path,
		.in_file_order = in_file_order,
		.notes = &invocation->notes,
		.before_wait = flush_output,
		.context = &invocation->out,
	};

	TRY(reader_open(&options, &input->reader));
	input->recording = reader_recording(input->reader);
	return NULL;
}

struct perch_error *input_start_machine(struct input *input, const struct naming_args *naming,
					struct machine_options options)
{
	struct symbols_options symbols =
		machine_naming(input->recording, &input->invocation->notes);

	symbols.symfs = naming->symfs;
	symbols.kallsyms = naming->kallsyms;
	symbols.vmlinux = naming->vmlinux;
	symbols.keep_mangled = naming->no_demangle;
	symbols.trusts_any_owner = input->is_forced;
	input->shown.notes = options.notes = symbols.notes;
	if (!naming->kinds_apart)
		TRY(core_kinds_join(input->recording));
	TRY(symbols_new(&symbols, &input->symbols));
	return machine_new(&options, input->recording, input->symbols, &input->machine);
}

static struct perch_error *feed_all(struct input *input, const struct machine_sink *sink)
{
	struct progress progress = progress_start("reading");

	for (size_t count = 1;; count++) {
		const struct record *record;

		TRY(reader_next(input->reader, &record));
		if (!record)
			return machine_finish(input->machine, sink);
		TRY(machine_feed(input->machine, record, sink));
		if (count % RECORDS_PER_PROGRESS_UPDATE == 0 && !input->prints_to_terminal)
			progress_update(&progress, reader_progress(input->reader));
	}
}

struct perch_error *input_read(struct input *input, const struct machine_sink *sink)
{
	struct machine_sink shown = as_shown_sink(&input->shown, input->recording, sink);
	struct perch_error *error = feed_all(input, &shown);

	progress_clear();
	return error;
}

void input_release(struct input *input)
{
	machine_release(&input->machine);
	symbols_release(&input->symbols);
	reader_release(&input->reader);
	*input = (struct input){};
}
