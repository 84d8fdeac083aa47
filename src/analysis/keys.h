/* analysis/keys.h: sort keys, such as comm and symbol, and their distinct values. */
#pragma once

#include "machine/sites.h"

/* What a key looks at. */
enum key_basis {
	KEY_OF_COMM,
	KEY_OF_THREAD,
	KEY_OF_NUMBER, /* a number that read() takes from each sample */
	KEY_OF_FRAME,  /* likewise, and the number is a frame_id */
	KEY_OF_SITE,   /* the leaf or, for the totals of children, a caller */
	KEY_OF_PARENT, /* the caller that matches a pattern */
};

/* What a key is asked about. Only the field that the key's basis names is set. */
struct key_subject {
	const struct task *task;
	uint64_t number;
	const struct site *site; /* NULL if there is no parent */
};

/* Two subjects have the same value if all three are equal. Values sort by name, then number. */
struct key_identity {
	const void *owner;
	const char *name; /* compared as a pointer; NULL sorts last */
	uint64_t number;
};

struct key_sample {
	const struct resolved_sample *sample;
	const struct branch *branch; /* NULL unless branches are counted */
	uint64_t parallelism;
	const struct key *key; /* that is reading */
};

struct key_scope;

struct key {
	const char *name, *heading;
	enum key_basis basis;
	uint64_t needs_field; /* the PERF_SAMPLE bits of which a recording needs one, or 0 */
	struct perch_error *(*read)(struct key_scope *scope, const struct key_sample *from,
				    uint64_t *number);
	/* If NULL, the identity is the subject's number. */
	struct perch_error *(*identify)(struct key_scope *scope, const struct key_subject *subject,
					struct key_identity *identity);
	/* If NULL, the text is the name, or else the number. Gives NULL when memory runs out. */
	const char *(*describe)(struct key_scope *scope, const struct key_subject *subject,
				const struct key_identity *identity);
	const struct recorded_event *only_event; /* that it applies to; NULL for all */
	bool needs_symbols, needs_lines;
	bool is_summed;	   /* a row shows the number times its samples */
	bool aligns_right; /* in its column */
	bool is_ragged;	   /* not padded at the end of a line */
	uint8_t least_width;
};

/* Defines a read() that gives @value, an expression of scope, from and sample. */
#define KEY_READER(name, value) \
	static struct perch_error *name(UNUSED struct key_scope *scope, \
					const struct key_sample *from, uint64_t *number) \
	{ \
		UNUSED const struct sample *sample = &from->sample->record->sample; \
		*number = (value); \
		return NULL; \
	}

/* Each exists once in its scope, so equal values are equal pointers. */
struct key_value {
	const struct key *key;
	struct key_identity identity;
	const char *text; /* as it is shown, but unmasked */
	uint32_t length;
	uint32_t number;	  /* from 0, as they are met */
	struct key_subject first; /* that had it; its site lasts as long as the sites do */
};

struct key_options {
	uint64_t time_quantum_ns;
	bool shows_nanoseconds, shows_source_paths, shows_dso_paths;
	void *context; /* a struct payloads, for the keys of tracepoints */
};

/* Holds the values. Set options, machine and recording, and zero the rest. */
struct key_scope {
	struct key_options options;
	struct machine *machine;
	const struct recording *recording;
	VEC(struct key_value *) values;
	struct hash_index index;
	struct string_pool names;
	struct arena arena;
};

struct key_list {
	const struct key *const *keys;
	size_t count;
};

MUST_USE struct perch_error *key_value_of(struct key_scope *scope, const struct key *key,
					  const struct key_subject *subject,
					  const struct key_value **value);
/* The same for up to BATCH_LIMIT sites. It is faster, as their cache misses overlap. */
MUST_USE struct perch_error *key_values_of_sites(struct key_scope *scope, const struct key *key,
						 const struct site *const *sites, size_t count,
						 const struct key_value **values);
/* The value of the row for the time in which nothing ran. */
MUST_USE struct perch_error *key_value_of_idle(struct key_scope *scope, const struct key *key,
					       const struct key_value **value);
/* A total order on the values of one key, which rows_sort() follows too. */
int key_value_compare(const struct key_value *a, const struct key_value *b);
void key_scope_release(struct key_scope *scope);

enum {
	WEIGHT_COUNT = 3
};

/* Only WEIGHT_STRUCT gives more than the first. */
uint64_t sample_weight(const struct resolved_sample *sample, size_t which);

/* The keys of --sort, in tables that end with {}. */
extern const struct key sample_keys[]; /* of the thread and of the sample's own fields */
extern const struct key frame_keys[];  /* of frames: the leaf, a branch's ends, the data */
extern const struct key *const key_of_time;

/* What tells the steps of a call tree apart. */
enum step_detail {
	STEP_FUNCTION,
	STEP_LINE,
	STEP_ADDRESS
};

extern const struct key step_keys[]; /* by enum step_detail */
