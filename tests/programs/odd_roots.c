/* Takes a page fault in entry > touch, on a stack that was begun as the argument says. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))

static _Alignas(16) void *stack[8192];
static void **const top = stack + 8000;
static char *volatile page;

KEEP static void touch(void)
{
	*page = 1;
}

KEEP static int entry(void *unused)
{
	touch();
	return page == unused;
}

KEEP static void finish(void)
{
	_exit(0);
}

KEEP static int compare(const void *a, const void *b)
{
	return entry(NULL) + (a < b);
}

int main(int argc, char **argv)
{
	const char *how = argv[argc - 1];
	pthread_t thread;

	page = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memset(stack, 1, sizeof(stack));
	if (strcmp(how, "main") == 0)
		entry(NULL);
	if (strcmp(how, "qsort") == 0)
		qsort(stack, 2, sizeof(*stack), compare);
	if (strcmp(how, "signal") == 0 && signal(SIGUSR1, (void *)entry) != SIG_ERR)
		raise(SIGUSR1);
	if (strcmp(how, "thread") == 0 && pthread_create(&thread, NULL, (void *)entry, NULL) == 0)
		pthread_join(thread, NULL);
	if (strcmp(how, "clone") == 0)
		waitpid(clone(entry, top, CLONE_VM | SIGCHLD, NULL), NULL, 0);
#ifdef __GLIBC__
	static ucontext_t here, fiber; /* the kernel stops copying a stack at an untouched page */

	char local[8192];

	memset(local, 1, sizeof(local));
	__asm__ volatile("" : : "r"(local) : "memory");
	if (strstr(how, "makecontext") && getcontext(&fiber) == 0) {
		fiber.uc_stack = strstr(how, "local")
					 ? (stack_t){ .ss_sp = local, .ss_size = sizeof(local) }
					 : (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		fiber.uc_link = &here;
		makecontext(&fiber, (void *)entry, 0);
		swapcontext(&here, &fiber);
	}
#endif
#ifdef __x86_64__
	/* As libraries of coroutines do: with a return address of their own, or by a trampoline. */
	extern char trampoline[];

	if (strcmp(how, "planted") == 0)
		__asm__ volatile("mov %0, %%rsp; push %1; jmp *%2"
				 :
				 : "r"(top), "r"(finish), "r"(entry)
				 : "memory");
	if (strcmp(how, "local_planted") == 0)
		__asm__ volatile("sub $256, %%rsp; and $-16, %%rsp; push %0; jmp *%1"
				 :
				 : "r"(finish), "r"(entry)
				 : "memory");
	if (strcmp(how, "trampoline") == 0)
		__asm__ volatile("mov %0, %%rsp; jmp *%1"
				 :
				 : "r"(top), "r"(trampoline), "b"(entry)
				 : "memory");
#endif
	return 0;
}

#ifdef __x86_64__
__asm__(".text\n.type trampoline, @function\n"
	"trampoline: call *%rbx; xor %edi, %edi; mov $60, %eax; syscall\n"
	".size trampoline, . - trampoline");
#endif
