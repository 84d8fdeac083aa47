/* analysis/sample_keys.c: the keys that look at a sample's thread and at its own fields. */
#include <ctype.h>
#include <inttypes.h>

#include "analysis/keys.h"

enum {
	ID_WIDTH = 7,
	TIME_KEY = 7 /* its index in sample_keys */
};

static struct perch_error *identify_comm(UNUSED struct key_scope *scope,
					 const struct key_subject *subject,
					 struct key_identity *identity)
{
	identity->name = subject->task->comm;
	return NULL;
}

/* "worker-12" and "worker-3" are both "worker-<N>". */
static struct perch_error *identify_comm_family(struct key_scope *scope,
						const struct key_subject *subject,
						struct key_identity *identity)
{
	static const char any_number[] = "<N>";
	const char *comm = subject->task->comm;
	AUTO(memory_release) char *family = NEED(calloc(strlen(comm) + 1, sizeof(any_number)));
	char *end = family;

	for (; *comm; comm++) {
		if (!isdigit((uint8_t)*comm))
			*end++ = *comm;
		else if (!isdigit((uint8_t)comm[1]))
			end = stpcpy(end, any_number);
	}
	identity->name = NEED(string_pool_intern(&scope->names, family, SIZE_MAX));
	return NULL;
}

static struct perch_error *identify_thread(UNUSED struct key_scope *scope,
					   const struct key_subject *subject,
					   struct key_identity *identity)
{
	identity->number = (uint32_t)subject->task->tid;
	return NULL;
}

static struct perch_error *identify_process(UNUSED struct key_scope *scope,
					    const struct key_subject *subject,
					    struct key_identity *identity)
{
	identity->number = (uint32_t)subject->task->pid;
	return NULL;
}

/* Under the last name that it had. */
static const char *describe_thread(struct key_scope *scope,
				   UNUSED const struct key_subject *subject,
				   const struct key_identity *identity)
{
	int32_t tid = (int32_t)identity->number;
	const char *name = machine_last_name(scope->machine, tid);

	return name ? arena_printf(&scope->arena, "%*d:%s", ID_WIDTH, tid, name)
		    : arena_printf(&scope->arena, "%*d::%d", ID_WIDTH, tid, tid);
}

uint64_t sample_weight(const struct resolved_sample *sample, size_t which)
{
	uint64_t weight = sample->record->sample.weight;

	if (!(sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT))
		return which ? 0 : weight;
	return which ? (uint16_t)(weight >> (16 + 16 * which)) : (uint32_t)weight;
}

KEY_READER(read_parallelism, from->parallelism)
KEY_READER(read_cpu, sample->cpu)
KEY_READER(read_time, sample->time - sample->time % MAX(scope->options.time_quantum_ns, 1))
KEY_READER(read_address, sample->addr)
KEY_READER(read_physical_address, sample->phys_addr)
KEY_READER(read_cgroup, sample->cgroup)
KEY_READER(read_weight, sample_weight(from->sample, 0))
KEY_READER(read_instruction_latency, sample_weight(from->sample, 1))
KEY_READER(read_retire_latency, sample_weight(from->sample, 2))
KEY_READER(read_prediction, from->branch->mispredicted ? 'Y' : from->branch->predicted ? 'N' : 0)
KEY_READER(read_abort, from->branch->aborted ? 'A' : '.')
KEY_READER(read_in_transaction, from->branch->in_transaction ? 'T' : '.')
KEY_READER(read_cycles, from->branch->cycles)

static struct perch_error *identify_socket(struct key_scope *scope,
					   const struct key_subject *subject,
					   struct key_identity *identity)
{
	identity->number =
		features_socket_of_cpu(&scope->recording->features, (int32_t)subject->number);
	return NULL;
}

#define DESCRIBER(name, ...) \
	static const char *name(struct key_scope *scope, UNUSED const struct key_subject *subject, \
				const struct key_identity *identity) \
	{ \
		uint64_t number = identity->number; \
		return __VA_ARGS__; \
	}

static const char *time_text(struct key_scope *scope, uint64_t time)
{
	bool in_ns = scope->options.shows_nanoseconds;

	return arena_printf(&scope->arena, "%llu.%0*llu", time / NS_PER_SEC, in_ns ? 9 : 6,
			    time % NS_PER_SEC / (in_ns ? 1 : NS_PER_US));
}

DESCRIBER(describe_cpu, arena_printf(&scope->arena, "%.3d", (int32_t)number))
DESCRIBER(describe_time, time_text(scope, number))
DESCRIBER(describe_address, arena_printf(&scope->arena, "%#" PRIx64, number))
DESCRIBER(describe_letter, number ? arena_printf(&scope->arena, "%c", (char)number) : "N/A")
DESCRIBER(describe_cycles, number ? arena_printf(&scope->arena, "%" PRIu64, number) : "-")
DESCRIBER(describe_cgroup,
	  number ? machine_cgroup_path(scope->machine, number) ?: "unknown" : "N/A")

#define NUMBER(field, reader) KEY_OF_NUMBER, (field), (reader)
#define WEIGHT(reader) NUMBER(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, reader)
#define BRANCH(reader) NUMBER(PERF_SAMPLE_BRANCH_STACK, reader)

const struct key sample_keys[] = {
	{ "pid", "    Pid:Command", KEY_OF_THREAD, .identify = identify_thread,
	  .describe = describe_thread },
	{ "tgid", "   Tgid:Command", KEY_OF_THREAD, .identify = identify_process,
	  .describe = describe_thread },
	{ "comm", "Command", KEY_OF_COMM, .identify = identify_comm },
	{ "comm_nodigit", "CommandNoDigit", KEY_OF_COMM, .identify = identify_comm_family },
	{ "cpu", "CPU", NUMBER(PERF_SAMPLE_CPU, read_cpu), .describe = describe_cpu,
	  .aligns_right = true },
	{ "socket", "Socket", NUMBER(PERF_SAMPLE_CPU, read_cpu), identify_socket, describe_cpu,
	  .aligns_right = true },
	{ "parallelism", "Parallelism", NUMBER(0, read_parallelism), .aligns_right = true },
	[TIME_KEY] = { "time", "Time", NUMBER(PERF_SAMPLE_TIME, read_time),
		       .describe = describe_time, .least_width = 12, .is_ragged = true },
	{ "cgroup", "Cgroup", NUMBER(PERF_SAMPLE_CGROUP, read_cgroup), .describe = describe_cgroup,
	  .is_ragged = true },
	{ "addr", "Address", NUMBER(PERF_SAMPLE_ADDR, read_address), .describe = describe_address,
	  .least_width = 18 },
	{ "phys_daddr", "Data Physical Address",
	  NUMBER(PERF_SAMPLE_PHYS_ADDR, read_physical_address), .describe = describe_address },
	{ "weight", "Weight", WEIGHT(read_weight), .is_summed = true, .least_width = 12 },
	{ "local_weight", "Local Weight", WEIGHT(read_weight) },
	{ "ins_lat", "INSTR Latency", WEIGHT(read_instruction_latency), .is_summed = true },
	{ "local_ins_lat", "Local INSTR Latency", WEIGHT(read_instruction_latency) },
	{ "retire_lat", "Retire Latency", WEIGHT(read_retire_latency), .is_summed = true },
	{ "local_retire_lat", "Local Retire Latency", WEIGHT(read_retire_latency) },
	{ "mispredict", "Branch Mispredicted", BRANCH(read_prediction),
	  .describe = describe_letter },
	{ "abort", "Transaction abort", BRANCH(read_abort), .describe = describe_letter },
	{ "in_tx", "Branch in transaction", BRANCH(read_in_transaction),
	  .describe = describe_letter },
	{ "cycles", "Basic Block Cycles", BRANCH(read_cycles), .describe = describe_cycles },
	{},
};

const struct key *const key_of_time = &sample_keys[TIME_KEY];
