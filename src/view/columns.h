/* view/columns.h: from --sort and --fields to a report's columns, keys and order. */
#pragma once

#include "profile/rows.h"

/* A measure, as a column shows it. */
struct figure {
	const char *name, *heading;
	enum measure measure;
	bool is_share;
};

/* Has one of the two. */
struct column {
	const struct key *key;
	const struct figure *figure;
};

struct columns_options {
	const char *sort, *fields; /* or NULL; a leading '+' adds to the default */
	const char *default_sort;
	bool with_children, with_modes, with_samples, with_period, with_parent;
};

/* A zeroed one is empty. */
struct columns {
	VEC(struct column) shown;
	VEC(struct row_criterion) order;
	VEC(const struct key *) keys;
	bool has_children;
};

MUST_USE struct perch_error *columns_parse(struct columns *columns,
					   const struct columns_options *options);
void columns_release(struct columns *columns);

static inline struct key_list columns_keys(const struct columns *columns)
{
	return (struct key_list){ columns->keys.items, columns->keys.count };
}
