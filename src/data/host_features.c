/* The sections that describe this machine. What it does not tell is left out. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "data/host_topology.h"

enum {
	CPUINFO_HEAD_SIZE = 1024, /* the first CPU's identity; reading on costs time for each CPU */
	VALUE_SIZE = 128,
};

static struct perch_error *describe_system(struct features *features, char *const *argv)
{
	struct bytes section = {};
	struct utsname names = {};
	struct sysinfo system = {};
	uint32_t count = 0;

	uname(&names);
	TRY(features_set_text(features, FEATURE_HOSTNAME, names.nodename));
	TRY(features_set_text(features, FEATURE_OSRELEASE, names.release));
	TRY(features_set_text(features, FEATURE_ARCH, names.machine));
	TRY(features_set_text(features, FEATURE_VERSION, "perch-" PERCH_VERSION));

	sysinfo(&system);
	bytes_put_u64(&section, (uint64_t)system.totalram * system.mem_unit / 1024);
	TRY(features_take(features, FEATURE_TOTAL_MEM, &section));

	bytes_put_u32(&section, count);
	for (; argv && argv[count]; count++)
		feature_string_emit(&section, argv[count]);
	bytes_set_u32(&section, 0, count);
	return features_take(features, FEATURE_CMDLINE, &section);
}

/* The value on the line "KEY : VALUE", with each run of spaces made one; "" if there is none. */
static const char *cpuinfo_value(const char *cpuinfo, const char *key, char value[VALUE_SIZE])
{
	size_t length = 0;

	for (const char *line = cpuinfo; line && !length; line = strchr(line, '\n')) {
		line += *line == '\n';
		const char *rest = text_after(line, key);

		if (!rest || *(rest += strspn(rest, " \t")) != ':')
			continue;
		for (rest++; *rest && *rest != '\n' && length < VALUE_SIZE - 1; rest++)
			if (*rest != ' ' || (length && value[length - 1] != ' '))
				value[length++] = *rest;
	}
	value[length] = '\0';
	return text_trim(value);
}

static struct perch_error *describe_cpu_id(struct features *features, const char *cpuinfo)
{
	char vendor[VALUE_SIZE], family[VALUE_SIZE], model[VALUE_SIZE], stepping[VALUE_SIZE];
	AUTO(memory_release) char *arm_id = NULL;
	char id[4 * VALUE_SIZE];

	if (*cpuinfo_value(cpuinfo, "cpu family", family)) {
		snprintf(id, sizeof(id), "%s,%s,%s,%s", cpuinfo_value(cpuinfo, "vendor_id", vendor),
			 family, cpuinfo_value(cpuinfo, "model", model),
			 cpuinfo_value(cpuinfo, "stepping", stepping));
		return features_set_text(features, FEATURE_CPUID, id);
	}
	TRY(error_pass_over(file_read_text(
		&arm_id, "%s/devices/system/cpu/cpu0/regs/identification/midr_el1", sysfs_root())));
	return arm_id ? features_set_text(features, FEATURE_CPUID, arm_id) : NULL;
}

static struct perch_error *describe_cpu(struct features *features)
{
	static const char *const model_keys[] = { "model name", "cpu model", "cpu", "uarch" };
	AUTO(fd_release) int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	char cpuinfo[CPUINFO_HEAD_SIZE + 1] = "", model[VALUE_SIZE] = "";

	if (fd >= 0)
		fd_read_all(fd, cpuinfo, CPUINFO_HEAD_SIZE);
	for (size_t i = 0; i < COUNT_OF(model_keys) && !*model; i++)
		cpuinfo_value(cpuinfo, model_keys[i], model);
	if (*model)
		TRY(features_set_text(features, FEATURE_CPUDESC, model));
	return describe_cpu_id(features, cpuinfo);
}

/* @part is a folder below that of the PMUs. */
static struct perch_error *open_pmu_folder(const char *part, DIR **folder)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), SYSFS_PMUS "/%s", sysfs_root(), part);
	*folder = opendir(path);
	return !*folder && errno == ENOMEM ? error_no_memory() : NULL;
}

static struct perch_error *describe_core_capabilities(struct features *features)
{
	AUTO(dir_release) DIR *folder = NULL;
	AUTO(bytes_release) struct bytes capabilities = {};

	TRY(open_pmu_folder("cpu/caps", &folder));
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		AUTO(memory_release) char *value = NULL;

		TRY(error_pass_over(file_read_text(&value, SYSFS_PMUS "/cpu/caps/%s", sysfs_root(),
						   entry->d_name)));
		if (!value)
			continue;
		feature_string_emit(feature_list_add(&capabilities), entry->d_name);
		feature_string_emit(&capabilities, value);
	}
	return features_take_list(features, FEATURE_CPU_PMU_CAPS, &capabilities);
}

static struct perch_error *describe_pmus(struct features *features)
{
	AUTO(dir_release) DIR *folder = NULL;
	AUTO(bytes_release) struct bytes types = {};
	AUTO(bytes_release) struct bytes cores = {};
	size_t core_count = 0;

	TRY(open_pmu_folder("", &folder));
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *name = entry->d_name;
		int64_t type = file_read_number(-1, SYSFS_PMUS "/%s/type", sysfs_root(), name);
		AUTO(memory_release) char *cpus = NULL;

		if (type < 0)
			continue;
		bytes_put_u32(feature_list_add(&types), type);
		feature_string_emit(&types, name);
		TRY(error_pass_over(
			file_read_text(&cpus, SYSFS_PMUS "/%s/cpus", sysfs_root(), name)));
		if (!cpus)
			continue;
		feature_string_emit(feature_list_add(&cores), name);
		feature_string_emit(&cores, cpus);
		core_count++;
	}
	if (core_count > 1)
		TRY(features_take_list(features, FEATURE_HYBRID_TOPOLOGY, &cores));
	return features_take_list(features, FEATURE_PMU_MAPPINGS, &types);
}

struct perch_error *features_describe_host(struct features *features, char *const *argv)
{
	TRY(describe_system(features, argv));
	TRY(describe_cpu(features));
	TRY(host_topology_describe(features));
	TRY(describe_core_capabilities(features));
	return describe_pmus(features);
}
