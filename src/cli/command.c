#include "cli/command.h"

void command_print_help(struct output *out, const struct command *command)
{
	output_printf(out, "perch %s: %s\n\n", command->name, command->summary);
	if (command->examples)
		output_printf(out, "%s\n", command->examples);
	output_printf(out, "usage: perch %s %s\n\n", command->name, command->usage);
	options_print_help(out, command->options);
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
		command_print_help(&invocation->out, command);
		TRY(output_flush(&invocation->out));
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
