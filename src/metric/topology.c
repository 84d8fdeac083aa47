/* Reads the machine's topology from sysfs. */
#include "metric/topology.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

#define CPU_FOLDER "%s/devices/system/cpu/cpu%d"
#define NODE_FOLDER "%s/devices/system/node"

static const struct cpu_location unknown_location = {
	.socket = TOPOLOGY_UNKNOWN,
	.cluster = TOPOLOGY_UNKNOWN,
	.core = TOPOLOGY_UNKNOWN,
	.node = TOPOLOGY_UNKNOWN,
	.caches = { [0 ... CACHE_LEVEL_LIMIT - 1] = TOPOLOGY_UNKNOWN },
};

struct perch_error *topology_add(struct topology *topology, int cpu)
{
	if (cpu < 0 || cpu >= TOPOLOGY_MAX_CPUS)
		return error_new(NULL, "CPU %d is past the limit of %d", cpu, TOPOLOGY_MAX_CPUS);
	while (topology->cpus.count <= (size_t)cpu)
		TRY(vec_push(&topology->cpus, unknown_location));
	return NULL;
}

const struct cpu_location *topology_find(const struct topology *topology, int cpu)
{
	return (size_t)cpu < topology->cpus.count ? &topology->cpus.items[cpu] : &unknown_location;
}

struct perch_error *topology_set_node(struct topology *topology, int node, const char *cpus)
{
	AUTO(vec_release) id_list members = {};

	TRY(id_list_parse(&members, cpus));
	topology->mentions += members.count;
	vec_for_each(cpu, &members) {
		TRY(topology_add(topology, *cpu));
		topology->cpus.items[*cpu].node = node;
	}
	return NULL;
}

struct perch_error *topology_set_cache(struct topology *topology, int64_t level, const char *cpus)
{
	AUTO(vec_release) id_list members = {};

	if (level < 1 || level >= CACHE_LEVEL_LIMIT)
		return NULL;
	TRY(id_list_parse(&members, cpus));
	topology->mentions += members.count;
	vec_for_each(cpu, &members) {
		TRY(topology_add(topology, *cpu));
		topology->cpus.items[*cpu].caches[level] = members.items[0];
	}
	return NULL;
}

static int read_id(int cpu, const char *name, int otherwise)
{
	return file_read_number(otherwise, CPU_FOLDER "/topology/%s", sysfs_root(), cpu, name);
}

static struct perch_error *read_caches(struct topology *topology, int cpu)
{
	for (int index = 0;; index++) {
		int64_t level = file_read_number(0, CPU_FOLDER "/cache/index%d/level", sysfs_root(),
						 cpu, index);
		AUTO(memory_release) char *cpus = NULL;

		if (!level)
			return NULL;
		int first = level > 0 && level < CACHE_LEVEL_LIMIT
				    ? topology_find(topology, cpu)->caches[level]
				    : TOPOLOGY_UNKNOWN;

		if (first != TOPOLOGY_UNKNOWN && first < cpu)
			continue; /* that CPU has listed all who share it */
		TRY(file_read_text(&cpus, CPU_FOLDER "/cache/index%d/shared_cpu_list", sysfs_root(),
				   cpu, index));
		TRY(topology_set_cache(topology, level, cpus));
	}
}

static struct perch_error *read_nodes(struct topology *topology)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), NODE_FOLDER, sysfs_root());
	AUTO(dir_release) DIR *folder = opendir(path);
	if (!folder && errno != ENOENT)
		return error_os(errno, NULL, "cannot list '%s'", path);
	if (!folder) { /* a kernel without NUMA */
		vec_for_each(location, &topology->cpus)
			location->node = 0;
		return NULL;
	}
	for (struct dirent *entry; (entry = readdir(folder));) {
		const char *number = text_after(entry->d_name, "node");
		AUTO(memory_release) char *cpus = NULL;
		uint64_t node;

		if (!number || !text_to_u64(number, &node))
			continue;
		TRY(file_read_text(&cpus, "%s/%s/cpulist", path, entry->d_name));
		TRY(topology_set_node(topology, node, cpus));
	}
	return NULL;
}

struct perch_error *topology_read(struct topology *topology, enum bucket_scope scope)
{
	AUTO(vec_release) id_list online = {};

	if (scope == SCOPE_GLOBAL || scope == SCOPE_CPU || scope == SCOPE_THREAD)
		return NULL;
	TRY(id_list_add_cpus(&online, "online"));
	vec_for_each(cpu, &online) {
		TRY(topology_add(topology, *cpu));
		struct cpu_location *location = &topology->cpus.items[*cpu];

		location->socket = read_id(*cpu, "physical_package_id", TOPOLOGY_UNKNOWN);
		int die = read_id(*cpu, "die_id", 0);
		location->die = MAX(die, 0);
		if (scope == SCOPE_CORE)
			location->core = read_id(*cpu, "core_id", TOPOLOGY_UNKNOWN);
		if (scope == SCOPE_CORE || scope == SCOPE_CLUSTER)
			location->cluster = read_id(*cpu, "cluster_id", TOPOLOGY_UNKNOWN);
		if (scope == SCOPE_CACHE)
			TRY(read_caches(topology, *cpu));
	}
	return scope == SCOPE_NODE ? read_nodes(topology) : NULL;
}

void topology_release(struct topology *topology)
{
	vec_release(&topology->cpus);
}
