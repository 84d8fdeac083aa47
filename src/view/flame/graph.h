/*
 * view/flame/graph.h: what a flame graph is drawn from: a tree of calls, and each sample's node.
 *
 * It holds its own names, so it outlives the one or two profiles that it was made from.
 */
#pragma once

#include "base/hash.h"
#include "metric/noise.h"

/* The page has these in the same order. */
enum flame_kind {
	FLAME_ROOT,
	FLAME_THREAD,
	FLAME_USER,
	FLAME_INLINED,
	FLAME_KERNEL,
	FLAME_JIT,
	FLAME_UNKNOWN,
	FLAME_CUT,
	FLAME_MERGED, /* stands for calls that were too narrow to keep */
	FLAME_KINDS
};

struct flame_function {
	const char *name, *object, *file; /* the last two may be "" */
	enum flame_kind kind;
};

struct flame_node {
	uint32_t parent, function;
};

/* Node 0 is the root, and a parent comes before its children. */
struct flame_tree {
	VEC(struct flame_node) nodes;
	struct hash_index index; /* it catches up with the nodes when it is needed */
};

struct flame_event {
	const char *name;
	bool is_time; /* its weights are nanoseconds */
	struct period_sums sides[2];
};

struct flame_thread {
	const char *name;
	int32_t pid, tid; /* 0 in a comparison, which knows threads by name alone */
};

/* The samples of one event in one thread. */
struct flame_series {
	uint32_t event, thread;
	bool side;	       /* set for the base of a comparison, or else for time off the CPU */
	bool lasts;	       /* each sample stands for the nanoseconds that end at its time */
	uint64_t usual_weight; /* that of its first sample */
};

struct flame_sample {
	uint32_t node, series;
	uint64_t time, weight;
};

typedef VEC(struct flame_sample) flame_samples;

/* Zero all but the first five. */
struct flame_graph {
	const char *title;    /* NULL for the name of the busiest threads */
	bool is_comparison;   /* functions match by name alone, and times mean nothing */
	bool is_wall;	      /* time on and off the CPU make up one event */
	bool is_inverted;     /* at first */
	uint32_t shown_event; /* likewise */
	const char *command;  /* that made the recording; or NULL */
	const char *health;   /* as `report --health` gives it */
	VEC(const char *) warnings;
	VEC(struct flame_function) functions;
	VEC(struct flame_event) events;
	VEC(struct flame_thread) threads;
	VEC(struct flame_series) series;
	flame_samples samples;
	struct flame_tree tree;
	struct hash_index function_index;
	struct string_pool names;
};

/* Moves *@node to its child that is @function, which is added if it is new. */
MUST_USE struct perch_error *flame_tree_descend(struct flame_tree *tree, uint32_t *node,
						uint32_t function);
void flame_tree_release(struct flame_tree *tree);

/* Adds the root. Release @graph even after a failure. */
MUST_USE struct perch_error *flame_graph_init(struct flame_graph *graph);
void flame_graph_release(struct flame_graph *graph);

/* The graph's own copy of @text, where NULL is "". NULL when memory runs out. */
const char *flame_text(struct flame_graph *graph, const char *text);
/* Finds or adds it. The texts are copied. */
MUST_USE struct perch_error *flame_function_of(struct flame_graph *graph,
					       struct flame_function function, uint32_t *id);

/* Of all that was collected: the event called @name, or for NULL the first. */
MUST_USE struct perch_error *flame_choose_event(struct flame_graph *graph, const char *name);
/* Gives the graph a title, if it has none. */
MUST_USE struct perch_error *flame_choose_title(struct flame_graph *graph);
/* Whether they differ at most in modifiers. */
bool flame_same_event(const char *a, const char *b);
