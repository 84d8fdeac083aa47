/*
 * arch/plt.h: how to tell which function each entry of a procedure linkage table leads to.
 *
 * An entry jumps through a slot of the GOT, and a relocation names the function for that slot.
 */
#pragma once

#include "base/cursor.h"
#include "base/hash.h"

struct plt_section {
	struct span code;
	uint64_t address;
	uint64_t entry_size;	 /* as its header claims */
	uint64_t got_address;	 /* which i386 code keeps in %ebx */
	const struct map *slots; /* by address, in the order of their relocations */
};

struct plt_entry {
	uint64_t address;
	uint32_t size;
	bool is_open_ended; /* it ends at the next entry, if that comes before @size does */
	const struct map_entry *slot;
};

typedef VEC(struct plt_entry) plt_entries;

/* Give @find_entries, or else the two sizes. With neither, the entries have no names. */
struct arch_plt {
	/* Reads each entry's slot from its code, which works for any linker's order and sizes. */
	struct perch_error *(*find_entries)(const struct plt_section *plt, plt_entries *found);
	uint8_t header_size, entry_size; /* if entries are in the order of their relocations */

	/* Types of relocation, outside the PLT's own, whose slots an entry may jump through. */
	uint32_t got_relocations[2];
	bool always_uses_got;	   /* and not only in a file that has .plt.got or .iplt */
	bool has_implicit_addends; /* they are in the slots: REL, not RELA */
};
