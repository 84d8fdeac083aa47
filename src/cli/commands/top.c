/* perch top */
#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "base/loop.h"
#include "cli/top_options.h"
#include "data/core_kinds.h"
#include "output/top_text.h"
#include "tui/terminal.h"

enum {
	LINES_AROUND_A_TABLE = 7
};

/* In the order in which they are made. */
struct top_run {
	struct top_args args;
	struct journal journal;
	struct screen *screen;
	struct top top;
};

static void run_release(struct top_run *run)
{
	screen_release(&run->screen);
	top_release(&run->top);
	journal_release(&run->journal);
	top_args_release(&run->args);
}

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number UNUSED)
{
	is_interrupted = true;
}

/* On a terminal, each table takes the place of the last, and so must fit. */
static struct perch_error *print_refresh(struct top_run *run, struct output *out, bool clears)
{
	struct row_limits limits = run->args.limits;
	struct winsize size = {};

	if (clears)
		output_text(out, "\033[H\033[2J");
	if (clears && !limits.most_rows && ioctl(out->fd, TIOCGWINSZ, &size) == 0 && size.ws_row)
		limits.most_rows = MAX(
			size.ws_row / (int)run->top.report->tables.count - LINES_AROUND_A_TABLE, 1);
	TRY(top_print(out, &run->top, &run->args.report.style, &limits));
	return output_flush(out);
}

static struct perch_error *print_until_stopped(struct top_run *run, struct output *out, bool clears)
{
	/* A second Ctrl-C ends even a write that is stuck. */
	struct sigaction once = { .sa_handler = interrupt, .sa_flags = SA_RESETHAND };

	sigaction(SIGINT, &once, NULL);
	while (!is_interrupted && !run->top.is_final) {
		bool has_refreshed;

		loop_sleep(top_rest(&run->top));
		TRY(top_tick(&run->top, true, &has_refreshed));
		if (has_refreshed)
			TRY(print_refresh(run, out, clears));
	}
	return NULL;
}

/* So that a mistake shows before the screen is taken. */
static struct perch_error *check_report(struct top_run *run, struct invocation *invocation)
{
	struct recording *recording = run->top.live.source.recording;
	AUTO(report_release) struct report trial = {};

	TRY(report_args_complete(&run->args.report, invocation, recording));
	report_args_name_events(&run->args.report, &run->args.naming);
	if (!run->args.naming.kinds_apart)
		TRY(core_kinds_join(recording));
	TRY(report_plan(&trial, &run->args.report.report, recording));
	return selection_check(&trial.options.selection, recording);
}

static struct perch_error *run_top(struct invocation *invocation)
{
	AUTO(run_release) struct top_run run = { .args = TOP_ARGS_DEFAULTS };
	struct top_args *args = &run.args;
	struct top_options *options = &args->top;

	/* Fixed, so that the large arrays of a burst go back to the system when they are freed. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	journal_open(&run.journal, &invocation->notes);
	TRY(top_args_parse(args, invocation));
	TRY(interface_choose(&args->interface, invocation, &args->report));
	TRY(live_open(&run.top.live, &args->record.events, &args->record.live));
	TRY(command_misused(invocation, check_report(&run, invocation)));
	TRY(interface_open(&args->interface, invocation, &run.screen));
	if (run.screen)
		journal_hold(&run.journal);
	options->report = &args->report.report;
	options->journal = &run.journal;
	TRY(top_start(&run.top, options));
	if (!run.screen)
		return print_until_stopped(&run, &invocation->out,
					   isatty(STDOUT_FILENO) && !terminal_is_dumb());
	return browser_run(run.screen, &(struct browser_options){ .report = run.top.report,
								  .top = &run.top,
								  .path = NULL,
								  .style = args->report.style,
								  .limits = args->limits,
								  .journal = &run.journal,
								  .annotating = args->annotator });
}

const struct command top_command = {
	.name = "top",
	.summary = "show where the time is going now",
	.usage = "[OPTION...]",
	.examples = "  perch top                      the whole machine\n"
		    "  perch top -g -p 1234           one process, with callers and callees\n"
		    "  perch top -e page-faults -s comm,sym\n"
		    "  perch top --stdio -d 5 -E 10   ten rows of text every five seconds\n",
	.options = top_options,
	.run = run_top,
};
