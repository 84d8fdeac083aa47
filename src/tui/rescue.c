#include "tui/rescue.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/file.h"

static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
			     SIGUSR1, SIGSEGV, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGSYS };

/* A global, because a signal handler gets no argument. */
static void (*_Atomic pending_repair)(void);

static void repair_once(void)
{
	void (*repair)(void) = atomic_exchange(&pending_repair, NULL);

	if (repair)
		repair();
}

/* ncurses and capstone use some allocations unchecked. */
static void repair_and_die(int number)
{
	static const char excuse[] = "perch: crashed just after running out of memory\n";
	static atomic_flag is_dying = ATOMIC_FLAG_INIT;
	bool lacked_memory = (number == SIGSEGV || number == SIGABRT) && errno == ENOMEM;

	/* Threads can crash together. The first needs time for the repair. */
	if (atomic_flag_test_and_set(&is_dying))
		sleep(1);
	repair_once();
	if (lacked_memory && fd_write_all(STDERR_FILENO, excuse, strlen(excuse)))
		_exit(EXIT_FAILURE);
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

static void intercept(int number)
{
	struct sigaction old, new = { .sa_handler = repair_and_die, .sa_flags = SA_ONSTACK };

	sigemptyset(&new.sa_mask);
	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		sigaddset(&new.sa_mask, fatal[i]);
	if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		sigaction(number, &new, NULL);
}

void rescue_from_lack_of_memory(void)
{
	intercept(SIGSEGV);
	intercept(SIGABRT);
}

void rescue_set(void (*repair)(void))
{
	static bool is_prepared;

	pending_repair = repair;
	if (!is_prepared)
		prepare();
	is_prepared = true;
	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		intercept(fatal[i]);
}
