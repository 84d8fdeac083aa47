/* Reads the topology from sysfs: once for each socket, die and core, not for each CPU. */
#include "data/host_topology.h"

#include "base/file.h"
#include "base/id_list.h"

#define TOPOLOGY_FILE "%s/devices/system/cpu/cpu%d/topology/%s"
#define NODE_FOLDER "%s/devices/system/node"

/* The sockets, the dies or the cores. */
struct topology_level {
	const char *list_file, *id_file;
	struct bytes lists; /* a count, then the CPUs of each, as strings */
	struct cpu_position *of_cpu;
	size_t cpu_count;
};

struct cpu_position {
	bool is_known;
	int32_t id;
};

static void level_release(struct topology_level *level)
{
	bytes_release(&level->lists);
	free(level->of_cpu);
}

static struct perch_error *level_add(struct topology_level *level, int cpu)
{
	AUTO(memory_release) char *list = NULL;
	AUTO(vec_release) id_list siblings = {};

	TRY(error_pass_over(
		file_read_text(&list, TOPOLOGY_FILE, sysfs_root(), cpu, level->list_file)));
	if (!list)
		return NULL;
	int32_t id = file_read_number(-1, TOPOLOGY_FILE, sysfs_root(), cpu, level->id_file);

	TRY(error_pass_over(id_list_parse(&siblings, list)));
	vec_for_each(sibling, &siblings)
		if ((size_t)*sibling < level->cpu_count)
			level->of_cpu[*sibling] =
				(struct cpu_position){ .is_known = true, .id = id };
	feature_string_emit(feature_list_add(&level->lists), list);
	return bytes_check(&level->lists);
}

static struct perch_error *level_read(struct topology_level *level, const id_list *online,
				      size_t cpu_count)
{
	level->of_cpu = NEED(calloc(cpu_count, sizeof(*level->of_cpu)));
	level->cpu_count = cpu_count;
	vec_for_each(cpu, online)
		if (!level->of_cpu[*cpu].is_known)
			TRY(level_add(level, *cpu));
	return NULL;
}

static void put_id(struct bytes *out, const struct topology_level *level, size_t cpu)
{
	struct cpu_position position = level->of_cpu[cpu];

	bytes_put_u32(out, position.is_known ? position.id : -1);
}

static struct perch_error *describe_cpus(struct features *features, const id_list *online,
					 size_t cpu_count)
{
	AUTO(level_release)
	struct topology_level sockets = { .list_file = "core_siblings_list",
					  .id_file = "physical_package_id" };
	AUTO(level_release)
	struct topology_level cores = { .list_file = "thread_siblings_list", .id_file = "core_id" };
	AUTO(level_release)
	struct topology_level dies = { .list_file = "die_cpus_list", .id_file = "die_id" };
	struct bytes section = {};

	TRY(level_read(&sockets, online, cpu_count));
	TRY(level_read(&cores, online, cpu_count));
	TRY(level_read(&dies, online, cpu_count));
	if (!sockets.lists.size || !cores.lists.size)
		return NULL;
	bytes_put(&section, sockets.lists.data, sockets.lists.size);
	bytes_put(&section, cores.lists.data, cores.lists.size);
	for (size_t cpu = 0; cpu < cpu_count; cpu++) {
		put_id(&section, &cores, cpu);
		put_id(&section, &sockets, cpu);
	}
	if (dies.lists.size) {
		bytes_put(&section, dies.lists.data, dies.lists.size);
		for (size_t cpu = 0; cpu < cpu_count; cpu++)
			put_id(&section, &dies, cpu);
	}
	return features_take(features, FEATURE_CPU_TOPOLOGY, &section);
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static struct perch_error *describe_nodes(struct features *features)
{
	AUTO(memory_release) char *online = NULL;
	AUTO(vec_release) id_list nodes = {};
	AUTO(bytes_release) struct bytes section = {};

	TRY(error_pass_over(file_read_text(&online, NODE_FOLDER "/online", sysfs_root())));
	TRY(error_pass_over(id_list_parse(&nodes, online ?: "")));
	if (!nodes.count)
		return NULL;
	bytes_put_u32(&section, nodes.count);
	vec_for_each(node, &nodes) {
		AUTO(memory_release) char *memory = NULL;
		AUTO(memory_release) char *cpus = NULL;

		TRY(error_pass_over(file_read_text(&memory, NODE_FOLDER "/node%d/meminfo",
						   sysfs_root(), *node)));
		TRY(error_pass_over(
			file_read_text(&cpus, NODE_FOLDER "/node%d/cpulist", sysfs_root(), *node)));
		bytes_put_u32(&section, *node);
		bytes_put_u64(&section, number_after(memory, "MemTotal:"));
		bytes_put_u64(&section, number_after(memory, "MemFree:"));
		feature_string_emit(&section, cpus ?: "");
	}
	return features_take(features, FEATURE_NUMA_TOPOLOGY, &section);
}

struct perch_error *host_topology_describe(struct features *features)
{
	AUTO(vec_release) id_list online = {};
	AUTO(vec_release) id_list present = {};
	struct bytes section = {};

	TRY(error_pass_over(id_list_add_cpus(&online, "online")));
	TRY(error_pass_over(id_list_add_cpus(&present, "present")));
	if (online.count)
		TRY(id_list_add(&present, online.items[online.count - 1]));
	size_t cpu_count = present.count ? present.items[present.count - 1] + 1
					 : sysconf(_SC_NPROCESSORS_CONF);

	bytes_put_u32(&section, cpu_count);
	bytes_put_u32(&section, online.count ?: cpu_count);
	TRY(features_take(features, FEATURE_NRCPUS, &section));
	TRY(describe_cpus(features, &online, cpu_count));
	return describe_nodes(features);
}
