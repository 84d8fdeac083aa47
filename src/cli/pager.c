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
#include "tui/rescue.h"

static struct perch_error *spawn(const char *command, int input, pid_t *pid)
{
	/*
	 * The shell outlasts the pager, whatever signal the job gets. If the pager cannot be run,
	 * it says so and the text is shown without it.
	 */
	char script[] = "trap : HUP INT QUIT TERM; eval \"$1\"; status=$?; case $status in "
			"0 | 130) ;; 126 | 127) exec cat ;; "
			"*) echo \"$0 ended with status $status\" >&2 ;; esac";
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

/* A global, since a signal handler needs it. */
static struct pager *running;

/* Ending before the pager would leave two programs on the terminal. */
static void end_with_pager(void)
{
	const struct pager *pager = running;
	char text[4096];

	close(STDOUT_FILENO);
	while (waitpid(pager->pid, NULL, 0) < 0 && errno == EINTR)
		;
	if (!pager->holds_messages)
		return;
	for (ssize_t at = 0, size; (size = pread(STDERR_FILENO, text, sizeof(text), at)) > 0;
	     at += size)
		fd_write_all(pager->terminal, text, size);
	dup2(pager->terminal, STDERR_FILENO);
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

	progress_clear();
	TRY(spawn(command, from, &pager->pid));
	dup2(to, STDOUT_FILENO);
	running = pager;
	rescue_set(end_with_pager);

	AUTO(fd_release)
	int held = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;

	if (held >= 0 && (pager->terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) >= 0)
		pager->holds_messages = dup2(held, STDERR_FILENO) >= 0;
	return NULL;
}

bool pager_was_left(const struct pager *pager, const struct perch_error *error)
{
	return pager->pid && error->os_code == EPIPE;
}

void pager_finish(struct pager *pager)
{
	if (!pager->pid)
		return;
	signal(SIGINT, SIG_IGN); /* Ctrl-C belongs to the pager */
	end_with_pager();
	rescue_set(NULL);
	if (pager->holds_messages)
		fd_release(&pager->terminal);
}
