#include "cli/command_list.h"

/* Each is NAME_command, in cli/commands/NAME.c. */
/* clang-format off */
#define COMMANDS(X) \
	X(annotate) \
	X(buildid_list) \
	X(completion) \
	X(diff) \
	X(doctor) \
	X(evlist) \
	X(export) \
	X(flame) \
	X(help) \
	X(inject) \
	X(list) \
	X(record) \
	X(report) \
	X(script) \
	X(stat) \
	X(test) \
	X(top) \
	X(version)
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)
#define ADDRESS(name) &name##_command,
const struct command *const command_list[] = { COMMANDS(ADDRESS) NULL };
