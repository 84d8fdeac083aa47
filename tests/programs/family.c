/*
 * Starts processes to order. At the end of the input, it and each of them calls getppid once.
 *
 *   child        starts a child, which starts a grandchild; replies with the child's pid
 *   secret       the same, but the child cannot be traced without CAP_SYS_PTRACE
 *   run COMMAND  starts a shell that runs COMMAND, and replies with its status once it has ended
 *   storm        goes on starting children that end within a few milliseconds; replies at once
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int end_of_input[2], is_ready[2];

static _Noreturn void finish(void)
{
	char byte;

	close(end_of_input[1]);
	if (read(end_of_input[0], &byte, 1) == 0)
		getppid();
	while (wait(NULL) > 0)
		;
	_exit(0);
}

static pid_t start_child(int is_secret)
{
	pid_t child = fork();
	char byte;

	if (child)
		return read(is_ready[0], &byte, 1) == 1 ? child : -1;
	if (fork()) {
		prctl(PR_SET_DUMPABLE, !is_secret);
		if (write(is_ready[1], "", 1) != 1)
			_exit(1);
	}
	finish();
}

static void storm(void)
{
	signal(SIGCHLD, SIG_IGN);
	while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 1))
		if (!fork())
			_exit(usleep(3000));
}

int main(void)
{
	char line[4096];

	if (pipe2(end_of_input, O_CLOEXEC) || pipe2(is_ready, O_CLOEXEC))
		return 1;
	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin))
		if (strncmp(line, "run ", 4) == 0)
			printf("%d\n", system(line + 4));
		else if (strcmp(line, "storm\n") == 0 && puts("0"))
			storm();
		else
			printf("%d\n", start_child(strcmp(line, "secret\n") == 0));
	finish();
}
