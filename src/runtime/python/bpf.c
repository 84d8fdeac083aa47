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

/* How far apart a sample and its stack are stamped, as a rule and at most. */
static const int64_t usual_lead_ns = 100 * NS_PER_US, longest_lead_ns = 50 * NS_PER_MS;
static const int64_t drift_time_ns = 100 * NS_PER_MS; /* for which the clocks stay that close */

/* One thread's stacks, oldest first. */
struct sent_stacks {
	struct bytes all;
	size_t passed; /* bytes of those that are older than its last sample */
	uint64_t last_time;
	uint64_t lost;			   /* as the last stack gave it */
	uint64_t claimed_time, claimed_by; /* the times of the last stack and sample that matched */
};

struct python_bpf {
	struct sample_hook *hook;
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

	size_t size = python_stack_size(stack->count);
	struct python_stack *copy = memcpy(NEED(bytes_extend(&sent->all, size)), stack, size);

	copy->lost -= sent->lost; /* from here on, it counts from the thread's stack before it */
	sent->lost = stack->lost;
	sent->last_time = stack->time;
	return NULL;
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
	struct python_globals globals = { .pids = namespace_of(getpid()) };
	const uint32_t first = 0;

	if (bpf->hook->os_code == EPERM || bpf->hook->os_code == EACCES)
		return error_new(NULL, "run as root, or with CAP_BPF and CAP_PERFMON");
	if (!bpf->hook->is_open)
		return error_new(NULL, "use a kernel that has BPF");
	TRY(bpf_program_load((struct span){ python_object, python_object_size }, take_message, bpf,
			     &bpf->program));
	TRY(bpf_program_put(bpf->program, "globals", &first, &globals));
	return sample_hook_set(bpf->hook, bpf_program_fd(bpf->program));
}

struct perch_error *python_bpf_new(struct sample_hook *hook, const struct notes *notes,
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
	/* Most machines have some Python that sleeps, so on whole CPUs it takes a sample. */
	if (!bpf->hook->is_cpu_wide)
		bpf->hook->is_wanted = true;
	target->pids = namespace_of(pid);
	NEED(map_entry(&bpf->codes_by_serial, target->serial))->pointer = codes;
	/* If the map is full, the process is read from outside. */
	TRY(error_pass_over(bpf_program_put(bpf->program, "targets", &pid, target)));
	target->followed_since = clock_ns(CLOCK_MONOTONIC);
	return NULL;
}

void python_bpf_unfollow(struct python_bpf *bpf, int32_t pid, const struct python_target *target)
{
	struct map_entry *entry = map_find(&bpf->codes_by_serial, target->serial);

	if (!entry)
		return;
	map_remove(&bpf->codes_by_serial, entry);
	bpf_program_remove(bpf->program, "targets", &pid);
}

struct perch_error *python_bpf_drain(struct python_bpf *bpf)
{
	return bpf->program ? bpf_program_drain(bpf->program) : NULL;
}

struct perch_error *python_bpf_begin_round(struct python_bpf *bpf)
{
	if (!bpf)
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
	return python_bpf_drain(bpf);
}

/* How much later than @sample the stack is stamped. */
static int64_t lead_of(const struct python_bpf *bpf, const struct python_stack *stack,
		       const struct sample *sample)
{
	return (int64_t)(stack->time + bpf->clock_offset - sample->time);
}

/* An interrupt may have come between the two stamps, but then no other sample can have. */
static bool may_belong(const struct python_bpf *bpf, const struct python_target *target,
		       const struct sent_stacks *sent, const struct python_stack *stack,
		       const struct sample *sample)
{
	bool is_unclaimed = stack->time != sent->claimed_time || sample->time == sent->claimed_by;

	return stack->ip == sample->ip && stack->head.serial == target->serial &&
	       (llabs(lead_of(bpf, stack, sample)) <= usual_lead_ns ||
		(is_unclaimed && !stack->lost &&
		 sample->time - bpf->clock_offset >
			 MAX(target->followed_since, bpf->hook->attached_ns)));
}

/*
 * A program can neither add to a sample nor read the clock that stamps it. So a sample's stack is
 * the nearest in time with its thread and ip, and each sure match corrects the clocks' offset.
 */
const struct python_stack *python_bpf_stack(struct python_bpf *bpf,
					    const struct python_target *target,
					    const struct sample *sample)
{
	struct sent_stacks *sent = map_pointer(&bpf->sent_by_tid, (uint32_t)sample->tid);
	const struct python_stack *nearest = NULL, *stack;
	int64_t error = longest_lead_ns;
	size_t close_count = 0;

	bpf->hook->is_wanted = bpf->program;
	if (!sent)
		return NULL;
	if (!bpf->offset_time || (int64_t)(sample->time - bpf->offset_time) > drift_time_ns) {
		sample_hook_clock_offset(bpf->hook, &bpf->clock_offset);
		bpf->offset_time = sample->time;
	}
	bpf->sample_time = sample->time;
	for (size_t at = sent->passed; at < sent->all.size; at += python_stack_size(stack->count)) {
		stack = (const void *)(sent->all.data + at);

		int64_t lead = lead_of(bpf, stack, sample);

		if (lead > MAX(llabs(error), usual_lead_ns))
			break;
		if (lead < -longest_lead_ns)
			sent->passed = at;
		if (!may_belong(bpf, target, sent, stack, sample))
			continue;
		close_count += llabs(lead) <= usual_lead_ns;
		if (llabs(lead) < llabs(error)) {
			nearest = stack;
			error = lead;
			sent->passed = at;
		}
	}
	if (close_count == 1) {
		bpf->clock_offset -= error / 8;
		bpf->offset_time = sample->time;
	}
	sent->claimed_time = nearest ? nearest->time : sent->claimed_time;
	sent->claimed_by = nearest ? sample->time : sent->claimed_by;
	return nearest;
}
