/* Finds the command, runs it, and turns its error into a message and a status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/command_list.h"
#include "cli/progress.h"

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)
#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = { COMMANDS(ADDRESS) };

/* Messages quote names from recordings, which must not reach a terminal as control codes. */
static void print_message(const char *prefix, const char *text)
{
	AUTO(output_release) struct output out = output_to(STDERR_FILENO);
	AUTO(memory_release) char *lines = strdup(text);
	char *rest = lines;

	progress_clear();
	output_text(&out, prefix);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		output_name(&out, line, 0);
		output_char(&out, '\n');
	}
	AUTO(error_release) struct perch_error *failure = output_flush(&out);
	if (!lines || (failure && failure->os_code == ENOMEM))
		fputs("perch: out of memory\n", stderr);
}

static void show_note(void *context UNUSED, enum note_level level, const char *text)
{
	print_message(level == NOTE_WARNING ? "perch: warning: "
		      : level == NOTE_DEBUG ? ""
					    : "perch: ",
		      text);
}

static void print_commands(struct output *out)
{
	output_text(out, "usage: perch COMMAND [OPTIONS]\n\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		output_printf(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
	output_text(out, "\n'perch help COMMAND' gives its examples and options.\n");
}

static struct perch_error *find_command(const char *name, const struct command **command)
{
	struct suggestion near = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		*command = commands[i];
		if (text_equals(name, commands[i]->name))
			return NULL;
		suggestion_offer(&near, commands[i]->name);
	}
	if (near.best)
		return error_new(NULL, "unknown command '%s'; did you mean '%s'?", name, near.best);
	return error_new("'perch help' lists the commands", "unknown command '%s'", name);
}

static struct perch_error *run_help(struct invocation *invocation, const char *topic)
{
	if (!topic) {
		print_commands(&invocation->out);
		return NULL;
	}
	TRY(find_command(topic, &invocation->command));
	command_print_help(&invocation->out, invocation->command);
	return NULL;
}

static struct perch_error *run(struct invocation *invocation)
{
	const char *name = invocation->whole_argv[0] ? invocation->whole_argv[1] : NULL;

	if (!name) {
		invocation->status = STATUS_FAILURE;
		return run_help(invocation, NULL);
	}
	invocation->argv = invocation->whole_argv + 2;
	if (text_equals(name, "help") || text_equals(name, "--help") || text_equals(name, "-h"))
		return run_help(invocation, invocation->argv[0]);
	if (text_equals(name, "--version") || text_equals(name, "-v"))
		name = "version";
	TRY(find_command(name, &invocation->command));
	return invocation->command->run(invocation);
}

static void do_nothing(int signal_number UNUSED)
{
}

/* Makes the write fail instead. A handler, unlike SIG_IGN, is not passed on to a child's exec. */
static void survive(int signal_number)
{
	if (signal(signal_number, do_nothing) == SIG_IGN)
		signal(signal_number, SIG_IGN);
}

int main(int argc UNUSED, char **argv)
{
	struct invocation invocation = {
		.whole_argv = argv,
		.out = output_to(STDOUT_FILENO),
		.notes = { .verbosity = NOTE_INFO, .show = show_note },
	};

	survive(SIGPIPE);
	survive(SIGXFSZ);
	AUTO(error_release) struct perch_error *failure = run(&invocation);
	AUTO(error_release) struct perch_error *write_failure = output_flush(&invocation.out);
	const struct perch_error *error = failure ?: write_failure;

	output_release(&invocation.out);
	if (!error || error->os_code == EPIPE)
		return invocation.status;
	print_message("perch: ", error->message);
	return invocation.status ?: STATUS_FAILURE;
}
