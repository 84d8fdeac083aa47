/* analysis/columns.h: from --sort and --fields to a report's columns, keys and order. */
#pragma once

#include "analysis/field_keys.h"
#include "analysis/rows.h"

enum figure_kind {
	FIGURE_SUM,
	FIGURE_SHARE,
	FIGURE_LATENCY_SHARE,
	FIGURE_AVERAGE /* for each sample */
};

/* A measure, as a column shows it. */
struct figure {
	const char *name, *heading;
	enum measure measure;
	enum figure_kind kind;
};

/* Has a key or a figure. */
struct column {
	const struct key *key;
	const struct figure *figure;
};

struct columns_options {
	const char *sort, *fields; /* or NULL; a leading '+' adds to the default */
	const char *default_sort;
	bool with_children, with_modes, with_samples, with_period, with_parent;
	bool with_latency, latency_first;
	struct field_keys *field_keys; /* or NULL */
};

/* A zeroed one is empty. */
struct columns {
	VEC(struct column) shown;
	VEC(struct row_criterion) order;
	VEC(const struct key *) keys;
	bool has_children, has_weights;
	bool names_latency; /* or parallelism */
};

MUST_USE struct perch_error *columns_parse(struct columns *columns,
					   const struct columns_options *options);
void columns_drop_latency(struct columns *columns);
bool columns_show_latency(const struct columns *columns);
void columns_release(struct columns *columns);

static inline struct key_list columns_keys(const struct columns *columns)
{
	return (struct key_list){ columns->keys.items, columns->keys.count };
}
