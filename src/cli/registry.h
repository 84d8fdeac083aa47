/* cli/registry.h: finds a command by name, or says what to use in place of one of perf's. */
#pragma once

#include "cli/command.h"

struct absent_command {
	const char *name, *instead;
};

/* Ends with a NULL name. */
extern const struct absent_command registry_absent[];

/* @commands ends with NULL. */
MUST_USE struct perch_error *registry_find(const struct command *const *commands, const char *name,
					   const struct command **command);
