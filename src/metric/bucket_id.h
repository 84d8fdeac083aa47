/*
 * metric/bucket_id.h: aggregation modes (--per-core, --per-thread...). A bucket is what counts are
 * summed over, such as one core, and a mode maps each meter to its bucket.
 */
#pragma once

#include "metric/readings.h"

struct mode {
	enum bucket_scope scope;
	int cache_level; /* for SCOPE_CACHE; 0 for the last level */
};

/* Names a bucket. */
struct bucket_id {
	enum bucket_scope scope;
	int ids[4];	 /* widest first, as socket, die, core; unused ones are 0 */
	char thread[17]; /* its name, for SCOPE_THREAD */
};

enum {
	BUCKET_LABEL_SIZE = 64
};

/* An id that is not known is TOPOLOGY_UNKNOWN. */
struct bucket_id bucket_id_of_cpu(const struct cpu_location *cpu, int number, struct mode mode);
/* Fails if the meter or the known topology lacks what @mode needs. */
MUST_USE struct perch_error *bucket_id_of_meter(const struct readings *readings,
						const struct meter *meter, struct mode mode,
						struct bucket_id *id);
int bucket_id_compare(const struct bucket_id *a, const struct bucket_id *b);
/* "CPU3", "S0-D0-C1", "bash-1234"; "" for the global one. */
const char *bucket_id_label(const struct bucket_id *id, char label[BUCKET_LABEL_SIZE]);

/* "cpu", "core"...; NULL for SCOPE_GLOBAL. */
const char *scope_name(enum bucket_scope scope);
/* Whether a bucket of @scope is a set of CPUs: not one CPU, a thread or the whole machine. */
bool scope_joins_cpus(enum bucket_scope scope);
