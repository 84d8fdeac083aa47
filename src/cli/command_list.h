/* cli/command_list.h: every command, for main(). Commands find it in their invocation. */
#pragma once

#include "cli/command.h"

/* Sorted by name, and ends with NULL. */
extern const struct command *const command_list[];
