/* cli/registry.h: the commands that perch has, and those of perf's that it lacks. */
#pragma once

#include "cli/command.h"

struct absent_command {
	const char *name, *instead;
};

/* Each ends with a NULL. */
extern const struct command *const registry_commands[];
extern const struct absent_command registry_absent[];

MUST_USE struct perch_error *registry_find(const char *name, const struct command **command);
