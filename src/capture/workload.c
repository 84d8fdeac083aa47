/* capture/workload.c: the command under measurement. */
#include "capture/workload.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"

static _Noreturn void wait_then_exec(int channel, char *const *argv,
				     const struct workload *workload)
{
	sigset_t none;
	char go;

	if (workload->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (fd_read_all(channel, &go, 1) == 1) {
		(workload->exec ?: execvp)(argv[0], argv);
		int os_code = errno;

		fd_write_all(channel, &os_code, sizeof(os_code));
	}
	_exit(STATUS_NOT_RUN);
}

struct perch_error *workload_prepare(struct workload *workload, char *const *argv)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_os(errno, NULL, "cannot start '%s'", argv[0]);
	AUTO(fd_release) int ours = ends[0];
	AUTO(fd_release) int theirs = ends[1];

	signal(SIGCHLD, SIG_DFL); /* were it ignored, the kernel would discard the exit status */
	pid_t pid = fork();

	if (pid < 0)
		return error_os(errno, NULL, "cannot start '%s'", argv[0]);
	if (pid == 0) {
		close(ours);
		wait_then_exec(theirs, argv, workload);
	}
	*workload = (struct workload){ .output_to_stderr = workload->output_to_stderr,
				       .pid = pid,
				       .program = argv[0],
				       .channel = fd_take(&ours) };
	return NULL;
}

struct perch_error *workload_start(struct workload *workload)
{
	AUTO(fd_release) int channel = fd_take(&workload->channel);
	int os_code;

	if (send(channel, "", 1, MSG_NOSIGNAL) < 0)
		return error_os(errno, NULL, "cannot start '%s'", workload->program);
	if (fd_read_all(channel, &os_code, sizeof(os_code)) == sizeof(os_code)) {
		bool was_searched = os_code == ENOENT && !strchr(workload->program, '/');

		workload_reap(workload, true);
		return error_os(os_code, was_searched ? "it is in no folder of $PATH" : NULL,
				"cannot run '%s'", workload->program);
	}
	workload->has_started = true;
	return NULL;
}

bool workload_reap(struct workload *workload, bool block)
{
	if (workload->pid && !workload->has_ended)
		workload->has_ended =
			TEMP_FAILURE_RETRY(wait4(workload->pid, &workload->wait_status,
						 block ? 0 : WNOHANG, &workload->usage)) != 0;
	return workload->has_ended;
}

int workload_exit_status(const struct workload *workload)
{
	int status = workload->wait_status;

	return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void workload_note_killer(const struct workload *workload, const struct notes *notes)
{
	int killer = WIFSIGNALED(workload->wait_status) ? WTERMSIG(workload->wait_status) : 0;

	if (killer && killer != SIGINT && killer != SIGTERM)
		note(notes, NOTE_INFO, "%s: %s", workload->program, strsignal(killer));
}

/*
 * Counters always miss the start of an exec and the end of an exit, so only a large gap in time is
 * a sign. Those phases take few page faults, so if most faults are missing too, a small gap is.
 */
bool workload_note_escape(const struct workload *workload, uint64_t enabled_ns, uint64_t faults,
			  const struct notes *notes)
{
	const uint64_t exit_ns = NS_PER_MS, slack_faults = 500;
	bool lacks_faults =
		faults && 2 * faults + slack_faults < (uint64_t)workload->usage.ru_minflt;
	uint64_t slack_ns = lacks_faults ? 0 : 20 * NS_PER_MS;
	uint64_t used_ns = clock_timeval_ns(workload->usage.ru_utime) +
			   clock_timeval_ns(workload->usage.ru_stime);

	if (!workload->has_ended || !enabled_ns || 2 * enabled_ns + slack_ns >= used_ns)
		return false;
	/* Each exit is a voluntary switch too. */
	bool may_be_exits =
		!lacks_faults && used_ns - enabled_ns < workload->usage.ru_nvcsw * exit_ns;

	note(notes, NOTE_WARNING,
	     "only %.0f%% of the CPU time of '%s' was measured: %s; use -a as root",
	     100.0 * enabled_ns / used_ns, workload->program,
	     may_be_exits
		     ? "counters are off for part of each exit and context switch"
		     : "the kernel lets go of a process that runs a setuid or unreadable program");
	return true;
}

void workload_release(struct workload *workload)
{
	if (!workload->pid)
		return;
	fd_release(&workload->channel);
	if (!workload->has_ended) {
		kill(workload->pid, SIGKILL);
		workload_reap(workload, true);
	}
	*workload = (struct workload){};
}
