#include "cli/command.h"

#include <sys/stat.h>

#include "base/text.h"
#include "cli/help.h"
#include "data/reader.h"
#include "tui/terminal.h"

bool command_may_colour(const struct invocation *invocation)
{
	const char *no_color = getenv("NO_COLOR");

	return (invocation->pager.pid || isatty(STDOUT_FILENO)) && !(no_color && *no_color) &&
	       !terminal_is_dumb();
}

const char *command_default_recording(int standard_fd)
{
	struct stat status;

	return fstat(standard_fd, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

struct perch_error *command_page(struct invocation *invocation)
{
	return !invocation->no_pager && isatty(STDOUT_FILENO) ? pager_start(&invocation->pager)
							      : NULL;
}

struct perch_error *command_misused(struct invocation *invocation, struct perch_error *error)
{
	if (error)
		invocation->status = STATUS_USAGE;
	return error;
}

/* Parses the options among the operands, and moves the operands together. */
static struct perch_error *parse_remaining(const struct option *table, void *args,
					   struct parsed_options *parsed)
{
	char **operands = parsed->operands, **end = operands;

	if (!*operands)
		return NULL;
	while (*parsed->operands && !parsed->wants_help) {
		*end++ = *parsed->operands++;
		if (!parsed->met_dashes)
			TRY(options_parse(table, args, parsed->operands, parsed));
	}
	*end = NULL;
	parsed->operands = operands;
	return NULL;
}

/* A bare word may be a function's name, whatever file has that name too. */
static bool names_recording(const char *word)
{
	AUTO(reader_release) struct reader *reader = NULL;
	struct stat status;

	if (!strpbrk(word, "./") || stat(word, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	AUTO(error_release)
	struct perch_error *error = reader_open(&(struct reader_options){ .path = word }, &reader);

	return !error;
}

/* Fails if @table has --input, and one of @operands is a recording that was meant for it. */
static struct perch_error *check_missing_input_flag(const struct option *table, char **operands)
{
	AUTO(vec_release) option_list options = {};
	bool has_input = false;

	if (!*operands)
		return NULL;
	TRY(options_list(table, false, &options));
	vec_for_each(option, &options)
		has_input |= option->name && text_equals(option->name, "input");
	for (; has_input && *operands; operands++)
		if (names_recording(*operands))
			return error_new("name it with -i", "'%s' is a recording", *operands);
	return NULL;
}

static struct perch_error *check_operands(const struct command *command, char **operands)
{
	if (!command->runs_operands)
		TRY(check_missing_input_flag(command->options, operands));
	if (*operands && !command->takes_operands && !command->runs_operands)
		return error_new("--help shows the usage", "unexpected argument '%s'", *operands);
	return NULL;
}

struct perch_error *command_parse(struct invocation *invocation, void *args)
{
	const struct command *command = invocation->command;
	struct parsed_options parsed;

	TRY(command_misused(invocation,
			    options_parse(command->options, args, invocation->argv, &parsed)));
	if (!command->runs_operands)
		TRY(command_misused(invocation, parse_remaining(command->options, args, &parsed)));
	if (parsed.wants_help) {
		TRY(command_page(invocation));
		TRY(help_print(&invocation->out, command));
		TRY(output_flush(&invocation->out));
		pager_finish(&invocation->pager);
		exit(0);
	}
	invocation->argv = parsed.operands;
	return command_misused(invocation, check_operands(command, parsed.operands));
}

#define ARGS struct verbosity_args
const struct option verbosity_options[] = {
	{ 'q', "quiet", FIELD(quiet), .help = "say nothing but results and warnings" },
	{ 'v', "verbose", FIELD(verbose), .help = "say more; repeat it for still more" },
	{},
};

void command_set_verbosity(struct invocation *invocation, const struct verbosity_args *args)
{
	int level = args->quiet ? NOTE_WARNING : NOTE_INFO + args->verbose.count;

	invocation->notes.verbosity = MIN(level, NOTE_DEBUG);
}
