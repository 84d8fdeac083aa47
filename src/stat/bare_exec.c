/* Gives up all memory but the stack, has the kernel forget the peak so far, and only then execs. */
#include "stat/bare_exec.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/workload.h"

enum {
	MOST_RANGES = 1024
};

static const char peak_control[] = "/proc/self/clear_refs";

/* What take_last_steps() needs. It, and all that it points to, must be on the stack. */
struct last_steps {
	long (*libc_syscall)(long number, ...);
	struct own_range {
		unsigned long start, end;
	} ranges[MOST_RANGES];
	size_t range_count;
	int peak_fd;
	char forget_peak;
	char path[PATH_MAX], shell[sizeof("/bin/sh")];
	char **argv, **environment; /* there is room for one more word before argv */
};

bool program_find(const char *name, char path[PATH_MAX])
{
	const char *folder = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && access(path, X_OK) == 0;
	do {
		int length = (int)strcspn(folder, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
		if (access(path, X_OK) == 0)
			return true;
		folder += length;
	} while (*folder++);
	return false;
}

bool bare_exec_works(void)
{
	return access(peak_control, W_OK) == 0;
}

/* Goes round syscall() where it can: a preloaded library may wrap that, and would need its data. */
static inline __attribute__((always_inline, no_sanitize("address", "thread", "undefined"),
			     no_profile_instrument_function)) void
call_kernel(const struct last_steps *steps UNUSED, long number, long a, long b, long c)
{
#if defined(__x86_64__)
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
			 x2 __asm__("x2") = c;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
#else
	steps->libc_syscall(number, a, b, c);
#endif
}
#define CALL_KERNEL(number, a, b, c) call_kernel(steps, number, (long)(a), (long)(b), (long)(c))

/* The heap and the libraries' data are gone after the first call, so it calls only the kernel. */
__attribute__((no_sanitize("address", "thread", "undefined"), no_profile_instrument_function,
	       noinline)) static _Noreturn void
take_last_steps(const struct last_steps *steps)
{
	for (size_t i = 0; i < steps->range_count; i++)
		CALL_KERNEL(SYS_madvise, steps->ranges[i].start,
			    steps->ranges[i].end - steps->ranges[i].start, MADV_DONTNEED);
	CALL_KERNEL(SYS_write, steps->peak_fd, &steps->forget_peak, 1);
	CALL_KERNEL(SYS_execve, steps->path, steps->argv, steps->environment);
	steps->argv[-1] = (char *)steps->shell; /* a script with no #! line */
	steps->argv[0] = (char *)steps->path;
	CALL_KERNEL(SYS_execve, steps->shell, steps->argv - 1, steps->environment);
	for (;;)
		CALL_KERNEL(SYS_exit_group, STATUS_NOT_RUN, 0, 0);
}

static bool list_ranges(struct last_steps *steps)
{
	AUTO(memory_release) char *maps = NULL;
	AUTO(error_release) struct perch_error *error = file_read_text(&maps, "/proc/self/maps");
	char *rest = maps, *line;

	while (!error && steps->range_count < MOST_RANGES && (line = text_next_line(&rest))) {
		struct own_range range = { .start = strtoul(line, &line, 16) };

		range.end = strtoul(line + 1, NULL, 16);
		if ((uintptr_t)steps < range.start || (uintptr_t)steps >= range.end)
			steps->ranges[steps->range_count++] = range;
	}
	return !error;
}

static size_t copy_size(char *const *words)
{
	size_t size = 2 * sizeof(*words);

	for (; *words; words++)
		size += sizeof(*words) + strlen(*words) + 1;
	return size;
}

static char **copy_words(void *room, char *const *words)
{
	char **copy = (char **)room + 1;
	size_t count = 0;

	while (words[count])
		count++;
	char *text = (char *)(copy + count + 1);

	for (size_t i = 0; i < count; i++) {
		copy[i] = text;
		text = stpcpy(text, words[i]) + 1;
	}
	copy[count] = NULL;
	return copy;
}

/* A sanitizer would keep these variables somewhere other than the stack. */
__attribute__((no_sanitize("address"))) int bare_exec(const char *program, char *const *argv)
{
	struct last_steps steps = { .libc_syscall = syscall,
				    .forget_peak = '5',
				    .shell = "/bin/sh" };

	if (!program_find(program, steps.path)) {
		errno = ENOENT;
		return -1;
	}
	steps.peak_fd = open(peak_control, O_WRONLY | O_CLOEXEC);
	if (steps.peak_fd < 0 || !list_ranges(&steps))
		return -1;
	steps.argv = copy_words(alloca(copy_size(argv)), argv);
	steps.environment = copy_words(alloca(copy_size(environ)), environ);
	__asm__ volatile(""
			 :
			 : "r"(&steps)
			 : "memory"); /* or the compiler may call through the GOT */
	take_last_steps(&steps);
}
