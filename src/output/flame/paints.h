/* output/flame/paints.h: the colours of boxes, for the page and the picture alike. */
#pragma once

#include "analysis/flame/graph.h"

/* The first paints are those of the kinds. */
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

/* What a function adds to its paint, so that neighbours differ a little. */
struct flame_colour flame_shade_of(const struct flame_function *function);
