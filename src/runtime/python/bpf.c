#include "runtime/python/bpf.h"

#include <errno.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "capture/bpf_program.h"
#include "capture/proc.h"

#ifdef PERCH_BPF
extern const unsigned char python_object[];
extern const unsigned long python_object_size;
#else
static const unsigned char python_object[1];
static const unsigned long python_object_size;
#endif

/* How far apart a sample and its stack may be stamped, and how long the clocks stay that close. */
static const int64_t tolerance_ns = 100 * NS_PER_US, drift_time_ns = 100 * NS_PER_MS;

/* One thread's stacks, oldest first. */
struct sent_stacks {
	struct bytes all;
	size_t passed; /* bytes of those that are older than its last sample */
	uint64_t last_time;
};

struct python_bpf {
	const struct sample_hook *hook;
	struct bpf_program_run *program; /* NULL if it cannot run */
	struct perch_error *why_not;
	uint64_t last_serial;
	struct map codes_by_serial, sent_by_tid;
	uint64_t clock_offset;		   /* see sample_hook_clock_offset() */
	uint64_t offset_time, sample_time; /* of its last check; of the last sample */
};

static struct perch_error *take_message(void *context, struct span bytes)
{
	struct python_bpf *bpf = context;
	const struct python_message *head = (const void *)bytes.data;
	struct python_codes *codes = map_pointer(&bpf->codes_by_serial, head->serial);
	const struct python_stack *stack = (const void *)head;

	if (!codes)
		return NULL;
	if (head->is_code)
		return python_codes_add(codes, (const void *)head);

	struct map_entry *entry = NEED(map_entry(&bpf->sent_by_tid, stack->tid));
	struct sent_stacks *sent = entry->pointer =
		entry->pointer ?: NEED(calloc(1, sizeof(*sent)));

	sent->last_time = stack->time;
	bytes_put(&sent->all, stack, python_stack_size(stack->count));
	return bytes_check(&sent->all);
}

/* Zero for the first namespace, and for a process that has gone. */
static struct python_namespace namespace_of(int32_t pid)
{
	struct stat status;

	if (!proc_has_own_pid_namespace(pid, &status))
		return (struct python_namespace){};
	/* The kernel's own form of a device number. */
	return (struct python_namespace){ major(status.st_dev) << 20 | minor(status.st_dev),
					  status.st_ino };
}

static struct perch_error *load(struct python_bpf *bpf)
{
	struct python_namespace ours = namespace_of(getpid());
	const uint32_t first = 0;

	if (bpf->hook->os_code == EPERM || bpf->hook->os_code == EACCES)
		return error_new(NULL, "run as root, or with CAP_BPF and CAP_PERFMON");
	if (!bpf->hook->is_open)
		return error_new(NULL, "use a kernel that has BPF");
	TRY(bpf_program_load((struct span){ python_object, python_object_size }, take_message, bpf,
			     &bpf->program));
	TRY(bpf_program_put(bpf->program, "own_namespace", &first, &ours));
	return sample_hook_set(bpf->hook, bpf_program_fd(bpf->program));
}

struct perch_error *python_bpf_new(const struct sample_hook *hook, const struct notes *notes,
				   struct python_bpf **made)
{
	struct python_bpf *bpf = *made = NEED(calloc(1, sizeof(*bpf)));

	bpf->hook = hook;
	bpf->why_not = load(bpf);
	if (!bpf->why_not)
		return NULL;
	bpf_program_free(TAKE(bpf->program));
	note(notes, NOTE_DETAIL, "Python's frames are read without BPF: %s", bpf->why_not->message);
	return bpf->why_not == error_no_memory() ? bpf->why_not : NULL;
}

static void sent_free(struct sent_stacks *sent)
{
	if (sent)
		bytes_release(&sent->all);
	free(sent);
}

void python_bpf_free(struct python_bpf *bpf)
{
	if (!bpf)
		return;
	bpf_program_free(bpf->program);
	error_free(bpf->why_not);
	map_for_each_pointer(struct sent_stacks, sent, &bpf->sent_by_tid)
		sent_free(sent);
	map_release(&bpf->sent_by_tid);
	map_release(&bpf->codes_by_serial);
	free(bpf);
}

const char *python_bpf_why_not(const struct python_bpf *bpf)
{
	return bpf->why_not ? bpf->why_not->message : NULL;
}

struct perch_error *python_bpf_follow(struct python_bpf *bpf, int32_t pid,
				      struct python_target *target, struct python_codes *codes)
{
	target->serial = ++bpf->last_serial;
	if (!bpf->program)
		return NULL;
	target->pids = namespace_of(pid);
	NEED(map_entry(&bpf->codes_by_serial, target->serial))->pointer = codes;
	/* If the map is full, the process is read from outside. */
	return error_pass_over(bpf_program_put(bpf->program, "targets", &pid, target));
}

void python_bpf_unfollow(struct python_bpf *bpf, int32_t pid, const struct python_target *target)
{
	struct map_entry *entry = map_find(&bpf->codes_by_serial, target->serial);

	if (!entry)
		return;
	map_remove(&bpf->codes_by_serial, entry);
	bpf_program_remove(bpf->program, "targets", &pid);
}

struct perch_error *python_bpf_begin_round(struct python_bpf *bpf)
{
	if (!bpf || !bpf->program)
		return NULL;
	for (size_t i = bpf->sent_by_tid.entries.count; i--;) {
		struct map_entry *entry = &bpf->sent_by_tid.entries.items[i];
		struct sent_stacks *sent = entry->pointer;

		if (!sent || (int64_t)(bpf->sample_time - bpf->clock_offset - sent->last_time) >
				     drift_time_ns) {
			sent_free(sent);
			map_remove(&bpf->sent_by_tid, entry);
		} else if (sent->passed > sent->all.size / 2) {
			memmove(sent->all.data, sent->all.data + sent->passed,
				sent->all.size -= sent->passed);
			sent->passed = 0;
		}
	}
	return bpf_program_drain(bpf->program);
}

/*
 * A program can neither add to a sample nor read the clock that stamps it. So a sample's stack is
 * the nearest in time with its thread and ip, and each sure match corrects the offset of the
 * clocks.
 */
const struct python_stack *python_bpf_stack(struct python_bpf *bpf,
					    const struct python_target *target,
					    const struct sample *sample)
{
	struct sent_stacks *sent = map_pointer(&bpf->sent_by_tid, (uint32_t)sample->tid);
	const struct python_stack *nearest = NULL, *stack;
	int64_t error = 0;
	size_t matches = 0;

	if (!sent)
		return NULL;
	if (!bpf->offset_time || (int64_t)(sample->time - bpf->offset_time) > drift_time_ns) {
		sample_hook_clock_offset(bpf->hook, &bpf->clock_offset);
		bpf->offset_time = sample->time;
	}
	bpf->sample_time = sample->time;
	for (size_t at = sent->passed; at < sent->all.size; at += python_stack_size(stack->count)) {
		stack = (const void *)(sent->all.data + at);

		int64_t lead = (int64_t)(stack->time + bpf->clock_offset - sample->time);

		if (lead > tolerance_ns)
			break;
		if (lead < -tolerance_ns) {
			sent->passed = at + python_stack_size(stack->count);
		} else if (stack->ip == sample->ip && stack->head.serial == target->serial &&
			   (!matches++ || llabs(lead) < llabs(error))) {
			nearest = stack;
			error = lead;
		}
	}
	if (matches == 1) {
		bpf->clock_offset -= error / 8;
		bpf->offset_time = sample->time;
	}
	return nearest;
}
