/* Two threads and a child that spin in a known call chain, make system calls and sleep. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	ROUNDS = 5,
	SPINS = 1500000
};

static volatile long total;

static inline __attribute__((always_inline)) void inlined_loop(void)
{
	for (long i = 0; i < SPINS; i++)
		total += i;
}

__attribute__((noinline)) static void leaf(void)
{
	inlined_loop();
	total += getppid();
}

__attribute__((noinline)) static void *rounds(void *name)
{
	prctl(PR_SET_NAME, name);
	for (int i = 0; i < ROUNDS; i++) {
		leaf();
		usleep(500);
	}
	return NULL;
}

/* Its argument, if any, names the second thread. */
int main(int argc, char **argv)
{
	pthread_t thread;

	if (fork() == 0)
		_exit(rounds("child") != NULL);
	wait(NULL);
	if (pthread_create(&thread, NULL, rounds, argc > 1 ? argv[1] : "second"))
		return 1;
	rounds("first");
	return pthread_join(thread, NULL);
}
