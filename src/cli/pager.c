#include "cli/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/progress.h"

static struct perch_error *spawn(const char *command, int input, pid_t *pid)
{
	/* If the pager cannot be run, the shell says so and the text is shown without it. */
	char script[] = "trap : INT; eval \"$1\"; case $? in 126 | 127) exec cat ;; esac";
	char *argv[] = { "sh", "-c", script, "perch: pager", (char *)command, NULL };
	posix_spawn_file_actions_t actions;

	/* Leave if it fits on the screen, show colours, cut long lines, and keep the text after. */
	setenv("LESS", "FRSX", false);
	posix_spawn_file_actions_init(&actions);
	int failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)
			      ?: posix_spawn(pid, "/bin/sh", &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	return failure ? error_os(failure, "use 'perch --no-pager'", "cannot start the pager")
		       : NULL;
}

/* Ctrl-C belongs to the pager. Ending before it would leave two programs on the terminal. */
static void end_with_pager(int signal_number)
{
	close(STDOUT_FILENO);
	while (wait(NULL) > 0) /* handlers that signal() sets let it restart */
		;
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

struct perch_error *pager_start(struct pager *pager)
{
	const char *command = getenv("PERF_PAGER") ?: getenv("PAGER");
	int ends[2];

	if (!command)
		command = "command -v less >/dev/null && exec less || exec cat";
	if (pager->pid || !*command || text_equals(command, "cat"))
		return NULL;
	if (pipe2(ends, O_CLOEXEC))
		return error_os(errno, "use 'perch --no-pager'", "cannot make a pipe to the pager");
	AUTO(fd_release) int from = ends[0];
	AUTO(fd_release) int to = ends[1];

	TRY(spawn(command, from, &pager->pid));
	dup2(to, STDOUT_FILENO);
	signal(SIGINT, end_with_pager);
	progress_clear();

	AUTO(fd_release)
	int held = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;

	if (held >= 0 && (pager->terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) >= 0)
		pager->holds_messages = dup2(held, STDERR_FILENO) >= 0;
	return NULL;
}

void pager_finish(struct pager *pager)
{
	char text[4096];

	if (!pager->pid)
		return;
	signal(SIGINT, SIG_IGN);
	close(STDOUT_FILENO);
	while (waitpid(pager->pid, NULL, 0) < 0 && errno == EINTR)
		;
	if (!pager->holds_messages)
		return;
	lseek(STDERR_FILENO, 0, SEEK_SET);
	for (ssize_t size; (size = read(STDERR_FILENO, text, sizeof(text))) > 0;)
		fd_write_all(pager->terminal, text, size);
	dup2(pager->terminal, STDERR_FILENO);
	fd_release(&pager->terminal);
}
