/*
 * Spins at the bottom of a recursion: main > descend (DEPTH + 1 times) > bottom > [turn, inlined].
 * usage: deep DEPTH MILLISECONDS [thread|signal|altstack|clock]. Each level takes -DFRAME bytes.
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef FRAME
#define FRAME 16
#endif

static volatile long sink;
static int depth, milliseconds, turns = 200000;

static inline __attribute__((always_inline)) void turn(void)
{
	for (int i = 0; i < turns; i++)
		sink += i;
}

__attribute__((noinline)) void bottom(void)
{
	struct timespec now;

	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
		turn();
		for (int i = 0; !turns && i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

__attribute__((noinline)) void descend(int levels)
{
	volatile char frame[FRAME], *grown = levels == 1 ? alloca(sink % 64 + 1) : frame;

	frame[0] = grown[0] = 1;
	if (levels)
		descend(levels - 1);
	else
		bottom();
	sink += frame[0] + grown[0];
}

__attribute__((noinline)) void on_signal(int number)
{
	descend(depth);
	sink += number;
}

__attribute__((noinline)) void *in_thread(void *unused)
{
	descend(depth);
	return unused;
}

int main(int argc, char **argv)
{
	static char other_stack[1 << 16];
	const char *how = argc > 3 ? argv[3] : "";
	struct sigaction action = { .sa_handler = on_signal };
	pthread_t thread;

	depth = atoi(argv[1]);
	milliseconds = atoi(argv[2]);
	if (strcmp(how, "clock") == 0)
		turns = 0;
	if (strcmp(how, "altstack") == 0) {
		sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) },
			    NULL);
		action.sa_flags = SA_ONSTACK;
	}
	sigaction(SIGUSR1, &action, NULL);
	if (strcmp(how, "signal") == 0 || action.sa_flags)
		raise(SIGUSR1);
	else if (strcmp(how, "thread") != 0)
		descend(depth);
	else if (pthread_create(&thread, NULL, in_thread, NULL) == 0)
		pthread_join(thread, NULL);
	return sink == 42;
}
