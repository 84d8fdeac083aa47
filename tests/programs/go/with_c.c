// go:build cgo

#include <signal.h>

void calledBack(void);

static volatile char *signal_page;

static __attribute__((noinline)) void c_inner(volatile char *page)
{
	*page = 1;
}

void c_outer(char *page)
{
	c_inner(page);
	calledBack();
}

static void c_handler(int signal)
{
	*signal_page = signal;
}

void catch_signal(char *page)
{
	signal_page = page;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = c_handler, .sa_flags = SA_ONSTACK },
		  0);
}
