/* cli/help.h: a command's option table as --help, a man page and a list of what is refused. */
#pragma once

#include "cli/command.h"

void help_print_commands(struct output *out);
MUST_USE struct perch_error *help_print(struct output *out, const struct command *command);
/* With no @command, the page of perch itself. */
MUST_USE struct perch_error *help_print_man_page(struct output *out, const struct command *command);
/* Markdown tables of perf's commands and flags that perch lacks. */
MUST_USE struct perch_error *help_print_refusals(struct output *out);
