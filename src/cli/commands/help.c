/* perch help */
#include "cli/help.h"
#include "cli/registry.h"

struct help_args {
	bool man, refused;
};

#define ARGS struct help_args
static const struct option help_options[] = {
	{ 'm', "man", FIELD(man), .help = "print it as a man page" },
	{ 0, "refused", FIELD(refused),
	  .help = "list the commands and flags of perf's that perch lacks" },
	{},
};

static struct perch_error *run_help(struct invocation *invocation)
{
	struct help_args args = {};
	const struct command *topic = NULL;

	TRY(command_parse(invocation, &args));
	if (invocation->argv[0] && (invocation->argv[1] || args.refused))
		return command_misused(
			invocation, error_new("--help shows the usage", "unexpected argument '%s'",
					      invocation->argv[1] ?: invocation->argv[0]));
	if (invocation->argv[0])
		TRY(registry_find(invocation->commands, invocation->argv[0], &topic));
	TRY(command_page(invocation));
	if (args.refused)
		return help_print_refused(&invocation->out, invocation->commands);
	if (topic)
		return args.man ? help_print_man_page(&invocation->out, topic)
				: help_print(&invocation->out, topic);
	if (args.man)
		help_print_main_man_page(&invocation->out, invocation->commands);
	else
		help_print_commands(&invocation->out, invocation->commands);
	return NULL;
}

const struct command help_command = {
	.name = "help",
	.summary = "show a command's examples and options",
	.usage = "[OPTIONS] [COMMAND]",
	.examples = "perch help record\n"
		    "perch help --man record | man -l -\n",
	.options = help_options,
	.takes_operands = true,
	.run = run_help,
};
