/* output/flame/svg.h: a flame graph as a static SVG picture. */
#pragma once

#include "analysis/flame/graph.h"
#include "base/output.h"

/* Draws the graph's shown event. */
MUST_USE struct perch_error *flame_write_svg(struct output *out, const struct flame_graph *graph);
