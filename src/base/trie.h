/* base/trie.h: a tree in which a node is found by its parent and its label. */
#pragma once

#include "base/hash.h"

struct trie_node {
	uint32_t parent, label;
	uint32_t first_child, first_label; /* 0 if it has none; that child's label */
};

/* Node 0 is the root, whose label is 0, and a parent comes before its children. */
struct trie {
	VEC(struct trie_node) nodes;
	struct hash_index index; /* of the nodes that are not a first child; most nodes are one */
};

/* Adds the root to a zeroed trie. */
MUST_USE static inline struct perch_error *trie_init(struct trie *trie)
{
	return vec_resize(&trie->nodes, 1);
}

static inline void trie_release(struct trie *trie)
{
	vec_release(&trie->nodes);
	hash_index_release(&trie->index);
}

static inline uint64_t trie_hash(uint32_t parent, uint32_t label)
{
	return hash_mix(0, (uint64_t)parent << 32 | label);
}

/* Moves *@node to its child with @label, which is added if it is new. */
MUST_USE static inline struct perch_error *trie_descend(struct trie *trie, uint32_t *node,
							uint32_t label)
{
	struct trie_node wanted = { .parent = *node, .label = label },
			 *parent = &trie->nodes.items[*node];

	if (!parent->first_child) {
		*node = parent->first_child = trie->nodes.count;
		parent->first_label = label;
		return vec_push(&trie->nodes, wanted);
	}
	*node = parent->first_child;
	if (parent->first_label == label)
		return NULL;

	uint64_t hash = trie_hash(wanted.parent, label);
	struct hash_search search = hash_search_start(&trie->index, hash);

	while (hash_search_next(&search, node))
		if (trie->nodes.items[*node].parent == wanted.parent &&
		    trie->nodes.items[*node].label == label)
			return NULL;
	*node = trie->nodes.count;
	TRY(vec_push(&trie->nodes, wanted));
	return hash_index_add(&trie->index, hash, *node);
}
