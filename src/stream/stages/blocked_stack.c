/* stream/stages/blocked_stack.c: registers from /proc, and the stack by process_vm_readv(2). */
#include "stream/stages/blocked_stack.h"

#include <sys/uio.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"

enum {
	COPY_SIZE = 64 << 10
};

/* "running", or the system call and its arguments, and then the two registers. */
static enum blocked_state read_registers(struct blocked_stack *stack, int32_t pid, int32_t tid)
{
	AUTO(memory_release) char *line = NULL;
	AUTO(error_release)
	struct perch_error *refusal = file_read_text(&line, "/proc/%d/task/%d/syscall", pid, tid);
	uint64_t *wanted[] = { &stack->pc, &stack->sp };

	if (refusal)
		return BLOCKED_UNKNOWN;
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		char *space = strrchr(line, ' ');

		if (!space || !text_to_u64(space + 1, wanted[i]))
			return BLOCKED_NOT;
		*space = '\0';
	}
	return stack->pc ? BLOCKED_THERE : BLOCKED_UNKNOWN;
}

struct perch_error *blocked_stack_read(struct blocked_stack *stack, int32_t pid, int32_t tid,
				       enum blocked_state *state)
{
	*state = read_registers(stack, pid, tid);
	if (*state != BLOCKED_THERE)
		return NULL;
	stack->copy.size = 0;

	struct iovec here = { NEED(bytes_extend(&stack->copy, COPY_SIZE)), COPY_SIZE };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
	struct iovec there = { (void *)stack->sp, COPY_SIZE };
	ssize_t size = process_vm_readv(tid, &here, 1, &there, 1, 0);

	stack->copy.size = MAX(size, 0);
	return NULL;
}

bool blocked_stack_holds(const struct blocked_stack *stack, int32_t pid, int32_t tid)
{
	struct blocked_stack now;

	return read_registers(&now, pid, tid) == BLOCKED_THERE && now.pc == stack->pc &&
	       now.sp == stack->sp;
}

void blocked_stack_lend(struct blocked_stack *stack, struct sample *sample)
{
	const struct arch *host = arch_of_host();
	unsigned sp = arch_sampled_number(host, host->unwind.sp);
	unsigned pc = arch_sampled_number(host, host->unwind.pc);

	stack->sampled[sp > pc] = stack->sp;
	stack->sampled[sp < pc] = stack->pc;
	sample->ip = stack->pc;
	sample->user_registers =
		(struct registers){ .abi = PERF_SAMPLE_REGS_ABI_64,
				    .mask = 1ULL << sp | 1ULL << pc,
				    .values = { .items = stack->sampled, .count = 2 } };
	sample->user_stack =
		(struct user_stack){ { stack->copy.data, COPY_SIZE }, stack->copy.size };
}
