/* A small machine in a temporary folder: a hybrid CPU, uncore PMUs, tracefs and vendor tables. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

#define PMU(name) "bus/event_source/devices/" name "/"
#define CPU(number) "devices/system/cpu/cpu" #number "/topology/"

static const char *const mock_files[][2] = {
	{ PMU("cpu_core") "type", "4" },
	{ PMU("cpu_core") "cpus", "0" },
	{ PMU("cpu_core") "caps/slots", "4" },
	{ PMU("cpu_core") "format/event", "config:0-7,32-35" },
	{ PMU("cpu_core") "format/umask", "config:8-15" },
	{ PMU("cpu_core") "format/inv", "config:23" },
	{ PMU("cpu_core") "format/ldlat", "config1:0-15" },
	{ PMU("cpu_core") "events/slots", "event=0,umask=4" },
	{ PMU("cpu_core") "events/topdown-retiring", "event=0,umask=0x80" },
	{ PMU("cpu_core") "events/mem-loads", "event=0xcd,ldlat=?" },
	{ PMU("cpu_atom") "type", "10" },
	{ PMU("cpu_atom") "cpus", "1" },
	{ PMU("cpu_atom") "alias", "cpu" },
	{ PMU("cpu_atom") "format/event", "config:0-7" },
	{ PMU("cpu_atom") "events/Mixed", "event=1" },
	{ PMU("uncore_imc_0") "type", "20" },
	{ PMU("uncore_imc_0") "cpumask", "0" },
	{ PMU("uncore_imc_0") "format/event", "config:0-63" },
	{ PMU("uncore_imc_0") "events/READ", "event=4" },
	{ PMU("uncore_imc_0") "events/READ.scale", "0.5" },
	{ PMU("uncore_imc_0") "events/READ.unit", "MiB" },
	{ PMU("uncore_imc_1") "type", "21" },
	{ PMU("uncore_imc_1") "cpumask", "" },
	{ "devices/system/cpu/online", "0-1" },
	{ "devices/system/cpu/present", "0-1" },
	{ CPU(0) "physical_package_id", "0" },
	{ CPU(0) "core_id", "0" },
	{ CPU(1) "physical_package_id", "1" },
	{ "events/sched/sched_switch/id", "7" },
	{ "events/sched/sched_wakeup/id", "8" },
	{ "events/sched/enable", "0" },
	{ "x86/mapfile.csv", "GenuineIntel-6-FE,v1,mock,core" },
	{ "x86/mock/all.json",
	  "[{\"EventName\": \"inst_retired.any\", \"SampleAfterValue\": 9},"
	  "{\"EventName\": \"unc_m.rd\", \"Unit\": \"iMC\", \"ScaleUnit\": \"64B\"},"
	  "{\"MetricName\": \"ipc\", \"MetricExpr\": \"inst_retired.any / cycles\","
	  "\"MetricGroup\": \"base\", \"ScaleUnit\": \"100%\"},"
	  "{\"MetricName\": \"egg\", \"MetricExpr\": \"hen\"},"
	  "{\"MetricName\": \"hen\", \"MetricExpr\": \"ipc + egg\"}]" },
};

static char mock_root[] = "/tmp/perch-fuzz-XXXXXX";

static inline int mock_remove_one(const char *path, UNUSED const struct stat *status,
				  UNUSED int kind, UNUSED struct FTW *where)
{
	return remove(path);
}

static inline void mock_remove(void)
{
	nftw(mock_root, mock_remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void mock_write(const char *name, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", mock_root, name);
	for (char *slash = path + strlen(mock_root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	FILE *file = fopen(path, "we");

	if (!file || fprintf(file, "%s\n", text) < 0 || fclose(file))
		abort();
}

/* Makes it on the first call. */
static inline void mock_machine_use(void)
{
	if (!text_ends_with(mock_root, "XXXXXX"))
		return;
	if (!mkdtemp(mock_root) || atexit(mock_remove))
		abort();
	for (size_t i = 0; i < COUNT_OF(mock_files); i++)
		mock_write(mock_files[i][0], mock_files[i][1]);
	setenv("SYSFS_PATH", mock_root, true);
	setenv("TRACEFS_PATH", mock_root, true);
	setenv("PERCH_EVENTS_DIR", mock_root, true);
	setenv("PERF_CPUID", "GenuineIntel-6-FE-2", true);
	setenv("LIBPFM_FORCE_PMU", "ix86arch", true); /* it has few names to suggest */
}
