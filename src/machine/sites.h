/* machine/sites.h: stacks as the views show them, with each inlined function a step of its own. */
#pragma once

#include <regex.h>

#include "machine/machine.h"
#include "machine/stacks.h"

/* A whole frame is the site whose id is the frame's. The functions inlined there come after. */
typedef uint32_t site_id;

struct site {
	const struct frame *frame;
	const struct source_location *place; /* NULL if unknown */
	bool is_inlined;
};

struct site_path {
	const site_id *sites; /* innermost first */
	uint32_t depth;
	bool is_trimmed; /* it starts at a function whose callees are ignored */
};

struct sites_options {
	bool with_inlines; /* the frames must be located */
	bool without_nameless;
	const regex_t *ignore_callees; /* or NULL */
};

/* Good until frames or stacks are added. A zeroed one is empty. */
struct sites {
	VEC(struct site) all;
	VEC(struct site_path) paths; /* by stack_id */
	struct arena arena;
};

MUST_USE struct perch_error *sites_build(struct sites *sites, const struct sites_options *options,
					 const struct machine *machine,
					 const struct stacks *stacks);
/* Gives each site a copy of its frame, so that they stay good while frames are added. */
MUST_USE struct perch_error *sites_pin(struct sites *sites);
void sites_release(struct sites *sites);

/* The name of its function; NULL if it has none. */
static inline const char *site_function(const struct site *site)
{
	if (site->is_inlined)
		return site->place->function;
	return site->frame->symbol ? site->frame->symbol->name : NULL;
}

bool site_matches(const struct site *site, const regex_t *pattern);
