/*
 * analysis/flame/graph.h: what a flame graph is drawn from: a call tree, and each node's samples.
 *
 * It holds its own names, so it outlives the one or two machines that it was made from.
 */
#pragma once

#include "analysis/flame/samples.h"
#include "machine/shards.h"
#include "machine/waits.h"
#include "metric/noise.h"
#include "symbol/symbols.h"

enum flame_kind {
	FLAME_ROOT,
	FLAME_THREAD,
	FLAME_USER,
	FLAME_INLINED,
	FLAME_KERNEL,
	FLAME_JIT,
	FLAME_PYTHON,
	FLAME_JAVA,
	FLAME_JAVASCRIPT,
	FLAME_GO,
	FLAME_UNKNOWN,
	FLAME_CUT,
	FLAME_MERGED, /* stands for calls that were too narrow to keep */
	FLAME_KINDS
};

static inline bool flame_kind_is_language(enum flame_kind kind)
{
	return kind >= FLAME_PYTHON && kind <= FLAME_GO;
}

struct flame_function {
	const char *name, *dso; /* the dso may be "" */
	const char *detail;	/* its source file, or the cause and remedy of a cut; may be "" */
	enum flame_kind kind;
	bool is_interpreter; /* some of its frames are FRAME_OF_INTERPRETER */
};

/* Of the dsos of one name that have nameless code. */
struct flame_build {
	struct dso_build first;
	bool has_others;
};

struct flame_event {
	const char *name;
	bool is_time; /* its weights are nanoseconds */
	size_t index; /* in the recording's list */
	struct period_sums sides[2];
	bool has_side[2], excludes_kernel[2], excludes_user[2];
};

struct flame_thread {
	const char *name;
	int32_t pid, tid;    /* 0 in a summed graph */
	const char *process; /* the name of its main thread */
};

/* A stack that has both loses the second when the interpreter is hidden. */
enum {
	FRAME_OF_RUNTIME = 1,
	FRAME_OF_INTERPRETER = 2
};

/* The functions that one recording's frames stand for: see paths.h. */
struct flame_names {
	VEC(uint32_t) functions;  /* of each frame in turn, outermost first */
	VEC(uint32_t) starts;	  /* of each frame's functions, and then the end */
	VEC(uint8_t) roles;	  /* by frame: one of those, or 0. Empty if none has any. */
	size_t most_functions;	  /* of one frame */
	VEC(uint32_t) threads;	  /* by comm_number, the function that stands for it */
	uint32_t callerless_mark; /* a function; 0 if such chains do not count as cut */
};

/* Nodes are in depth-first order. Node 0 is the root, and its function is function 0. */
struct flame_node {
	uint32_t function, parent, depth;
	uint32_t end;	    /* the first node after its subtree */
	uint32_t first_run; /* its own samples are the runs from there up to the next node's */
};

struct flame_run {
	const uint8_t *samples;
	uint64_t share_before; /* of all earlier runs: see flame_whole_share() */
};

/* Each array has one more item, which only ends the last. */
struct flame_tree {
	struct flame_node *nodes;
	struct flame_run *runs;
	uint32_t node_count, run_count;
};

enum {
	FLAME_SHARDS = 2 * SHARDS /* the second half is for the base of a comparison */
};

/* Set any of the members from title to hides_interpreter, and zero the rest. */
struct flame_graph {
	const char *title;	/* NULL for the name of the busiest processes */
	bool is_comparison;	/* functions match by name alone */
	bool is_summed;		/* it has no times, and knows threads by name alone */
	bool is_wall;		/* time on and off the CPU make up one event */
	bool is_inverted;	/* when the page opens */
	uint32_t shown_event;	/* likewise */
	bool compares_shares;	/* likewise: a change is one of share, not of amount */
	bool hides_interpreter; /* likewise, and in @tree */
	bool has_two_trees;	/* some stack has frames to hide, so the page has a switch */
	const char *command;	/* that made the recording; or NULL */
	const char *health;	/* as `report --health` gives it */
	VEC(const char *) warnings;
	VEC(struct flame_function) functions;
	VEC(struct flame_event) events;
	VEC(struct flame_thread) threads;
	VEC(struct flame_series) series;
	uint64_t sample_count, first_time, last_time;
	struct map builds; /* in a comparison: a dso's name to its struct flame_build */
	struct hash_index function_index;
	struct string_pool names;

	struct flame_shard shards[FLAME_SHARDS];
	struct flame_names frame_names[2]; /* for each half of the shards */
	/* Once grown. Only with has_two_trees is there another, in which hiding is the opposite. */
	struct flame_tree tree, other_tree;
};

static inline void flame_swap_trees(struct flame_graph *graph)
{
	struct flame_tree tree = graph->tree;

	graph->tree = graph->other_tree;
	graph->other_tree = tree;
	graph->hides_interpreter = !graph->hides_interpreter;
}

static inline const struct flame_names *flame_names_of(const struct flame_graph *graph,
						       size_t shard)
{
	return &graph->frame_names[shard / SHARDS];
}

/* What stands for all of one side of an event. Shares are integers, so their sums are exact. */
static inline double flame_whole_share(const struct flame_graph *graph)
{
	return 0x1p56 / (double)graph->events.count;
}

static inline uint64_t flame_share_before(const struct flame_graph *graph, uint32_t node)
{
	return graph->tree.runs[graph->tree.nodes[node].first_run].share_before;
}

/* Runs are scattered over the shards, and are mostly read in order. */
static inline const uint8_t *flame_open_run(const struct flame_graph *graph, uint32_t run)
{
	PREFETCH(graph->tree.runs[MIN(run + 12, graph->tree.run_count)].samples);
	return graph->tree.runs[run].samples;
}

/* @sample, a struct flame_sample, is each of the node's own in turn. Do not break out of it. */
#define flame_for_each_sample(sample, graph, node) \
	for (uint32_t run_ = (graph)->tree.nodes[node].first_run; \
	     run_ < (graph)->tree.nodes[(node) + 1].first_run; run_++) \
		for (const uint8_t *next_ = flame_open_run(graph, run_); next_; next_ = NULL) \
			for (struct flame_sample sample; \
			     flame_take_sample(&next_, (graph)->series.items, &sample);)

static inline uint64_t flame_count(const struct flame_graph *graph,
				   const struct flame_sample *sample)
{
	return graph->is_summed ? sample->count : 1;
}

static inline uint64_t flame_start_of(const struct flame_graph *graph,
				      const struct flame_sample *sample)
{
	bool lasts = graph->series.items[sample->series].lasts;

	return lasts ? wait_start(sample->time, sample->weight) : sample->time;
}

/* Consecutive nodes. */
struct flame_range {
	uint32_t first, end;
};

/* Into how many parts to divide the nodes for the workers. It does not depend on their number. */
size_t flame_part_count(const struct flame_graph *graph);
/* Part @i of @count. Each has about as many nodes and samples, taken together. */
struct flame_range flame_part(const struct flame_graph *graph, size_t i, size_t count);

/* Adds the root's function. Release @graph even after a failure. */
MUST_USE struct perch_error *flame_graph_init(struct flame_graph *graph);
void flame_graph_release(struct flame_graph *graph);

/* The graph's own copy of @text, where NULL is "". NULL when memory runs out. */
const char *flame_text(struct flame_graph *graph, const char *text);
/* Finds or adds it. The texts are copied. With no name, it is all the nameless code of its dso. */
MUST_USE struct perch_error *flame_function_of(struct flame_graph *graph,
					       struct flame_function function, uint32_t *id);

/* Of all that was collected: the event called @name, or for NULL the main one. */
MUST_USE struct perch_error *flame_choose_event(struct flame_graph *graph, const char *name);
/* Once the event is chosen: gives the graph a title, if it has none. */
MUST_USE struct perch_error *flame_choose_title(struct flame_graph *graph);
/* Whether they differ at most in modifiers. */
bool flame_same_event(const char *a, const char *b);
