/* output/flame/paints.h: the colours of boxes, for the HTML page and the SVG alike. */
#pragma once

#include "analysis/flame/graph.h"

/* Indexes of flame_paints[]. Those below FLAME_KINDS are the kinds of function. */
enum {
	PAINT_OFF_CPU = FLAME_KINDS,
	PAINT_MORE,
	PAINT_LESS,
	PAINT_SAME,
	PAINT_MATCH,
	PAINTS
};

struct flame_colour {
	int hue, saturation, lightness;
};

struct flame_paint {
	const char *name;   /* as the page knows it */
	const char *legend; /* or NULL */
	struct flame_colour light, dark;
};

/* How far towards PAINT_SAME the smallest change is drawn. */
#define FLAME_PALEST_CHANGE 0.85

extern const struct flame_paint flame_paints[PAINTS];

/* An offset to the hue and lightness of a function's paint, so that neighbours differ a little. */
struct flame_colour flame_shade_of(const struct flame_function *function);
