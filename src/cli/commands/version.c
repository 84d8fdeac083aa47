/* perch version */
#include "cli/command.h"

static const struct option version_options[] = { {} };

static struct perch_error *run_version(struct invocation *invocation)
{
	TRY(command_parse(invocation, NULL));
	output_text(&invocation->out, "perch version " PERCH_VERSION "\n");
	return NULL;
}

const struct command version_command = {
	.name = "version",
	.summary = "print the version",
	.usage = "",
	.options = version_options,
	.run = run_version,
};
