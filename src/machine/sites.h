/*
 * machine/sites.h: stacks as they are shown, once their frames have names.
 *
 * A site is one function at one address. A frame is a single site, unless functions were inlined
 * there: then it is one site for each of those, and one for the function that holds them.
 */
#pragma once

#include <regex.h>

#include "machine/machine.h"
#include "machine/stacks.h"

/* An index into sites.all. Those below the number of frames stand for whole frames. */
typedef uint32_t site_id;

struct site {
	const struct frame *frame;
	const struct source_location *location; /* NULL if unknown */
	bool is_inlined;
};

/* The consecutive sites that a frame is shown as, innermost first. */
struct site_range {
	site_id first;
	uint32_t count;
};

/* The sites that a stack is shown as. */
struct site_path {
	const site_id *sites; /* innermost first */
	uint32_t depth;
	bool is_trimmed; /* it starts at a function of --ignore-callees */
};

struct sites_options {
	bool with_inlines;     /* the frames must have been looked up with FRAME_SOURCE */
	bool without_nameless; /* frames with no symbol are left out of paths */
};

/* Good until the machine gets more frames. A zeroed one is empty. */
struct sites {
	VEC(struct site) all;
	VEC(struct site_range) of_frame;
	VEC(struct site_path) paths; /* by stack_id: see sites_add_paths() */
	bool changes_frames;	     /* some frame is not shown as the site with its number */
	bool has_trimmed_paths;
	struct arena arena;
	VEC(struct arena) path_arenas; /* one for each worker */
};

MUST_USE struct perch_error *sites_build(struct sites *sites, const struct sites_options *options,
					 const struct machine *machine);
/* Lays out the path of every stack. @ignore_callees may be NULL. */
MUST_USE struct perch_error *sites_add_paths(struct sites *sites, const struct stacks *stacks,
					     const regex_t *ignore_callees);
/* Gives each site a copy of its frame, so that they stay good while frames are added. */
MUST_USE struct perch_error *sites_pin(struct sites *sites);
void sites_release(struct sites *sites);

/* The path of a stack, unless the sites change frames or it is trimmed. */
static inline struct site_path site_path_of_frames(const struct stack *stack)
{
	return (struct site_path){ .sites = stack->frames, .depth = stack->depth };
}

/* The name of its function, which may be made up; NULL if it has none. */
static inline const char *site_function(const struct site *site)
{
	if (site->is_inlined)
		return site->location->function;
	return site->frame->symbol ? site->frame->symbol->name : NULL;
}

static inline bool site_is_named(const struct site *site)
{
	return site->is_inlined || symbol_is_named(site->frame->symbol);
}

/* Both try its function's familiar name and its exact one. */
bool site_matches(const struct site *site, const regex_t *pattern);
bool site_name_has(const struct site *site, const char *part);
