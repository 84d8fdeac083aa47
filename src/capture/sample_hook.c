#include "capture/sample_hook.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "capture/bpf_call.h"
#include "capture/clock_probe.h"

static int load_stub(int slot)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_LD | BPF_DW,
		  .dst_reg = BPF_REG_2,
		  .src_reg = BPF_PSEUDO_MAP_FD,
		  .imm = slot },
		{},
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_3, .imm = 0 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = COUNT_OF(code);
	attr.license = (uintptr_t) "Dual MIT/GPL";
	strcpy(attr.prog_name, "perch_hook");
	return bpf(BPF_PROG_LOAD, &attr);
}

static void open_stub(struct sample_hook *hook)
{
	union bpf_attr array;

	memset(&array, 0, sizeof(array));
	array.map_type = BPF_MAP_TYPE_PROG_ARRAY;
	array.key_size = array.value_size = sizeof(uint32_t);
	array.max_entries = 1;
	hook->slot = bpf(BPF_MAP_CREATE, &array);
	hook->stub = hook->slot < 0 ? -1 : load_stub(hook->slot);
	hook->is_open = hook->stub >= 0;
	hook->os_code = hook->is_open ? 0 : errno;
	if (!hook->is_open)
		fd_release(&hook->slot);
}

void sample_hook_open(struct sample_hook *hook, const struct attr *attr)
{
	hook->has_clock = attr->use_clockid;
	hook->clock = attr->clockid;
	open_stub(hook);
	/* Before Linux 5.11, BPF's memory counts as locked, even for root. */
	if (hook->os_code == EPERM &&
	    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) == 0)
		open_stub(hook);
}

/* A tracepoint takes another type of program, and so refuses. Its samples then do without. */
void sample_hook_attach(const struct sample_hook *hook, const struct attr *attr, int counter)
{
	if (hook && hook->attached_ns && attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		ioctl(counter, PERF_EVENT_IOC_SET_BPF, hook->stub);
}

struct perch_error *sample_hook_set(const struct sample_hook *hook, int program)
{
	const uint32_t index = 0;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = hook->slot;
	attr.key = (uintptr_t)&index;
	attr.value = (uintptr_t)&program;
	return bpf(BPF_MAP_UPDATE_ELEM, &attr) < 0
		       ? error_os(errno, NULL, "cannot attach a BPF program to the samples")
		       : NULL;
}

/* Each try reads the samples' clock first, so a delay only makes it smaller. */
void sample_hook_clock_offset(const struct sample_hook *hook, uint64_t *offset_ns)
{
	const int tries = 4;

	for (int i = 0; i < tries; i++) {
		uint64_t sample_ns = hook->has_clock ? clock_ns(hook->clock) : 0, wall_ns;

		if (!hook->has_clock && !clock_probe(&sample_ns, &wall_ns))
			return;
		if (!hook->has_clock)
			sample_ns += clock_ns(CLOCK_REALTIME) - wall_ns;

		uint64_t offset = sample_ns - clock_ns(CLOCK_MONOTONIC);

		if (!i || (int64_t)(offset - *offset_ns) > 0)
			*offset_ns = offset;
	}
}

void sample_hook_release(struct sample_hook *hook)
{
	if (hook->is_open) {
		close(hook->stub);
		close(hook->slot);
	}
	hook->is_open = false;
}
