/*
 * machine/maps.h: an address space. NULL is an empty one.
 *
 * A fork shares its parent's mappings, except those that either changes.
 */
#pragma once

#include "symbol/symbols.h"

struct mapping {
	uint64_t start, last; /* both included */
	uint64_t bias;	      /* added to an address, gives the offset into the dso */
	struct dso *dso;
	bool is_data; /* nothing can run there */
};

struct maps;

struct maps *maps_share(struct maps *maps);
void maps_release(struct maps **maps);

/* Replaces whatever it overlaps. With no dso, it only unmaps. A failure changes nothing. */
MUST_USE struct perch_error *maps_insert(struct maps **maps, const struct mapping *mapping);
/* NULL if nothing is there. It lasts until the next change. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);
/* Likewise the one at @address, or else the first above it. */
const struct mapping *maps_next(const struct maps *maps, uint64_t address);
