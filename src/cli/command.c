#include "cli/command.h"

#include "cli/help.h"
#include "cli/input.h"
#include "tui/terminal.h"

bool command_may_colour(const struct invocation *invocation)
{
	const char *refusal = getenv("NO_COLOR");

	return (invocation->pager.pid || isatty(STDOUT_FILENO)) && !(refusal && *refusal) &&
	       !terminal_is_dumb();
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

/* Reads on past each operand, and gathers the operands at the place of the first. */
static struct perch_error *parse_remaining(const struct option *table, void *args,
					   struct parsed_options *parsed)
{
	char **operands = parsed->operands, **end = operands;

	if (!*operands)
		return NULL;
	while (*parsed->operands && !parsed->wants_help) {
		*end++ = *parsed->operands++;
		if (!parsed->met_dashes)
			TRY(options_parse(table, args, parsed->operands, parsed));
	}
	*end = NULL;
	parsed->operands = operands;
	return NULL;
}

static struct perch_error *check_operands(const struct command *command, char **operands)
{
	if (!command->runs_operands)
		TRY(input_check_operands(command->options, operands));
	if (*operands && !command->takes_operands)
		return error_new("--help shows the usage", "unexpected argument '%s'", *operands);
	return NULL;
}

struct perch_error *command_parse(struct invocation *invocation, void *args)
{
	const struct command *command = invocation->command;
	struct parsed_options parsed;

	TRY(command_misused(invocation,
			    options_parse(command->options, args, invocation->argv, &parsed)));
	if (!command->runs_operands)
		TRY(command_misused(invocation, parse_remaining(command->options, args, &parsed)));
	if (parsed.wants_help) {
		TRY(command_page(invocation));
		TRY(help_print(&invocation->out, command));
		TRY(output_flush(&invocation->out));
		pager_finish(&invocation->pager);
		exit(0);
	}
	invocation->argv = parsed.operands;
	return command_misused(invocation, check_operands(command, parsed.operands));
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
