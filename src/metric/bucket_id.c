/* Finds a meter's bucket in each mode of aggregation. */
#include "metric/bucket_id.h"

#include <stdio.h>

const char *scope_name(enum bucket_scope scope)
{
	static const char *const names[SCOPE_COUNT] = {
		[SCOPE_CPU] = "cpu",	     [SCOPE_CORE] = "core",	[SCOPE_CACHE] = "cache",
		[SCOPE_CLUSTER] = "cluster", [SCOPE_DIE] = "die",	[SCOPE_SOCKET] = "socket",
		[SCOPE_NODE] = "node",	     [SCOPE_THREAD] = "thread",
	};

	return names[scope];
}

bool scope_joins_cpus(enum bucket_scope scope)
{
	return scope != SCOPE_GLOBAL && scope != SCOPE_CPU && scope != SCOPE_THREAD;
}

static int last_cache_level(const struct cpu_location *cpu)
{
	int level = CACHE_LEVEL_LIMIT - 1;

	while (level && cpu->caches[level] == TOPOLOGY_UNKNOWN)
		level--;
	return level;
}

struct bucket_id bucket_id_of_cpu(const struct cpu_location *cpu, int number, struct mode mode)
{
	int level = mode.cache_level ?: last_cache_level(cpu);

	switch (mode.scope) {
	case SCOPE_CORE: /* some machines number the cores of each cluster from 0 */
		return (struct bucket_id){ .scope = mode.scope,
					   .ids = { cpu->socket, cpu->die, cpu->core,
						    MAX(cpu->cluster, 0) } };
	case SCOPE_CACHE:
		return (struct bucket_id){ .scope = mode.scope,
					   .ids = { cpu->socket, cpu->die, level,
						    cpu->caches[level] } };
	case SCOPE_CLUSTER:
		return (struct bucket_id){ .scope = mode.scope,
					   .ids = { cpu->socket, cpu->die, cpu->cluster } };
	case SCOPE_DIE:
		return (struct bucket_id){ .scope = mode.scope, .ids = { cpu->socket, cpu->die } };
	case SCOPE_SOCKET:
		return (struct bucket_id){ .scope = mode.scope, .ids = { cpu->socket } };
	case SCOPE_NODE:
		return (struct bucket_id){ .scope = mode.scope, .ids = { cpu->node } };
	default:
		return (struct bucket_id){ .scope = mode.scope, .ids = { number } };
	}
}

static struct perch_error *bucket_id_of_thread(const struct readings *readings,
					       const struct meter *meter, struct bucket_id *id)
{
	if (meter->thread < 0)
		return error_new("count with -p, -t or '-a --per-thread'",
				 "%s counts whole CPUs, so it has no count for each thread",
				 readings->list->events.items[meter->event].name);
	const struct thread_map_entry *thread = &readings->threads.items[meter->thread];

	id->ids[0] = thread->tid;
	memcpy(id->thread, thread->comm, sizeof(id->thread));
	return NULL;
}

struct perch_error *bucket_id_of_meter(const struct readings *readings, const struct meter *meter,
				       struct mode mode, struct bucket_id *id)
{
	*id = (struct bucket_id){ .scope = mode.scope };
	if (mode.scope == SCOPE_GLOBAL)
		return NULL;
	if (mode.scope == SCOPE_THREAD)
		return bucket_id_of_thread(readings, meter, id);
	if (meter->cpu < 0)
		return error_new(
			"count with -a or -C", "%s follows threads, so it has no count for each %s",
			readings->list->events.items[meter->event].name, scope_name(mode.scope));
	*id = bucket_id_of_cpu(topology_find(&readings->topology, meter->cpu), meter->cpu, mode);
	for (size_t i = 0; i < COUNT_OF(id->ids); i++)
		if (id->ids[i] == TOPOLOGY_UNKNOWN)
			return error_new("-A gives each CPU's count",
					 "the machine's topology does not give the %s of CPU %d",
					 scope_name(mode.scope), meter->cpu);
	return NULL;
}

int bucket_id_compare(const struct bucket_id *a, const struct bucket_id *b)
{
	int order = COMPARE(a->scope, b->scope);

	for (size_t i = 0; !order && i < COUNT_OF(a->ids); i++)
		order = COMPARE(a->ids[i], b->ids[i]);
	return order;
}

const char *bucket_id_label(const struct bucket_id *id, char label[BUCKET_LABEL_SIZE])
{
	static const char *const formats[SCOPE_COUNT] = {
		[SCOPE_GLOBAL] = "",
		[SCOPE_CPU] = "CPU%d",
		[SCOPE_CORE] = "S%d-D%d-C%d",
		[SCOPE_CACHE] = "S%d-D%d-L%d-ID%d",
		[SCOPE_CLUSTER] = "S%d-D%d-CLS%d",
		[SCOPE_DIE] = "S%d-D%d",
		[SCOPE_SOCKET] = "S%d",
		[SCOPE_NODE] = "N%d",
	};
	const int *ids = id->ids;

	if (id->scope == SCOPE_THREAD)
		snprintf(label, BUCKET_LABEL_SIZE, "%s-%d", id->thread, ids[0]);
	else
		snprintf(label, BUCKET_LABEL_SIZE, formats[id->scope], ids[0], ids[1], ids[2],
			 ids[3]);
	return label;
}
