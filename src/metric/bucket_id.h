/* metric/bucket_id.h: all that a mode of aggregation is: a function from a meter to its bucket. */
#pragma once

#include "metric/readings.h"

struct mode {
	enum scope scope;
	int cache_level; /* 0 for the last */
};

/* Names a bucket. */
struct place {
	enum scope scope;
	int ids[4];	 /* from the widest; those that the scope does not use are 0 */
	char thread[17]; /* its name, for SCOPE_THREAD */
};

enum {
	PLACE_LABEL_SIZE = 64
};

/* An id that is not known is TOPOLOGY_UNKNOWN. */
struct place place_of_cpu(const struct cpu_place *cpu, int number, struct mode mode);
/* Fails if the meter, or what is known of the machine, does not tell. */
MUST_USE struct perch_error *place_of_meter(const struct readings *readings,
					    const struct meter *meter, struct mode mode,
					    struct place *place);
int place_compare(const struct place *a, const struct place *b);
/* "CPU3", "S0-D0-C1", "bash-1234"; "" for the global one. */
const char *place_label(const struct place *place, char label[PLACE_LABEL_SIZE]);

/* "cpu", "core"...; NULL for SCOPE_GLOBAL. */
const char *scope_name(enum scope scope);
/* Whether its buckets hold several CPUs, and are not the whole. */
bool scope_joins_cpus(enum scope scope);
