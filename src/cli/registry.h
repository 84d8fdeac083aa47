/* cli/registry.h: finds a command by name, or says what to use in place of one of perf's. */
#pragma once

#include "analysis/unsupported.h"
#include "cli/command.h"

/* One command to a row. */
extern const struct unsupported registry_absent[];

/* @commands ends with NULL. */
MUST_USE struct perch_error *registry_find(const struct command *const *commands, const char *name,
					   const struct command **command);
