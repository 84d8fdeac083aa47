/*
 * analysis/flame/graph.h: what a flame graph is drawn from: a call tree, and each sample's node.
 *
 * It holds its own names, so it outlives the one or two machines that it was made from.
 */
#pragma once

#include "base/trie.h"
#include "machine/waits.h"
#include "metric/noise.h"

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
	const char *name, *dso; /* the dso may be "" */
	const char *detail;	/* its source file, or the cause and remedy of a cut; may be "" */
	enum flame_kind kind;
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

/* The samples of one event in one thread. */
struct flame_series {
	uint32_t event, thread;
	bool side;	       /* set for the base of a comparison, or else for time off the CPU */
	bool lasts;	       /* each sample stands for the nanoseconds that end at its time */
	uint64_t usual_weight; /* that of its first sample */
	uint64_t sample_count;
};

/* In a summed graph, all of a series' samples that have one stack. */
struct flame_sample {
	uint32_t node, series;
	uint64_t weight;
	union {
		uint64_t time;
		uint64_t count; /* if summed */
	};
};

typedef VEC(struct flame_sample) flame_sample_list;

/* Set any of title, is_comparison, is_summed, is_wall and is_inverted, and zero the rest. */
struct flame_graph {
	const char *title;    /* NULL for the name of the busiest processes */
	bool is_comparison;   /* functions match by name alone */
	bool is_summed;	      /* it has no times, and knows threads by name alone */
	bool is_wall;	      /* time on and off the CPU make up one event */
	bool is_inverted;     /* when the page opens */
	uint32_t shown_event; /* likewise */
	bool compares_shares; /* likewise: a change is one of share, not of amount */
	const char *command;  /* that made the recording; or NULL */
	const char *health;   /* as `report --health` gives it */
	VEC(const char *) warnings;
	VEC(struct flame_function) functions;
	VEC(struct flame_event) events;
	VEC(struct flame_thread) threads;
	VEC(struct flame_series) series;
	flame_sample_list samples;
	uint64_t sample_count, first_time, last_time;
	struct trie tree; /* its labels are functions, and function 0 is the root's */
	struct hash_index function_index;
	struct string_pool names;
};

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

/* Adds the root. Release @graph even after a failure. */
MUST_USE struct perch_error *flame_graph_init(struct flame_graph *graph);
void flame_graph_release(struct flame_graph *graph);

/* The graph's own copy of @text, where NULL is "". NULL when memory runs out. */
const char *flame_text(struct flame_graph *graph, const char *text);
/* Finds or adds it. The texts are copied. */
MUST_USE struct perch_error *flame_function_of(struct flame_graph *graph,
					       struct flame_function function, uint32_t *id);

/* Of all that was collected: the event called @name, or for NULL the main one. */
MUST_USE struct perch_error *flame_choose_event(struct flame_graph *graph, const char *name);
/* Once the event is chosen: gives the graph a title, if it has none. */
MUST_USE struct perch_error *flame_choose_title(struct flame_graph *graph);
/* Whether they differ at most in modifiers. */
bool flame_same_event(const char *a, const char *b);
