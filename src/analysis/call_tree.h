/*
 * analysis/call_tree.h: the call tree of one row, which grows only where it is looked at.
 *
 * A node owns a range of the row's paths. Opening it splits that range by the next step, so the
 * parts of a tree that are under the threshold are never built.
 */
#pragma once

#include "analysis/rows.h"

/* A step is what a node shows: a site's function, line or address. A zeroed table is empty. */
struct call_steps {
	VEC(const struct key_value *) all; /* distinct */
	VEC(uint32_t) of_site;
};

MUST_USE struct perch_error *call_steps_build(struct call_steps *steps, enum step_detail detail,
					      struct key_scope *scope, const struct sites *sites);
void call_steps_release(struct call_steps *steps);

struct call_node {
	const struct key_value *step; /* NULL at the root */
	uint64_t period, samples;
	uint32_t parent, depth;
	uint32_t first_path, path_count;
	uint32_t shared_steps; /* that all its paths are known to take next */
	/* Once it is open: */
	uint64_t own_period, own_samples;  /* of the paths that end here */
	uint32_t first_child, child_count; /* heaviest first */
	bool is_open;
};

/* Set the first two members, and zero the rest. One thread may use it for many rows in turn. */
struct call_tree {
	const struct call_steps *steps;
	bool counts_samples;	     /* or else the nodes have none, which saves memory */
	VEC(struct call_node) nodes; /* the root is 0; they move when one is opened */
	ptrdiff_t direction;
	VEC(struct call_path) paths;
	VEC(uint64_t) samples; /* of each path */
	VEC(struct call_group) groups;
	VEC(uint32_t) group_of_step;
};

/* The least that a child needs in order to be kept: both of these. */
struct call_threshold {
	uint64_t period;
	double percent_of_siblings;
};

/* Leaves just a root, with room for @path_count paths. */
MUST_USE struct perch_error *call_tree_start(struct call_tree *tree, size_t path_count,
					     bool callers_first);
/* Gives the root more paths, before it is opened. */
void call_tree_add(struct call_tree *tree, const struct rows *rows, const struct row_path *paths,
		   size_t count);
/* Adds the node's children, unless it is open already. */
MUST_USE struct perch_error *call_tree_open(struct call_tree *tree, uint32_t node,
					    const struct call_threshold *threshold);
void call_tree_release(struct call_tree *tree);
