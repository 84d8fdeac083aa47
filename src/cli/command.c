#include "cli/command.h"

#include "cli/help.h"

bool command_may_colour(const struct invocation *invocation)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return (invocation->pager.pid || isatty(STDOUT_FILENO)) && !(refusal && *refusal) &&
	       terminal && strcmp(terminal, "dumb") != 0;
}

struct perch_error *command_page(struct invocation *invocation)
{
	return !invocation->no_pager && isatty(STDOUT_FILENO) ? pager_start(&invocation->pager)
							      : NULL;
}

struct perch_error *command_misused(struct invocation *invocation, struct perch_error *error)
{
	if (error)
		invocation->status = STATUS_USAGE;
	return error;
}

struct perch_error *command_parse(struct invocation *invocation, void *args)
{
	const struct command *command = invocation->command;
	struct parsed_options parsed;

	TRY(command_misused(invocation,
			    options_parse(command->options, args, invocation->argv, &parsed)));
	if (parsed.wants_help) {
		TRY(command_page(invocation));
		TRY(help_print(&invocation->out, command));
		TRY(output_flush(&invocation->out));
		pager_finish(&invocation->pager);
		exit(0);
	}
	invocation->argv = parsed.operands;
	if (*parsed.operands && !command->takes_operands)
		return command_misused(invocation,
				       error_new("--help shows the usage",
						 "unexpected argument '%s'", *parsed.operands));
	return NULL;
}

#define ARGS struct verbosity_args
const struct option verbosity_options[] = {
	{ 'q', "quiet", FIELD(quiet), .help = "say nothing but results and warnings" },
	{ 'v', "verbose", FIELD(verbose), .help = "say more; repeat it for still more" },
	{},
};

void command_set_verbosity(struct invocation *invocation, const struct verbosity_args *args)
{
	int level = args->quiet ? NOTE_WARNING : NOTE_INFO + args->verbose.count;

	invocation->notes.verbosity = MIN(level, NOTE_DEBUG);
}
