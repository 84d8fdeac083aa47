/* cli/help.h: a command's option table as --help, a man page and a list of what is refused. */
#pragma once

#include "cli/command.h"

void help_print_commands(struct output *out, const struct command *const *commands);
MUST_USE struct perch_error *help_print(struct output *out, const struct command *command);
/* The page of perch itself. */
void help_print_main_man_page(struct output *out, const struct command *const *commands);
MUST_USE struct perch_error *help_print_man_page(struct output *out, const struct command *command);
/* Markdown tables of perf's commands and flags that perch lacks. */
MUST_USE struct perch_error *help_print_refused(struct output *out,
						const struct command *const *commands);
