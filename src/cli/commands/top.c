/* perch top */
#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "cli/top_options.h"
#include "data/core_kinds.h"
#include "output/top_text.h"
#include "tui/terminal.h"

enum {
	LINES_AROUND_A_TABLE = 7
};

/* In the order in which they are made. */
struct top {
	struct top_args args;
	struct journal journal;
	struct screen *screen;
	struct live live;
};

static void top_release(struct top *top)
{
	screen_release(&top->screen);
	live_release(&top->live);
	journal_release(&top->journal);
	top_args_release(&top->args);
}

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number UNUSED)
{
	is_interrupted = true;
}

/* On a terminal, each table takes the place of the last, and so must fit. */
static struct perch_error *print_refresh(struct top *top, struct output *out, bool clears)
{
	struct row_limits limits = top->args.limits;
	struct winsize size = {};

	if (clears)
		output_text(out, "\033[H\033[2J");
	if (clears && !limits.most_rows && ioctl(out->fd, TIOCGWINSZ, &size) == 0 && size.ws_row)
		limits.most_rows = MAX(size.ws_row / (int)top->live.report->tables.count -
					       LINES_AROUND_A_TABLE,
				       1);
	TRY(live_print(out, &top->live, &top->args.report.style, &limits));
	return output_flush(out);
}

static struct perch_error *print_until_stopped(struct top *top, struct output *out, bool clears)
{
	/* A second Ctrl-C ends even a write that is stuck. */
	struct sigaction once = { .sa_handler = interrupt, .sa_flags = SA_RESETHAND };

	sigaction(SIGINT, &once, NULL);
	while (!is_interrupted && !top->live.is_final) {
		bool has_refreshed;

		poll(NULL, 0, live_rest(&top->live));
		TRY(live_tick(&top->live, true, &has_refreshed));
		if (has_refreshed)
			TRY(print_refresh(top, out, clears));
	}
	return NULL;
}

/* So that a mistake shows before the screen is taken. */
static struct perch_error *check_report(struct top *top, struct invocation *invocation)
{
	struct recording *recording = &top->live.session.recording;
	AUTO(report_release) struct report trial = {};

	TRY(report_args_complete(&top->args.report, invocation, recording));
	report_args_name_events(&top->args.report, &top->args.naming);
	if (!top->args.naming.kinds_apart)
		TRY(core_kinds_join(recording));
	TRY(report_plan(&trial, &top->args.report.report, recording));
	return event_switch_start(&trial.event_switch, &trial.options.event_switch, recording);
}

static struct perch_error *run_top(struct invocation *invocation)
{
	AUTO(top_release) struct top top = { .args = TOP_ARGS_DEFAULTS };
	struct top_args *args = &top.args;
	struct live_options *options = &args->live;

	/* Fixed, so that the large arrays of a burst go back to the system when they are freed. */
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	journal_open(&top.journal, &invocation->notes);
	TRY(top_args_parse(args, invocation));
	TRY(interface_choose(&args->interface, invocation, &args->report));
	TRY(session_open(&top.live.session, &args->record.events, &args->record.recorder.session));
	TRY(command_misused(invocation, check_report(&top, invocation)));
	TRY(interface_open(&args->interface, invocation, &top.screen));
	if (top.screen)
		journal_hold(&top.journal);
	options->report = &args->report.report;
	options->journal = &top.journal;
	TRY(live_start(&top.live, options));
	if (!top.screen)
		return print_until_stopped(&top, &invocation->out,
					   isatty(STDOUT_FILENO) && !terminal_is_dumb());
	return browser_run(top.screen, &(struct browser_options){ top.live.report, &top.live, NULL,
								  args->report.style, args->limits,
								  &top.journal, args->annotator });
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
