/* Finds out the facts that an expression names with '#'. */
#include "metric/literal.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/hash.h"
#include "metric/bucket_id.h"

static struct perch_error *count_cpus(const char *state, double *value)
{
	AUTO(vec_release) id_list cpus = {};

	TRY(id_list_add_cpus(&cpus, state));
	*value = cpus.count;
	return NULL;
}

static struct perch_error *count_buckets(enum bucket_scope scope, double *value)
{
	AUTO(topology_release) struct topology topology = {};
	AUTO(map_release) struct map distinct = {};

	TRY(topology_read(&topology, scope));
	vec_for_each(cpu, &topology.cpus) {
		struct bucket_id id = bucket_id_of_cpu(cpu, 0, (struct mode){ .scope = scope });

		if (cpu->socket != TOPOLOGY_UNKNOWN)
			NEED(map_entry(&distinct, hash_bytes(id.ids, sizeof(id.ids))));
	}
	*value = distinct.entries.count ? (double)distinct.entries.count : NAN;
	return NULL;
}

static struct perch_error *find_smt(double *value)
{
	int64_t active = file_read_number(-1, "%s/devices/system/cpu/smt/active", sysfs_root());
	double cpus, cores;

	*value = active > 0;
	if (active >= 0)
		return NULL;
	TRY(count_cpus("online", &cpus));
	TRY(count_buckets(SCOPE_CORE, &cores));
	*value = cpus > cores;
	return NULL;
}

/* The first file of sysfs that matches: its number, 0 if it holds none, or NAN if there is none. */
static double find_in_sysfs(const char *pattern)
{
	char path[PATH_MAX];
	glob_t found;

	snprintf(path, sizeof(path), "%s/%s", sysfs_root(), pattern);
	if (glob(path, 0, NULL, &found))
		return NAN;
	double value = file_read_number(0, "%s", found.gl_pathv[0]);
	globfree(&found);
	return value;
}

static double tsc_frequency(void)
{
#ifdef __x86_64__
	unsigned denominator, numerator, crystal_hz, base_mhz, unused;

	if (__get_cpuid(0x15, &denominator, &numerator, &crystal_hz, &unused) && denominator &&
	    numerator && crystal_hz)
		return (double)crystal_hz * numerator / denominator;
	if (__get_cpuid(0x16, &base_mhz, &unused, &unused, &unused) && base_mhz)
		return base_mhz * 1e6;
#endif
	return NAN;
}

struct perch_error *literal_value(const char *name, bool is_cpu_wide, double *value)
{
	if (!strcasecmp(name, "num_cpus"))
		return count_cpus("present", value);
	if (!strcasecmp(name, "num_cpus_online"))
		return count_cpus("online", value);
	if (!strcasecmp(name, "num_cores"))
		return count_buckets(SCOPE_CORE, value);
	if (!strcasecmp(name, "num_dies"))
		return count_buckets(SCOPE_DIE, value);
	if (!strcasecmp(name, "num_packages"))
		return count_buckets(SCOPE_SOCKET, value);
	if (!strcasecmp(name, "smt_on"))
		return find_smt(value);

	if (!strcasecmp(name, "core_wide")) {
		TRY(find_smt(value));
		*value = is_cpu_wide || !*value;
	} else if (!strcasecmp(name, "target_cpu")) {
		*value = is_cpu_wide;
	} else if (!strcasecmp(name, "slots")) {
		*value = find_in_sysfs("bus/event_source/devices/*/caps/slots") ?: NAN;
	} else if (!strcasecmp(name, "has_pmem")) {
		*value = !isnan(find_in_sysfs("firmware/acpi/tables/NFIT"));
	} else if (!strcasecmp(name, "system_tsc_freq")) {
		*value = tsc_frequency();
	} else {
		return error_new(NULL, "there is no #%s", name);
	}
	return NULL;
}
