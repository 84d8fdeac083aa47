/* output/export/firefox_tables.h: one thread's stacks, frames and functions, for firefox.c. */
#pragma once

#include <stdatomic.h>

#include "analysis/export/functions.h"
#include "analysis/export/samples.h"
#include "base/trie.h"

enum firefox_category {
	FIREFOX_OTHER,
	FIREFOX_USER,
	FIREFOX_KERNEL,
	FIREFOX_JIT,
	FIREFOX_CUT,
	FIREFOX_PYTHON,
	FIREFOX_JAVA,
	FIREFOX_JAVASCRIPT,
	FIREFOX_GO,
	FIREFOX_CATEGORIES
};

#define FIREFOX_NONE UINT32_MAX

/* What the profile's threads share. Each has tables of its own. */
struct firefox_profile {
	const struct export_samples *samples;
	struct export_functions functions;
	struct map go_dsos;
	struct map libraries; /* in order; each entry's pointer is a dso */
	/* By stack, a cache: a track's number << 32 | the stack's last node in that track. */
	_Atomic uint64_t *ends;
	uint64_t interval_ns;
};

struct firefox_frame {
	site_id site;
	uint32_t address, inline_depth, category, function, symbol, line;
};

struct firefox_function {
	uint32_t name, resource, file;
	bool is_script; /* of any runtime: the viewer can then show these alone */
};

struct firefox_symbol {
	uint32_t library, address, name, size;
};

struct firefox_resource {
	uint32_t library, name;
};

/* Set profile and track, and zero the rest. Their memory can be used again for another track. */
struct firefox_tables {
	_Alignas(64) struct firefox_profile *profile; /* each is written by another worker */
	const struct export_track *track;

	VEC(uint32_t) sample_stacks;
	/* Once built, each node but the root is a row: parent is its prefix, label its frame. */
	struct trie stacks;
	VEC(struct firefox_frame) frame_rows;
	VEC(struct firefox_function) function_rows;
	VEC(struct firefox_symbol) symbol_rows;
	VEC(struct firefox_resource) resource_rows;
	struct map strings; /* in order; each entry's pointer is the text */

	/* The rest finds rows. */
	struct map functions;	       /* by their number in the profile */
	struct map symbols, resources; /* by address */
	VEC(uint32_t) frame_of_site;   /* stale unless that row has the site */
	struct site_path last_path;
	VEC(uint32_t) last_nodes; /* along it, from the root */
};

/* Two steps, of which only the second needs the profile's functions. Tracks may run at once. */
MUST_USE struct perch_error *firefox_tables_add_stacks(struct firefox_tables *tables);
MUST_USE struct perch_error *firefox_tables_add_frames(struct firefox_tables *tables);
/* Afterwards, for one track at a time and in their order: numbers the libraries. */
MUST_USE struct perch_error *firefox_tables_link(struct firefox_tables *tables);
void firefox_tables_release(struct firefox_tables *tables);
