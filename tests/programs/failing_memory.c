/*
 * A library to preload, which lists a program's allocations or makes one of them fail. Anonymous
 * mappings and new threads count as allocations.
 *
 * An allocation is known by its call stack and by how many came from there before it, which holds
 * from run to run however threads interleave. With MEMORY_FAIL="STACK TURN STAYS" that one fails,
 * and if STAYS is 1 so do all after it. The file MEMORY_LOG gets these lines:
 *
 *   stack STACK    each allocation, if none is to fail
 *   failed DEPTH   each that did, and then its callers
 *   live COUNT     the blocks that were never freed
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
void __libc_freeres(void);

enum {
	DEEPEST = 64,
	IN_PAGE = 0xfff /* the bits of an address that are the same in every run */
};

static int log_fd = -1;
static unsigned long long doomed_stack;
static atomic_long turns_left, live;
static bool stays;
static atomic_bool exhausted;
static __typeof__(pthread_create) *create_thread;

static void log_number(const char *label, long long number)
{
	char line[64];

	if (write(log_fd, line, snprintf(line, sizeof(line), "%s %lld\n", label, number)) < 0)
		abort();
}

static bool log_failure(void *const *frames, int depth)
{
	log_number("failed", depth);
	backtrace_symbols_fd(frames, depth, log_fd);
	return true;
}

/* A stack's number ends as @caller does, so that most allocations need not be unwound. */
static bool must_fail(uintptr_t caller)
{
	void *frames[DEEPEST];
	uint64_t stack = 0;

	if (exhausted)
		return log_failure(frames, backtrace(frames, DEEPEST));
	if (log_fd < 0 || (doomed_stack && (caller ^ doomed_stack) & IN_PAGE))
		return false;
	int depth = backtrace(frames, DEEPEST);

	for (int i = 0; i < depth; i++)
		stack = (stack ^ ((uintptr_t)frames[i] & IN_PAGE)) * 0x100000001b3;
	stack = (stack >> 1 & ~(uint64_t)IN_PAGE) | (caller & IN_PAGE);
	if (!doomed_stack)
		log_number("stack", (long long)stack);
	if (stack != doomed_stack || turns_left--)
		return false;
	exhausted = stays;
	return log_failure(frames, depth);
}

#define FAILS() (must_fail((uintptr_t)__builtin_return_address(0)) && (errno = ENOMEM))

static void *counted(void *block)
{
	live += block != NULL;
	return block;
}

void *malloc(size_t size)
{
	return FAILS() ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
	return FAILS() ? NULL : counted(__libc_calloc(count, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return FAILS() ? NULL : counted(__libc_memalign(alignment, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
	*block = FAILS() ? NULL : counted(__libc_memalign(alignment, size));
	return *block ? 0 : ENOMEM;
}

void free(void *block)
{
	live -= block != NULL;
	__libc_free(block);
}

void *realloc(void *block, size_t size)
{
	if (block && !size) {
		free(block);
		return NULL;
	}
	if (FAILS())
		return NULL;
	return block ? __libc_realloc(block, size) : counted(__libc_malloc(size));
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	if (flags & MAP_ANONYMOUS && FAILS())
		return MAP_FAILED;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *),
		   void *context)
{
	return FAILS() ? EAGAIN : create_thread(thread, attr, run, context);
}

__attribute__((constructor)) static void start(void)
{
	char *plan = getenv("MEMORY_FAIL"), *path = getenv("MEMORY_LOG");
	void *frame;

	if (plan) {
		doomed_stack = strtoull(plan, &plan, 10);
		turns_left = strtol(plan, &plan, 10);
		stays = strtol(plan, NULL, 10);
	}
	create_thread = dlsym(RTLD_NEXT, "pthread_create");
	backtrace(&frame, 1);	/* the first call allocates */
	unsetenv("LD_PRELOAD"); /* children are left in peace */
	if (path)
		log_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
}

__attribute__((destructor)) static void finish(void)
{
	__libc_freeres();
	log_number("live", live);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
