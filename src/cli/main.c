/* Finds the command, runs it, and turns its error into a message and a status. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "base/path.h"
#include "cli/command_list.h"
#include "cli/help.h"
#include "cli/progress.h"
#include "cli/registry.h"
#include "data/output_claim.h"
#include "tui/rescue.h"

/* It allocates nothing, so it works with no memory left. */
static void print_message(const char *prefix, const char *text)
{
	progress_clear();
	fprintf(stderr, "%s%s\n", prefix, text);
}

static void show_note(void *context UNUSED, enum note_level level, const char *text)
{
	print_message(level == NOTE_WARNING ? "perch: warning: "
		      : level == NOTE_DEBUG ? ""
					    : "perch: ",
		      text);
}

struct main_args {
	bool no_pager, paginate, list_commands;
	struct level version;
};

#define ARGS struct main_args
static const struct option main_options[] = {
	{ 0, "no-pager", FIELD(no_pager) },
	{ 'p', "paginate", FIELD(paginate) },
	{ 0, "list-cmds", FIELD(list_commands) },
	{ 'v', "version", FIELD(version) },
	{ 0, "buildid-dir", REFUSED("there is no cache: a recording carries its names") },
	{ 0, "debug", REFUSED("give -v or -vv after the command") },
	{ 0, "debug-file", REFUSED("redirect standard error") },
	{ 0, "debugfs-dir", REFUSED("tracefs is found where it is mounted") },
	{ 0, "exec-path", REFUSED("perch is one program") },
	{ 0, "html-path", REFUSED("use 'perch help'") },
	{ 0, "list-opts", REFUSED("use 'perch completion'") },
	{},
};

static struct perch_error *run(struct invocation *invocation)
{
	static char *const asked[][3] = { { "help" },
					  { "version" },
					  { "version", "--build-options" } };
	char **words = invocation->whole_argv + !!invocation->whole_argv[0];
	struct main_args args = {};
	struct parsed_options parsed;

	TRY(command_misused(invocation, options_parse(main_options, &args, words, &parsed)));
	invocation->no_pager = args.no_pager;
	if (args.list_commands) {
		for (const struct command *const *command = command_list; *command; command++)
			output_printf(&invocation->out, "%s%c", (*command)->name,
				      command[1] ? ' ' : '\n');
		return NULL;
	}
	if (args.paginate)
		TRY(command_page(invocation));
	words = parsed.operands;
	if (!*words && !parsed.wants_help && !args.version.count)
		invocation->status = STATUS_FAILURE;
	if (!*words || args.version.count)
		words = (char **)asked[MIN(args.version.count, 2)];
	invocation->argv = words + 1;
	TRY(registry_find(command_list, *words, &invocation->command));
	if (parsed.wants_help && words == parsed.operands)
		return help_print(&invocation->out, invocation->command);
	return invocation->command->run(invocation);
}

/* After `2>>perf.data` even the error would damage it, so it goes to standard output or nowhere. */
static struct perch_error *check_standard_error(void)
{
	struct perch_error *error = output_check_standard_error();
	struct stat out, messages;

	if (!error)
		return NULL;
	if (fstat(STDOUT_FILENO, &out) < 0 || fstat(STDERR_FILENO, &messages) < 0 ||
	    is_same_file(&out, &messages) || dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		close(STDERR_FILENO);
	return error;
}

static void do_nothing(int signal_number UNUSED)
{
}

/*
 * Makes the write that raises the signal fail instead. A handler, unlike SIG_IGN, is not inherited
 * across a child's exec.
 */
static void survive(int signal_number)
{
	if (signal(signal_number, do_nothing) == SIG_IGN)
		signal(signal_number, SIG_IGN);
}

/*
 * A file that got the number of a closed standard descriptor would also get our messages. The
 * placeholders can be neither read nor written, and a command does not inherit them.
 */
static void reserve_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	fd_release(&fd);
}

int main(int argc UNUSED, char **argv)
{
	struct invocation invocation = {
		.commands = command_list,
		.whole_argv = argv,
		.out = output_to(STDOUT_FILENO),
		.notes = { .verbosity = NOTE_INFO, .show = show_note },
	};

	reserve_standard_descriptors();
	rescue_from_lack_of_memory();
	survive(SIGPIPE);
	survive(SIGXFSZ);
	AUTO(error_release)
	struct perch_error *failure = check_standard_error() ?: run(&invocation);
	AUTO(error_release) struct perch_error *write_failure = output_flush(&invocation.out);
	const struct perch_error *error = failure ?: write_failure;

	output_release(&invocation.out);
	pager_finish(&invocation.pager);
	if (!error || error->os_code == EPIPE)
		return invocation.status;
	print_message("perch: ", error->message);
	return invocation.status ?: STATUS_FAILURE;
}
