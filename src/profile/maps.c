#include "profile/maps.h"

#include <search.h>

struct maps {
	size_t users;
	void *tree; /* of mappings that do not overlap */
};

/* Mappings that overlap are equal, so a search finds one that is in the way. */
static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return a->last < b->start ? -1 : a->start > b->last;
}

static struct mapping *find_overlap(const struct maps *maps, const struct mapping *range)
{
	struct mapping **node = tfind(range, &maps->tree, compare_mappings);

	return node ? *node : NULL;
}

static bool add(struct maps *maps, const struct mapping *mapping)
{
	struct mapping *copy = malloc(sizeof(*copy));

	if (!copy)
		return false;
	*copy = *mapping;
	if (tsearch(copy, &maps->tree, compare_mappings))
		return true;
	free(copy);
	return false;
}

struct copying {
	struct maps *to;
	bool failed;
};

static void copy_node(const void *node, VISIT visit, void *context)
{
	struct copying *copying = context;

	if (visit == leaf || visit == postorder)
		copying->failed |= !add(copying->to, *(const struct mapping *const *)node);
}

static struct perch_error *unshare_maps(struct maps **maps)
{
	if (*maps && (*maps)->users == 1)
		return NULL;
	struct copying copying = { .to = NEED(calloc(1, sizeof(struct maps))) };

	copying.to->users = 1;
	if (*maps)
		twalk_r((*maps)->tree, copy_node, &copying);
	maps_release(maps);
	*maps = copying.to;
	return copying.failed ? error_no_memory() : NULL;
}

/* Takes @hole out of @old, which it overlaps. */
static struct perch_error *punch(struct maps *maps, struct mapping *old, const struct mapping *hole)
{
	struct mapping above = *old;

	if (old->start < hole->start) {
		old->last = hole->start - 1;
	} else {
		tdelete(old, &maps->tree, compare_mappings);
		free(old);
	}
	if (above.last <= hole->last)
		return NULL;
	above.start = hole->last + 1;
	return add(maps, &above) ? NULL : error_no_memory();
}

struct perch_error *maps_insert(struct maps **maps, const struct mapping *mapping)
{
	TRY(unshare_maps(maps));
	for (struct mapping *old; (old = find_overlap(*maps, mapping));)
		TRY(punch(*maps, old, mapping));
	return !mapping->object || add(*maps, mapping) ? NULL : error_no_memory();
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	return maps ? find_overlap(maps, &(struct mapping){ address, address }) : NULL;
}

struct maps *maps_share(struct maps *maps)
{
	if (maps)
		maps->users++;
	return maps;
}

void maps_release(struct maps **maps)
{
	struct maps *released = TAKE(*maps);

	if (released && --released->users == 0) {
		tdestroy(released->tree, free);
		free(released);
	}
}
