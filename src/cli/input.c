#include "cli/input.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/pool.h"
#include "base/text.h"
#include "data/core_kinds.h"
#include "data/output_claim.h"
#include "machine/health.h"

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
const struct option code_naming_options[] = {
	{ 0, "symfs", FIELD(symfs), .value_name = "DIR",
	  .help = "look for binaries and debug files under DIR; with DIR,flat by base name" },
	{ 0, "kallsyms", FIELD(kallsyms), .value_name = "FILE",
	  .help = "name the kernel's functions from this copy of /proc/kallsyms" },
	{ 'k', "vmlinux", FIELD(vmlinux), .value_name = "FILE",
	  .help = "name the kernel's functions from this image" },
	{ 0, "demangle", OPPOSITE(no_demangle),
	  .help = "show C++, Rust and D names as in the source (default)" },
	{ 0, "hybrid-merge", OPPOSITE(kinds_apart),
	  .help = "show an event's kinds of core as one event (default, except in script)" },
	{},
};

const struct option naming_options[] = {
	{ .kind = OPTION_GROUP, .group = code_naming_options },
	{ 0, "hide-interpreter", FIELD(hides_interpreter),
	  .help = "in stacks of Python, Java or JavaScript, leave out the runtime's own C frames" },
	{},
};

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

static void count_progress(struct input *input, size_t records)
{
	input->records_since_progress += records;
	if (input->records_since_progress >= RECORDS_PER_PROGRESS_UPDATE) {
		input->records_since_progress = 0;
		progress_update(&input->progress, reader_progress(input->file.reader));
	}
}

static struct perch_error *show_progress(struct stage *stage, struct batch batch)
{
	count_progress(stage->context, batch.count);
	return stage_pass(stage, batch);
}

static struct perch_error *show_stored_progress(struct stage *stage, struct stored_batch batch)
{
	count_progress(stage->context, batch.count);
	return stage->next->type->feed_stored(stage->next, batch);
}

/* What a pipe has brought so far is shown at once. */
static struct perch_error *flush_output(struct stage *stage)
{
	TRY(stages_idle(stage->next));
	return output_flush(&((struct input *)stage->context)->invocation->out);
}

static const struct stage_type progress_stage = { .feed = show_progress,
						  .feed_stored = show_stored_progress,
						  .idle = flush_output };

static void tune_malloc(void)
{
	struct rlimit space;

	/* Fixed, so that large arrays grow without a copy, and go back to the system when freed. */
	mallopt(M_MMAP_THRESHOLD, 160 << 10);
	mallopt(M_TOP_PAD, 1 << 20);
	/* Each further arena reserves 64 MiB of addresses, so allow one a GiB of ulimit -v. */
	if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1 + MIN(space.rlim_cur >> 30, POOL_MOST_WORKERS));
}

struct perch_error *input_open(struct input *input, struct invocation *invocation,
			       const struct input_args *args, bool in_file_order)
{
	tune_malloc();
	command_set_verbosity(invocation, &args->verbosity);
	input->invocation = invocation;
	input->path =
		args->path && *args->path ? args->path : command_default_recording(STDIN_FILENO);
	input->is_forced = args->force;
	if (!args->force && !text_equals(input->path, "-"))
		TRY(check_owner(input->path));
	TRY(check_standard_output(input->path));

	struct reader_options options = {
		.path = input->path,
		.in_file_order = in_file_order,
		.notes = &invocation->notes,
	};

	TRY(file_source_open(&input->file, options));
	input->stream = stream_from(&input->file.source, &invocation->notes);
	input->recording = input->stream.input;
	return stream_add(&input->stream, &progress_stage, input);
}

struct perch_error *input_open_live(struct input *input, struct invocation *invocation,
				    struct record_args *args)
{
	input->invocation = invocation;
	args->live.takes_signals = true;
	TRY(live_open(&input->live, &args->events, &args->live));
	input->stream = stream_from(&input->live.source, &invocation->notes);
	input->recording = input->stream.input;
	return NULL;
}

struct perch_error *input_start_machine(struct input *input, const struct naming_args *naming,
					struct machine_options options)
{
	options.naming = naming_for_symbols(naming);
	options.naming.trusts_any_owner = input->is_forced;
	options.hides_interpreter = naming->hides_interpreter;
	options.is_native_only = naming->is_native_only;
	if (!naming->kinds_apart)
		TRY(core_kinds_join(input->recording));
	TRY(stream_open_machine(&input->stream, options));
	input->machine = input->stream.machine;
	return NULL;
}

struct perch_error *input_run(struct input *input, const char *activity)
{
	if (activity && !input->prints_to_terminal)
		input->progress = progress_start(activity);
	struct perch_error *error = stream_run(&input->stream);

	progress_clear();
	if (!input->path)
		input->invocation->status = input->live.status;
	return error;
}

struct perch_error *input_analyze(struct input *input, struct analysis analysis)
{
	struct analyzer analyzer = { .analysis = analysis,
				     .selection = &input->selection,
				     .reader = input->file.reader };

	if (!input->machine)
		TRY(input_start_machine(input, &(struct naming_args){},
					(struct machine_options){ .without_names = true }));
	TRY(stream_add(&input->stream, &analyze_stage, &analyzer));
	struct perch_error *error = input_run(input, "reading");

	spread_release(&analyzer.spread);
	return error;
}

void input_warn(const struct input *input)
{
	if (!input->path)
		session_report_gaps(&input->live.session, machine_sample_count(input->machine));
	health_warn(input->machine);
}

void input_release(struct input *input)
{
	stream_release(&input->stream);
	selection_release(&input->selection);
	file_source_release(&input->file);
	live_release(&input->live);
	*input = (struct input){};
}
