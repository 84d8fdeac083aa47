/* output/flame/page.h: a flame graph as one HTML page that needs nothing else. */
#pragma once

#include "analysis/flame/graph.h"
#include "base/notes.h"
#include "base/output.h"

/* page.html with its styles and scripts, before and after the profile: the build makes these. */
extern const char flame_page_head[], flame_page_tail[];

/* Merges the narrowest calls of @graph, which has samples, while the page is over @size_limit. */
MUST_USE struct perch_error *flame_write_page(struct output *out, struct flame_graph *graph,
					      uint64_t size_limit, const struct notes *notes);
