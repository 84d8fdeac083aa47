#include "cli/interface.h"

#define ARGS struct interface_args

static struct perch_error *ask_for_text(void *args, const char *value UNUSED, bool negated)
{
	((ARGS *)args)->asked = negated ? INTERFACE_UNSET : INTERFACE_TEXT;
	return NULL;
}

static struct perch_error *ask_for_browser(void *args, const char *value UNUSED, bool negated)
{
	((ARGS *)args)->asked = negated ? INTERFACE_TEXT : INTERFACE_BROWSER;
	return NULL;
}

const struct option interface_options[] = {
	{ 0, "stdio", CALL(ask_for_text), .help = "print text, even on a terminal" },
	{ 0, "tui", CALL(ask_for_browser), .help = "open the browser (the default on a terminal)" },
	{},
};

struct perch_error *interface_choose(struct interface_args *args, struct invocation *invocation,
				     struct report_args *report)
{
	bool fits = !args->needs_text && browser_can_show(&report->report, &report->style);

	if (args->asked == INTERFACE_BROWSER && !fits)
		return command_misused(invocation,
				       error_new("leave one out",
						 "--tui does not go with an option for text, "
						 "such as -t, -T, --header or -g folded"));
	args->wants_browser = args->asked ? args->asked == INTERFACE_BROWSER
					  : fits && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	report->report.by_thread |= args->wants_browser;
	return NULL;
}

struct perch_error *interface_open(const struct interface_args *args, struct invocation *invocation,
				   struct screen **screen)
{
	if (!args->wants_browser)
		return NULL;
	TRY(output_flush(&invocation->out));
	AUTO(error_release)
	struct perch_error *failure = screen_open(command_may_colour(invocation), screen);

	if (failure)
		note(&invocation->notes, NOTE_INFO, "printing text, as %s", failure->message);
	return NULL;
}
