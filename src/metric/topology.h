/* metric/topology.h: where each CPU is in the machine. */
#pragma once

#include "base/id_list.h"

/* What counts can be summed by. The numbers are stored in files: do not reorder them. */
enum bucket_scope {
	SCOPE_GLOBAL,
	SCOPE_CPU,
	SCOPE_CORE,
	SCOPE_CACHE,
	SCOPE_CLUSTER,
	SCOPE_DIE,
	SCOPE_SOCKET,
	SCOPE_NODE,
	SCOPE_THREAD,
	SCOPE_COUNT
};

enum {
	TOPOLOGY_UNKNOWN = INT32_MIN, /* the kernel itself gives -1 for some ids */
	TOPOLOGY_MAX_CPUS = 1 << 16,
	CACHE_LEVEL_LIMIT = 8,
};

/* Stored in files as it is laid out here: do not reorder the fields. */
struct cpu_location {
	int socket, die, cluster, core, node;
	int caches[CACHE_LEVEL_LIMIT]; /* by level: the first CPU of those that share it */
};

/* A zeroed one knows nothing. */
struct topology {
	VEC(struct cpu_location) cpus; /* by number */
	/* CPUs listed by nodes and caches so far, to bound the work. */
	size_t mentions;
};

/* Adds the CPU, with everything unknown, unless it is there. */
MUST_USE struct perch_error *topology_add(struct topology *topology, int cpu);
/* Never NULL. */
const struct cpu_location *topology_find(const struct topology *topology, int cpu);
/* Reads from sysfs what @scope needs to know of the online CPUs. */
MUST_USE struct perch_error *topology_read(struct topology *topology, enum bucket_scope scope);
/* Record that the CPUs in the list @cpus, such as "0-3", are on a node or share a cache. */
MUST_USE struct perch_error *topology_set_node(struct topology *topology, int node,
					       const char *cpus);
MUST_USE struct perch_error *topology_set_cache(struct topology *topology, int64_t level,
						const char *cpus);
void topology_release(struct topology *topology);
