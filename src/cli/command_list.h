/* cli/command_list.h: the commands. Each is NAME_command, in cli/commands/NAME.c. */
#pragma once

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
