#include "cli/help.h"

#include <ctype.h>
#include <stdio.h>

#include "cli/registry.h"

enum {
	HELP_COLUMN = 32,
	HELP_WIDTH = 100
};

#define PERCH_SUMMARY "count and sample what a program does, and explain it"

void help_print_commands(struct output *out, const struct command *const *commands)
{
	output_text(out, "perch: " PERCH_SUMMARY "\n\n"
			 "  perch stat ./program          count its events\n"
			 "  perch record -g ./program     sample it, with call graphs\n"
			 "  perch report                  see where the time went\n\n"
			 "usage: perch [--no-pager] COMMAND [OPTIONS]\n\n");
	for (const struct command *const *command = commands; *command; command++)
		output_printf(out, "  %-14s%s\n", (*command)->name, (*command)->summary);
	output_text(out, "\n'perch help COMMAND' gives its examples and options.\n");
}

static void print_wrapped(struct output *out, const char *text)
{
	while (strlen(text) > HELP_WIDTH - HELP_COLUMN) {
		const char *space = memrchr(text, ' ', HELP_WIDTH - HELP_COLUMN);

		if (!space)
			break;
		output_printf(out, "%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
		text = space + 1;
	}
	output_printf(out, "%s\n", text);
}

struct spelling {
	char text[2 * HELP_WIDTH];
};

/* "-o, --output FILE" */
static struct spelling spell(const struct option *option)
{
	char letter[8] = "", value[HELP_WIDTH] = "";
	struct spelling spelling;

	if (option->letter)
		snprintf(letter, sizeof(letter), "-%c%s", option->letter, option->name ? ", " : "");
	if (option->value_name && option->kind != OPTION_REFUSED)
		snprintf(value, sizeof(value), option->implied ? "[=%s]" : " %s",
			 option->value_name);
	snprintf(spelling.text, sizeof(spelling.text), "%s%s%s%s", letter, option->name ? "--" : "",
		 option->name ?: "", value);
	return spelling;
}

struct perch_error *help_print(struct output *out, const struct command *command)
{
	AUTO(vec_release) option_list options = {};

	TRY(options_list(command->options, false, &options));
	output_printf(out, "perch %s: %s\n\n", command->name, command->summary);
	for (const char *line = command->examples, *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		line += strspn(line, " ");
		output_printf(out, "  %.*s\n", (int)(end - line), line);
	}
	output_printf(out, "\nusage: perch %s %s\n\n", command->name, command->usage);
	vec_for_each(option, &options) {
		struct spelling spelling = spell(option);
		int indent = option->letter ? 2 : 6;

		output_printf(out, "%*s%-*s", indent, "", HELP_COLUMN - indent, spelling.text);
		if (indent + strlen(spelling.text) >= HELP_COLUMN)
			output_printf(out, "\n%*s", HELP_COLUMN, "");
		print_wrapped(out, option->help);
	}
	return NULL;
}

/* Prints @text, escaped for roff, between two pieces of roff. */
static void print_roff(struct output *out, const char *before, const char *text, const char *after)
{
	output_text(out, before);
	for (const char *c = text; *c; c++) {
		if ((c == text || c[-1] == '\n') && *c == '.')
			output_text(out, "\\&");
		if (*c == '-' || *c == '\\' || *c == '\'')
			output_text(out, *c == '-' ? "\\-" : *c == '\\' ? "\\e" : "\\(aq");
		else
			output_char(out, *c);
	}
	output_text(out, after);
}

void help_print_main_man_page(struct output *out, const struct command *const *commands)
{
	output_text(out, ".TH PERCH 1 \"\" \"perch " PERCH_VERSION "\"\n"
			 ".SH NAME\nperch \\- " PERCH_SUMMARY "\n"
			 ".SH SYNOPSIS\n.B perch\n[\\-\\-no\\-pager] COMMAND [OPTIONS]\n"
			 ".SH DESCRIPTION\nperch takes the command lines and files of Linux perf. "
			 "When an answer is incomplete, it says so on standard error.\n"
			 ".SH COMMANDS\n");
	for (const struct command *const *command = commands; *command; command++) {
		print_roff(out, ".TP\n.BR perch\\-", (*command)->name, " (1)\n");
		print_roff(out, "", (*command)->summary, "\n");
	}
	output_text(out,
		    ".SH ENVIRONMENT\n"
		    ".TP\n.BR PERF_PAGER \", \" PAGER\nthe pager, on a terminal; less by default\n"
		    ".TP\n.B NO_COLOR\nturns colour off\n"
		    ".TP\n.B PERCH_EVENTS_DIR\na folder of vendor events and metrics, in perf's "
		    "JSON layout\n"
		    ".TP\n.B DEBUGINFOD_URLS\nservers to ask for debug files\n");
}

struct perch_error *help_print_man_page(struct output *out, const struct command *command)
{
	AUTO(vec_release) option_list options = {};

	TRY(options_list(command->options, false, &options));
	output_text(out, ".TH PERCH-");
	for (const char *letter = command->name; *letter; letter++)
		output_char(out, (char)toupper(*letter));
	output_text(out, " 1 \"\" \"perch " PERCH_VERSION "\"\n");
	print_roff(out, ".SH NAME\nperch\\-", command->name, " \\- ");
	print_roff(out, "", command->summary, "\n");
	print_roff(out, ".SH SYNOPSIS\n.B perch ", command->name, "\n");
	print_roff(out, "", command->usage, "\n");
	print_roff(out, ".SH EXAMPLES\n.nf\n", command->examples, ".fi\n");
	if (options.count)
		output_text(out, ".SH OPTIONS\n");
	vec_for_each(option, &options) {
		print_roff(out, ".TP\n\\fB", spell(option).text, "\\fR\n");
		print_roff(out, "", option->help, "\n");
	}
	output_text(out, ".SH SEE ALSO\n.BR perch (1)\n");
	return NULL;
}

static void print_refused_row(struct output *out, const char *name, const char *instead)
{
	output_printf(out, "| `%s` | ", name);
	for (const char *c = instead; *c; c++) {
		if (strchr("|*<", *c))
			output_char(out, '\\');
		output_char(out, *c);
	}
	output_text(out, " |\n");
}

struct perch_error *help_print_refused(struct output *out, const struct command *const *commands)
{
	output_text(out,
		    "# What perch refuses\n\n"
		    "Each of these commands and flags of perf 7.3 is an error that gives its row.\n"
		    "`perch help --refused` prints this page.\n\n"
		    "## Commands\n\n| Command | Instead |\n|---|---|\n");
	for (const struct unsupported *absent = registry_absent; absent->names; absent++)
		print_refused_row(out, absent->names, absent->instead);
	for (const struct command *const *command = commands; *command; command++) {
		AUTO(vec_release) option_list options = {};

		TRY(options_list((*command)->options, true, &options));
		if (options.count)
			output_printf(out, "\n## %s\n\n| Flag | Instead |\n|---|---|\n",
				      (*command)->name);
		vec_for_each(option, &options)
			print_refused_row(out, spell(option).text, option->help);
	}
	return NULL;
}
