#include "view/rescue.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/macros.h"

static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
			     SIGUSR1, SIGSEGV, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGSYS };

/* A signal handler has no other way to it. */
static void (*_Atomic pending_repair)(void);

static void repair_once(void)
{
	void (*repair)(void) = atomic_exchange(&pending_repair, NULL);

	if (repair)
		repair();
}

static void repair_and_die(int number)
{
	repair_once();
	signal(number, SIG_DFL);
	raise(number);
}

static void prepare(void)
{
	static char spare_stack[64 << 10]; /* for when the real one has overflowed */
	stack_t old;

	if (sigaltstack(NULL, &old) == 0 && old.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) },
			    NULL);
	atexit(repair_once);
}

void rescue_set(void (*repair)(void))
{
	struct sigaction old, new = { .sa_handler = repair_and_die, .sa_flags = SA_ONSTACK };
	static bool is_prepared;

	pending_repair = repair;
	if (!is_prepared)
		prepare();
	is_prepared = true;
	sigemptyset(&new.sa_mask);
	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		sigaddset(&new.sa_mask, fatal[i]);
	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &new, NULL);
}

bool terminal_has_other_job(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground > 0 && foreground != getpgrp();
}
