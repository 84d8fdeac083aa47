/* data/features.h: the sections of perf.data that describe the machine and the run. */
#pragma once

#include "base/build_id.h"
#include "base/bytes.h"

/* perf's HEADER_* sections, in the order of their numbers, from 1. */
#define FEATURES(X) \
	X(TRACING_DATA) \
	X(BUILD_ID) \
	X(HOSTNAME) \
	X(OSRELEASE) \
	X(VERSION) \
	X(ARCH) \
	X(NRCPUS) \
	X(CPUDESC) \
	X(CPUID) \
	X(TOTAL_MEM) \
	X(CMDLINE) \
	X(EVENT_DESC) \
	X(CPU_TOPOLOGY) \
	X(NUMA_TOPOLOGY) \
	X(BRANCH_STACK) \
	X(PMU_MAPPINGS) \
	X(GROUP_DESC) \
	X(AUXTRACE) \
	X(STAT) \
	X(CACHE) \
	X(SAMPLE_TIME) \
	X(MEM_TOPOLOGY) \
	X(CLOCKID) \
	X(DIR_FORMAT) \
	X(BPF_PROG_INFO) \
	X(BPF_BTF) \
	X(COMPRESSED) \
	X(CPU_PMU_CAPS) \
	X(CLOCK_DATA) \
	X(HYBRID_TOPOLOGY) \
	X(PMU_CAPS) \
	X(CPU_DOMAIN_INFO) \
	X(E_MACHINE) \
	X(CLN_SIZE)

enum feature {
	FEATURE_RESERVED,
#define FEATURE_ENUMERATOR(name) FEATURE_##name,
	FEATURES(FEATURE_ENUMERATOR)
#undef FEATURE_ENUMERATOR
	FEATURE_FIRST_UNKNOWN,
	/* perch's sections are little-endian. Other tools' private ones start at 128. */
	FEATURE_PERCH = 240, /* the names of the sampled functions */
	FEATURE_PERCH_STAT,  /* in a recording of counts */
	FEATURE_PERCH_CLOCK, /* see data/clock_reference.h */
	FEATURE_LIMIT = 256,
};

/* "HOSTNAME"...; NULL for a private or an unknown one. */
const char *feature_name(enum feature feature);

/* Each section as it is stored. A zeroed set is empty. */
struct features {
	struct feature_section {
		bool present;
		struct bytes bytes; /* its swap flag tells the byte order */
	} sections[FEATURE_LIMIT];
};

static inline bool features_has(const struct features *features, enum feature feature)
{
	return features->sections[feature].present;
}

/* An empty cursor if the section is absent. */
static inline struct cursor features_cursor(const struct features *features, enum feature feature)
{
	const struct bytes *bytes = &features->sections[feature].bytes;

	return cursor_over(bytes->data, bytes->size, bytes->swap);
}

static inline struct span features_span(const struct features *features, enum feature feature)
{
	return bytes_span(&features->sections[feature].bytes);
}

/* Whether the section is a mere flag: empty, and meaningful by its presence. */
static inline bool feature_is_mark(enum feature feature)
{
	return feature == FEATURE_BRANCH_STACK || feature == FEATURE_STAT;
}

/* Stores a copy, in place of any earlier section. */
MUST_USE struct perch_error *features_set(struct features *features, enum feature feature,
					  struct span bytes, bool swap);
/* The same, but moves @built in and leaves it empty. Fails if @built ran out of memory. */
MUST_USE struct perch_error *features_take(struct features *features, enum feature feature,
					   struct bytes *built);
MUST_USE struct perch_error *features_copy(struct features *to, const struct features *from,
					   enum feature feature);
void features_remove(struct features *features, enum feature feature);
void features_release(struct features *features);

/* A string inside a section: a length, then the text and its padding. "" after an overrun. */
const char *feature_string_parse(struct cursor *c);
void feature_string_emit(struct bytes *out, const char *text);

/* Counts one more entry in @list, which starts with a 32-bit count. Returns @list. */
struct bytes *feature_list_add(struct bytes *list);
/* features_take(), except that a list with no entry is left out. */
MUST_USE struct perch_error *features_take_list(struct features *features, enum feature feature,
						struct bytes *list);

/* A section that is one string, as HOSTNAME, OSRELEASE and ARCH are; NULL if absent. */
const char *features_text(const struct features *features, enum feature feature);
MUST_USE struct perch_error *features_set_text(struct features *features, enum feature feature,
					       const char *text);
/* False if the recording does not say. */
bool features_sample_times(const struct features *features, uint64_t *first, uint64_t *last);
MUST_USE struct perch_error *features_set_sample_times(struct features *features, uint64_t first,
						       uint64_t last);
/* Describes this machine, and the NULL-ended command line @argv. */
MUST_USE struct perch_error *features_describe_host(struct features *features, char *const *argv);
/* Sets CLOCKID and CLOCK_DATA, from the clocks as they read now. */
MUST_USE struct perch_error *features_set_clock(struct features *features, int clock_id);

/* One moment, by the samples' clock and by the time of day. */
struct clock_reference {
	uint32_t clock_id;
	uint64_t wall_ns, clock_ns;
};

/* False if the recording does not say. */
bool features_clock(const struct features *features, struct clock_reference *reference);

/* The parts of CPU_TOPOLOGY; older recordings lack the later ones. */
struct cpu_topology {
	struct cursor sockets, cores, dies; /* each a count, then that many lists of CPUs */
	struct cursor core_socket_ids;	    /* for each CPU, its core's and its socket's id */
	/* For each CPU, its die's id. */
	struct cursor die_ids;
};

/* False if it is absent or damaged. */
bool features_cpu_topology(const struct features *features, struct cpu_topology *topology);
/* -1 if the recording does not say. */
int32_t features_socket_of_cpu(const struct features *features, int32_t cpu);

/* An entry of the BUILD_ID section, which is also the whole of a HEADER_BUILD_ID record. */
struct recorded_build_id {
	int32_t pid; /* -1 for the host */
	unsigned cpumode;
	struct build_id id;
	const char *path;
};

/* Reads the next entry; false at the end. */
bool build_id_entry_parse(struct cursor *c, struct recorded_build_id *entry);
void build_id_entry_emit(struct bytes *out, const struct recorded_build_id *entry);
MUST_USE struct perch_error *features_add_build_id(struct features *features,
						   const struct recorded_build_id *entry);

/*
 * A file's features follow its data, so an unfinished or truncated file has none. perch therefore
 * also writes early features: a copy of those known at the start, in the gap between the attrs and
 * the data, where perf does not look.
 */
/* Writes the early features, and sets @offsets to where in @out each section went. */
void features_emit_early(struct bytes *out, const struct features *features,
			 uint64_t offsets[FEATURE_LIMIT]);
/* Adds the early features that @features lacks. *@found is false if @gap holds something else. */
MUST_USE struct perch_error *features_load_early(struct features *features, struct cursor gap,
						 bool *found);
