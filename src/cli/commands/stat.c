/* perch stat, with --compare and stat record */
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "capture/cpu_time.h"
#include "cli/stat_display.h"
#include "output/comparison.h"
#include "stat/gaps.h"
#include "stat/saved.h"

enum {
	STATUS_INCONCLUSIVE = 2
};

struct counting {
	struct invocation *invocation;
	struct stat_args *args;
	bool with_builtins;
	struct stat_display display;
	struct count_session session;
	struct saved_writer saved;
	struct output_claim *claim; /* of that recording */
	VEC(uint64_t) runs_ns;
};

static void counting_release(struct counting *c)
{
	saved_writer_release(&c->saved);
	output_claim_release(&c->claim);
	stat_display_release(&c->display);
	count_session_release(&c->session);
	control_release(&c->session.options.control);
	vec_release(&c->runs_ns);
}

static struct perch_error *begin_run(void *context, struct readings *readings)
{
	struct counting *c = context;

	if (!c->session.run_count)
		TRY(sums_read_topology(&c->display.sums, readings));
	TRY(stat_display_begin(&c->display, readings, c->with_builtins));
	if (!c->saved.writer)
		return NULL;
	return saved_writer_begin(&c->saved, readings, &c->display.sums,
				  c->args->session.interval_ms);
}

static struct perch_error *end_interval(void *context, const struct readings *readings)
{
	struct counting *c = context;

	if (c->saved.writer)
		TRY(saved_writer_add(&c->saved, readings, &c->display.sums, false));
	return stat_display_interval(&c->display, readings);
}

static void describe_target(const struct count_options *options, struct output *text)
{
	const struct target_options *target = &options->target;

	if (target->pids)
		output_printf(text, "process id '%s", target->pids);
	else if (target->tids)
		output_printf(text, "thread id '%s", target->tids);
	else if (target->cpus)
		output_printf(text, "'CPU(s) %s", target->cpus);
	else if (target->all_cpus)
		output_text(text, "'system wide");
	else
		for (char *const *word = options->command; *word; word++)
			output_printf(text, "%c%s", word == options->command ? '\'' : ' ', *word);
	output_bytes(text, "'", sizeof("'"));
}

static struct perch_error *print_total(struct counting *c)
{
	AUTO(output_release) struct output target = output_to(OUTPUT_TO_MEMORY);
	struct counts_run run = { .is_repeated = c->args->repeat > 1,
				  .table_ns = c->runs_ns.items };

	if (count_session_follows_command(&c->session.options)) {
		struct cpu_time time = cpu_time_of_workload(&c->session.workload);

		run.has_cpu_time = true;
		run.user_ns = time.user_ns;
		run.system_ns = time.system_ns;
	}
	describe_target(&c->session.options, &target);
	TRY(output_flush(&target));
	run.target = target.data;
	gaps_explain_means(&c->display.sums, &c->invocation->notes);
	return stat_display_total(&c->display, &run);
}

static struct perch_error *run_once(struct counting *c)
{
	const struct count_callbacks callbacks = { .context = c,
						   .begin = begin_run,
						   .interval = end_interval };
	const struct readings *readings = &c->session.readings;
	bool has_intervals = c->args->session.interval_ms;

	TRY(count_session_run(&c->session, &callbacks));
	if (c->session.is_finished && c->display.sums.runs.elapsed.count && !has_intervals) {
		note(&c->invocation->notes, NOTE_WARNING, "the interrupted run is left out");
		return count_session_clean_up(&c->session);
	}
	sums_end(&c->display.sums, readings);
	if (c->args->table)
		TRY(vec_push(&c->runs_ns, readings->elapsed_ns));
	if (c->saved.writer && !has_intervals)
		TRY(saved_writer_add(&c->saved, readings, &c->display.sums, true));
	if (c->saved.writer)
		TRY(saved_writer_finish(&c->saved));
	return count_session_clean_up(&c->session);
}

static struct perch_error *count(struct counting *c)
{
	int64_t repeat = c->args->repeat < 0 ? 1 : c->args->repeat;
	AUTO(error_release) struct perch_error *error = NULL;

	do {
		error = run_once(c);
		c->invocation->status = c->session.status ?: c->invocation->status;
		if (!repeat && !error) {
			TRY(print_total(c));
			stat_display_reset(&c->display);
		}
	} while (!error && !c->session.is_finished &&
		 (!repeat || c->session.run_count < (uint64_t)repeat));
	/* The runs that were finished are shown even if a later one fails. */
	if (c->display.sums.runs.elapsed.count)
		TRY(print_total(c));
	return TAKE(error);
}

static struct perch_error *compare(struct counting *c)
{
	AUTO(comparison_release) struct comparison comparison = {};
	const struct stat_args *args = c->args;

	vec_for_each(gate, &args->gates.texts)
		TRY(command_misused(c->invocation,
				    comparison_add_gate(&comparison, *gate, &args->events)));
	c->session.options.checks_offspring = !args->plan.no_inherit;
	TRY(comparison_run(&comparison, args->session.command, MAX(args->repeat, 0), &c->session,
			   args->display.sums));
	TRY(stat_display_replace_older(&c->display));
	if (!c->display.is_silent)
		(args->display.json ? comparison_print_json
				    : comparison_print_text)(&c->display.out, &comparison);
	TRY(stat_display_flush(&c->display));
	if (comparison.result == GATE_INCONCLUSIVE)
		c->invocation->status = STATUS_INCONCLUSIVE;
	return comparison_check_gates(&comparison);
}

static struct perch_error *start_recording(struct counting *c, const char *path,
					   const struct output_inputs *inputs)
{
	if (c->args->compare || (c->args->repeat >= 0 && c->args->repeat != 1))
		return command_misused(c->invocation, error_new("leave out -r and --compare",
								"a recording holds one run"));
	if (!*path)
		path = command_default_recording(STDOUT_FILENO);
	c->session.options.output_to_stderr = path_is_standard_output(path);
	c->display.is_silent |= path_is_standard_output(path);
	TRY(output_claim_take(path, OUTPUT_RECORDING, inputs, &c->claim));
	c->saved.can_pause = c->args->control;
	c->session.options.notes = &c->saved.notes;
	return saved_writer_open(&c->saved, path, c->invocation->whole_argv, &c->invocation->notes);
}

/* @recording is NULL, a path, or "" for the default. */
static struct perch_error *stat_live(struct invocation *invocation, struct stat_args *args,
				     const char *recording)
{
	const struct notes *notes = &invocation->notes;
	const struct output_inputs inputs = { .command = invocation->argv,
					      .hooks = { args->session.pre, args->session.post },
					      .result = HOLDS_COUNTS };
	AUTO(counting_release)
	struct counting c = {
		.invocation = invocation,
		.args = args,
		.with_builtins = args->events.events.count || !args->display.metrics.texts.count ||
				 args->detail.count,
		.display = { .args = &args->display,
			     .notes = notes,
			     .is_silent = args->verbosity.quiet },
	};

	command_set_verbosity(invocation, &args->verbosity);
	args->session.command = *invocation->argv ? invocation->argv : NULL;
	args->session.notes = args->plan.notes = notes;
	args->plan.detail = args->detail.count;
	TRY(command_misused(invocation, stat_args_check(args, notes)));
	TRY(command_misused(invocation,
			    stat_display_choose_metrics(&c.display, args->plan.is_cpu_wide)));
	TRY(plan_events(&args->events, &c.display.metrics, &args->plan));
	c.session = (struct count_session){ .options = args->session, .list = &args->events };
	if (args->control)
		TRY(control_open(args->control, &c.session.options.control));
	if (recording)
		TRY(start_recording(&c, recording, &inputs));
	TRY(stat_display_open(&c.display, &inputs));
	return args->compare ? compare(&c) : count(&c);
}

/*
 * Whether *@argv is the subcommand @word. As in perf, three letters of it will do. After "--", it
 * is the name of a program.
 */
static bool is_form(char **argv, const char *word)
{
	return *argv && strlen(*argv) >= 3 && text_after(word, *argv) &&
	       !text_equals(argv[-1], "--");
}

static struct perch_error *run_stat(struct invocation *invocation)
{
	AUTO(stat_args_release)
	struct stat_args args = {
		.display = display_defaults,
		.events.notes = &invocation->notes,
		.repeat = -1,
	};
	char **argv = invocation->argv;

	TRY(command_parse(invocation, &args));
	if (is_form(invocation->argv, "report")) {
		invocation->argv = argv;
		return stat_report(invocation);
	}
	if (!is_form(invocation->argv, "record"))
		return stat_live(invocation, &args, NULL);
	const char *text_path = TAKE(args.display.path);

	invocation->argv++;
	TRY(command_parse(invocation, &args));
	const char *recording = args.display.path ?: "";

	args.display.path = text_path;
	return stat_live(invocation, &args, recording);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events while a command runs",
	.usage = "[record | report] [OPTIONS] [COMMAND...]",
	.examples = "  perch stat -r 5 -e cycles,instructions ./program\n"
		    "  perch stat -a --per-core -I 1000\n"
		    "  perch stat -M 'faults_per_ms=page-faults / task-clock * 1e6' make\n"
		    "  perch stat --compare --fail-above instructions=2 ./old ./new\n",
	.options = stat_options,
	.runs_operands = true,
	.run = run_stat,
};
