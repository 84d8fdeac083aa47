/* runtime/python/walk.bpf.c: at each sample, sends perch the Python frames of the sampled thread.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "runtime/python/walk.h"

#define UNUSED __attribute__((unused))
#define MAP(name, kind, entries, key_type, value_type) \
	struct { \
		__uint(type, BPF_MAP_TYPE_##kind); \
		__uint(max_entries, entries); \
		__uint(key_size, sizeof(key_type)); \
		__uint(value_size, sizeof(value_type)); \
	} name SEC(".maps")

MAP(globals, ARRAY, 1, uint32_t, struct python_globals);
MAP(targets, HASH, 2048, uint32_t, struct python_target); /* by pid */
MAP(threads, LRU_HASH, 2048, uint32_t, uint64_t);	  /* by tid, its last state */
MAP(sent_codes, LRU_HASH, 16384, uint64_t, uint8_t);
MAP(walks, PERCPU_ARRAY, 1, uint32_t, struct python_walk);
MAP(texts, PERCPU_ARRAY, 1, uint32_t, struct python_code_text);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

PYTHON_STEP void *only_entry(void *map)
{
	uint32_t first = 0;

	return bpf_map_lookup_elem(map, &first);
}

PYTHON_STEP bool python_read(struct python_walk *walk UNUSED, uint64_t address, void *to,
			     uint32_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the sampled process */
	return !bpf_probe_read_user(to, size, (const void *)address);
}

PYTHON_STEP bool python_knows_code(struct python_walk *walk UNUSED, uint64_t id)
{
	return bpf_map_lookup_elem(&sent_codes, &id);
}

/* The verifier checks a global function once, and not again for each turn of a loop. */
__noinline int send_code(void);
__noinline int take_step(void);
__noinline int take_steps(void);

int send_code(void)
{
	struct python_walk *walk = only_entry(&walks);
	struct python_code_text *text = only_entry(&texts);

	if (!walk || !text)
		return false;

	uint64_t size = PYTHON_AT_MOST(python_copy_code(walk, text), sizeof(*text));

	if (!size || bpf_ringbuf_output(&messages, text, size, BPF_RB_NO_WAKEUP))
		return false;
	bpf_map_update_elem(&sent_codes, &text->id, &text->name_width, BPF_ANY);
	return true;
}

PYTHON_STEP bool python_learn_code(struct python_walk *walk UNUSED)
{
	return send_code();
}

int take_step(void)
{
	struct python_walk *walk = only_entry(&walks);

	return walk && python_step(walk);
}

int take_steps(void)
{
	for (int i = 0; i < PYTHON_STEPS_IN_A_ROW; i++)
		if (!take_step())
			return false;
	return true;
}

/* Zeros unless the thread is in that very namespace. */
PYTHON_STEP struct bpf_pidns_info ids_in(const struct python_namespace *pids)
{
	struct bpf_pidns_info ids = {};

	if (pids->inode) {
		bpf_get_ns_current_pid_tgid(pids->device, pids->inode, &ids, sizeof(ids));
		return ids;
	}

	uint64_t both = bpf_get_current_pid_tgid();

	return (struct bpf_pidns_info){ .pid = both, .tgid = both >> 32 };
}

SEC("perf_event") int perch_python(const uint64_t *registers);

int perch_python(const uint64_t *registers)
{
	struct python_globals *ours = only_entry(&globals);
	struct python_walk *walk = only_entry(&walks);

	if (!ours || !walk)
		return 1;

	struct bpf_pidns_info ids = ids_in(&ours->pids);
	const struct python_target *target = bpf_map_lookup_elem(&targets, &ids.tgid);

	if (!target)
		return 1;

	const uint64_t *known = bpf_map_lookup_elem(&threads, &ids.pid);
	uint64_t last_thread = known ? *known : 0;

	walk->stack.time = bpf_ktime_get_ns();
	walk->stack.head = (struct python_message){ .serial = target->serial };
	walk->stack.ip = registers[IP_REGISTER];
	walk->stack.lost = ours->lost;
	walk->stack.tid = ids.pid;
	walk->target = *target;
	walk->tid = ids_in(&target->pids).pid;
	if (!walk->tid)
		return 1;
	python_begin(walk, last_thread);
	for (int i = 0; i < PYTHON_MOST_STEPS / PYTHON_STEPS_IN_A_ROW; i++)
		if (!take_steps())
			break;
	if (walk->thread != last_thread)
		bpf_map_update_elem(&threads, &ids.pid, &walk->thread, BPF_ANY);
	if (bpf_ringbuf_output(
		    &messages, &walk->stack,
		    python_stack_size(PYTHON_AT_MOST(walk->stack.count, PYTHON_MOST_FRAMES)),
		    BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&ours->lost, 1);
	return 1;
}

/* The kernel lets only such programs read a process's memory. */
const char licence[] SEC("license") = "Dual MIT/GPL";
