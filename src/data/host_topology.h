/* data/host_topology.h: this machine's CPUs and memory nodes, as feature sections. */
#pragma once

#include "data/features.h"

/* Sets NRCPUS, CPU_TOPOLOGY and NUMA_TOPOLOGY, as far as sysfs tells them. */
MUST_USE struct perch_error *host_topology_describe(struct features *features);
