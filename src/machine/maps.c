/*
 * machine/maps.c: a treap of mappings whose nodes are shared between address spaces.
 *
 * A change copies only the nodes above it, so a fork of a process with many mappings is cheap.
 */
#include "machine/maps.h"

#include "base/hash.h"

/* One mapping, and the tree of those around it. None overlap. */
struct maps {
	struct mapping mapping;
	struct maps *below, *above;
	uint32_t users;
	uint32_t rank; /* no lower than its children's; at random, which keeps the tree shallow */
};

static struct maps *new_node(const struct mapping *mapping)
{
	struct maps *node = malloc(sizeof(*node));

	if (node)
		*node = (struct maps){
			.mapping = *mapping,
			.users = 1,
			.rank = hash_mix(hash_mix(0, (uintptr_t)node), mapping->start),
		};
	return node;
}

/* Afterwards, splitting and joining at @address touch no node that another space has. */
static struct perch_error *unshare_path(struct maps **link, uint64_t address)
{
	for (struct maps *node; (node = *link);
	     link = node->mapping.start < address ? &node->above : &node->below) {
		if (node->users == 1)
			continue;
		*link = NEED(malloc(sizeof(*node)));
		**link = (struct maps){ .mapping = node->mapping,
					.below = maps_share(node->below),
					.above = maps_share(node->above),
					.users = 1,
					.rank = node->rank };
		node->users--;
		node = *link;
	}
	return NULL;
}

/* Takes out those that start at or after @address. */
static struct maps *split(struct maps **lower, uint64_t address)
{
	struct maps *taken, **upper = &taken;

	for (struct maps *node = *lower; node;) {
		if (node->mapping.start < address) {
			*lower = node;
			node = *(lower = &node->above);
		} else {
			*upper = node;
			node = *(upper = &node->below);
		}
	}
	*lower = *upper = NULL;
	return taken;
}

static struct maps *join(struct maps *lower, struct maps *upper)
{
	struct maps *root, **link = &root;

	while (lower && upper) {
		if (lower->rank > upper->rank) {
			*link = lower;
			lower = *(link = &lower->above);
		} else {
			*link = upper;
			upper = *(link = &upper->below);
		}
	}
	*link = lower ?: upper;
	return root;
}

static void end_before(struct maps *maps, uint64_t address)
{
	while (maps && maps->above)
		maps = maps->above;
	if (maps)
		maps->mapping.last = MIN(maps->mapping.last, address - 1);
}

struct perch_error *maps_insert(struct maps **maps, const struct mapping *mapping)
{
	const struct mapping *top = maps_find(*maps, mapping->last);
	AUTO(maps_release) struct maps *added = mapping->dso ? NEED(new_node(mapping)) : NULL;
	AUTO(maps_release) struct maps *rest_of_top = NULL, *covered = NULL;
	bool has_end = mapping->last != UINT64_MAX;

	if (top && top->last > mapping->last) {
		rest_of_top = NEED(new_node(top));
		rest_of_top->mapping.start = mapping->last + 1;
	}
	TRY(unshare_path(maps, mapping->start));
	if (has_end)
		TRY(unshare_path(maps, mapping->last + 1));

	struct maps *upper = has_end ? split(maps, mapping->last + 1) : NULL;

	covered = split(maps, mapping->start);
	end_before(*maps, mapping->start);
	*maps = join(join(*maps, TAKE(added)), join(TAKE(rest_of_top), upper));
	return NULL;
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	while (maps && (address < maps->mapping.start || address > maps->mapping.last))
		maps = address < maps->mapping.start ? maps->below : maps->above;
	return maps ? &maps->mapping : NULL;
}

const struct mapping *maps_next(const struct maps *maps, uint64_t address)
{
	const struct mapping *next = NULL;

	for (; maps; maps = address <= maps->mapping.last ? maps->below : maps->above)
		if (address <= maps->mapping.last)
			next = &maps->mapping;
	return next;
}

struct maps *maps_share(struct maps *maps)
{
	if (maps)
		maps->users++;
	return maps;
}

void maps_release(struct maps **maps)
{
	struct maps *node = TAKE(*maps);

	if (!node || --node->users)
		return;
	maps_release(&node->below);
	maps_release(&node->above);
	free(node);
}
