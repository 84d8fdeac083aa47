/* Steps a child through awkward code, and unwinds it at every instruction beside libdwfl. */
#include <alloca.h>
#include <elf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/machine.h"
#include "symbol/identity.h"
#include "unit.h"

#define KEEP __attribute__((noinline, no_sanitize("address", "thread", "undefined")))

enum {
	STEP_LIMIT = 20000,
	MOST_FRAMES = 64
};

static volatile long sink;

KEEP static int compare_numbers(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

KEEP static void sort_and_ask_the_time(void)
{
	int numbers[] = { 5, 3, 8, 1, 9, 2 };
	struct timespec now;

	qsort(numbers, COUNT_OF(numbers), sizeof(*numbers), compare_numbers);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	sink = numbers[0] + getpgrp();
}

/* gcc finds this frame through an expression. */
KEEP static void realign_and_grow(size_t size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *grown = alloca(size);

	grown[0] = aligned[0] = 1;
	sort_and_ask_the_time();
	sink += grown[0] + aligned[0];
}

KEEP static void on_signal(int number)
{
	realign_and_grow(number * 10UL);
	sink++;
}

KEEP static void be_stepped(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
		raise(SIGSTOP);
		realign_and_grow(sink + 100);
		raise(SIGUSR1);
	}
	_exit(0);
}

struct addresses {
	size_t count;
	uint64_t items[MOST_FRAMES];
};

static int take_oracle_frame(Dwfl_Frame *frame, void *context)
{
	struct addresses *found = context;
	Dwarf_Addr pc;
	bool is_exact;

	if (found->count == MOST_FRAMES || !dwfl_frame_pc(frame, &pc, &is_exact))
		return DWARF_CB_ABORT;
	found->items[found->count++] = pc - !is_exact;
	return DWARF_CB_OK;
}

struct subject {
	pid_t pid;
	int memory;
	Dwfl *oracle;
	struct recording recording;
	struct recorded_event *event;
	struct machine *machine;
};

static void feed_maps(struct subject *subject)
{
	AUTO(memory_release) char *text = NULL;

	assert_ok(file_read_text(&text, "/proc/%d/maps", subject->pid));
	for (char *rest = text, *line; (line = text_next_line(&rest));) {
		struct record record = { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
					 .event = subject->event };
		struct record_mmap *map = &record.mmap;
		char *field;

		map->pid = map->tid = subject->pid;
		map->start = strtoull(line, &field, 16);
		map->size = strtoull(field + 1, &field, 16) - map->start;
		map->file_offset = strtoull(field + 5, NULL, 16);
		map->path = strpbrk(field, "/[");
		if (field[3] == 'x' && map->path)
			assert_ok(machine_feed(subject->machine, batch_of(&record), NULL));
	}
}

static void attach(struct subject *subject)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
						  .find_debuginfo = dwfl_build_id_find_debuginfo };
	struct attr attr = { .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER };
	struct recorded_build_id vdso = { -1, PERF_RECORD_MISC_USER, identity_of_vdso(), "[vdso]" };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/mem", subject->pid);
	subject->memory = open(path, O_RDONLY);
	subject->oracle = dwfl_begin(&callbacks);
	assert_int_equal(dwfl_linux_proc_report(subject->oracle, subject->pid), 0);
	assert_int_equal(dwfl_report_end(subject->oracle, NULL, NULL), 0);
	assert_int_equal(dwfl_linux_proc_attach(subject->oracle, subject->pid, true), 0);
	assert_ok(features_add_build_id(&subject->recording.features, &vdso));
	assert_ok(recording_add_event(&subject->recording, &attr, NULL, &subject->event));
	assert_ok(machine_new(&(struct machine_options){}, &subject->recording, &subject->machine));
	feed_maps(subject);
}

static void detach(struct subject *subject)
{
	machine_free(subject->machine);
	recording_release(&subject->recording);
	dwfl_end(subject->oracle);
	close(subject->memory);
}

/* In the order that the kernel samples them. Gives the stack pointer. */
static uint64_t read_registers(pid_t pid, uint64_t values[static 33])
{
	struct user_regs_struct r;

	assert_int_equal(
		ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) }), 0);
#ifdef __x86_64__
	const uint64_t ordered[] = { r.rax, r.rbx, r.rcx, r.rdx,       r.rsi, r.rdi,
				     r.rbp, r.rsp, r.rip, [16] = r.r8, r.r9,  r.r10,
				     r.r11, r.r12, r.r13, r.r14,       r.r15 };

	memcpy(values, ordered, sizeof(ordered));
	return r.rsp;
#else
	memcpy(values, &r, MIN(sizeof(r), 33 * sizeof(*values)));
	return values[31];
#endif
}

/* Gives the chain less its first marker; a cut one has more markers at its end. */
static struct words unwind(struct subject *subject, size_t copy_size)
{
	static uint8_t copy[65528];
	uint64_t values[33] = {};
	ssize_t used =
		pread(subject->memory, copy, copy_size, read_registers(subject->pid, values));
	struct record record = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				 .event = subject->event };
	struct unwound unwound;

	record.sample = (struct sample){
		.pid = subject->pid,
		.tid = subject->pid,
		.user_registers = { PERF_SAMPLE_REGS_ABI_64, (1ULL << 33) - 1, { values, 33 } },
		.user_stack = { { copy, copy_size }, used },
	};
	assert_ok(machine_unwind(subject->machine, &record, &unwound));
	assert_int_equal(unwound.callchain.items[0], PERF_CONTEXT_USER);
	return (struct words){ unwound.callchain.items + 1, unwound.callchain.count - 1 };
}

static void compare_with_oracle(struct subject *subject, size_t *agreed, size_t *cut)
{
	struct addresses expected = {};
	bool oracle_reached_root = dwfl_getthread_frames(subject->oracle, subject->pid,
							 take_oracle_frame, &expected) == 0;
	struct words chain = unwind(subject, 65528);

	if (chain.items[chain.count - 1] >= PERF_CONTEXT_MAX) {
		++*cut;
		return;
	}
	/* Without call frame information, libdwfl guesses, and may pass over a frame. */
	if (!oracle_reached_root || expected.count < chain.count)
		return;
	assert_int_equal(chain.count, expected.count);
	assert_memory_equal(chain.items, expected.items, chain.count * sizeof(uint64_t));
	++*agreed;

	chain = unwind(subject, 64);
	assert_true(chain.items[chain.count - 1] >= PERF_CONTEXT_MAX);
}

TEST(every_instruction_unwinds_as_libdwfl_does)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
	print_message("only x86-64 and arm64 can be unwound\n");
	skip();
#endif
	struct subject subject = { .pid = fork() };
	size_t steps = 0, agreed = 0, cut = 0;
	int status;

	if (!subject.pid)
		be_stepped();
	waitpid(subject.pid, &status, 0);
	if (!WIFSTOPPED(status)) {
		print_message("ptrace is not allowed\n");
		skip();
	}
	attach(&subject);
	for (; WIFSTOPPED(status) && steps < STEP_LIMIT; steps++) {
		long passed_on = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;

		compare_with_oracle(&subject, &agreed, &cut);
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, subject.pid, NULL, passed_on), 0);
		waitpid(subject.pid, &status, 0);
	}
	if (WIFSTOPPED(status)) {
		kill(subject.pid, SIGKILL);
		waitpid(subject.pid, &status, 0);
	}
	detach(&subject);
	print_message("%zu steps: %zu as libdwfl has them, %zu cut\n", steps, agreed, cut);
	assert_true(steps > 500);
	assert_true(agreed > steps * 9 / 10);
	assert_true(cut <= steps / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_instruction_unwinds_as_libdwfl_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
