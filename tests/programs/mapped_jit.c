/*
 * A JIT that writes /tmp/perf-PID.map. It obeys its arguments in turn:
 *
 *	new, append	open the map, emptying it or not
 *	name=NAME	list the function, which is always at one address, under that name
 *	run=N		take N page faults in the function
 *	seen		wait until somebody has read the map
 *	stop		print a line, and wait for one
 *	fork		go on in a child, which has a map of its own
 *	exec		run itself anew, with the arguments that follow
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	SIZE = 128,
	PAST_ANY_TICK_US = 100000 /* a file's time is that of the last tick */
};

typedef void toucher(volatile char *);

static void touch(volatile char *page)
{
	*page = 1;
}

static void run(const char *code, long count)
{
	while (count--)
		((toucher *)code)(mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* A recorder looks when it has samples in generated code, so a second function gives it some. */
static void wait_until_seen(const char *path, int map, const char *other_code)
{
	struct pollfd watch = { inotify_init(), POLLIN };

	usleep(PAST_ANY_TICK_US);
	dprintf(map, "%lx %x waiting\n", (unsigned long)other_code, SIZE);
	inotify_add_watch(watch.fd, path, IN_ACCESS);
	do {
		dprintf(map, "\n");
		run(other_code, 1);
	} while (poll(&watch, 1, 20) == 0);
	usleep(PAST_ANY_TICK_US);
}

int main(int count, char **words)
{
	char *code = mmap((void *)0x20000000, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	char path[32];
	int map = -1;

	memcpy(code, (void *)touch, SIZE);
	memcpy(code + SIZE, (void *)touch, SIZE);
	__builtin___clear_cache(code, code + 2 * SIZE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	for (int i = 1; i < count; i++) {
		const char *word = words[i];

		if (strcmp(word, "new") == 0 || strcmp(word, "append") == 0) {
			map = open(path, O_WRONLY | O_CREAT | (*word == 'n' ? O_TRUNC : O_APPEND),
				   0644);
		} else if (strncmp(word, "name=", 5) == 0) {
			dprintf(map, "%lx %x %s\n", (unsigned long)code, SIZE, word + 5);
			usleep(PAST_ANY_TICK_US);
		} else if (strncmp(word, "run=", 4) == 0) {
			run(code, strtol(word + 4, NULL, 10));
		} else if (strcmp(word, "seen") == 0) {
			wait_until_seen(path, map, code + SIZE);
		} else if (strcmp(word, "stop") == 0) {
			dprintf(STDOUT_FILENO, "\n");
			getchar();
		} else if (strcmp(word, "fork") == 0) {
			if (fork())
				return wait(NULL) < 0;
			snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
			dprintf(creat("child", 0644), "%s", path);
		} else {
			execv("/proc/self/exe", words + i);
		}
	}
	return 0;
}
