/*
 * symbol/source_units.h: a dso's DWARF, and the units of it that have code. Private to src/symbol.
 *
 * Threads look up different units at once. The dso's lock is taken only to open a file, and no
 * caller of these functions holds it.
 */
#pragma once

#include "dwarf/line_table.h"
#include "dwarf/scopes.h"
#include "dwarf/split_unit.h"
#include "symbol/state.h"

struct source_unit {
	const struct dwarf_unit *dwarf;
	/* Under the dso's lock. */
	atomic_bool is_joined;	     /* to its split unit, or known to have none */
	bool is_listed;		     /* in the source's @defined */
	struct elf_file *split_file; /* unless it is the package */
	struct split_unit *split;

	pthread_mutex_t lock; /* for the rest. Take no other while holding it */
	atomic_bool is_read;
	struct line_table lines;
	struct scopes scopes;
	struct map shown_names; /* by the address of the mangled one */
	VEC(struct answer) answers;
	struct arena arena;
};

struct dwarf_source {
	struct dwarf_file file, shared;
	uint64_t code_start;
	bool lacks_shared; /* so the names of functions are out of reach */
	VEC(struct source_unit) units;
	struct ranges ranges; /* of the units */
	atomic_bool has_met_limit, has_met_damage;

	/* Under the dso's lock. */
	bool has_warned, is_all_listed, omits_functions;
	struct map defined; /* hashes of the names of functions, from the units listed so far */
};

/* What covers an address. Its unit is NULL if nothing does. */
struct spot {
	uint64_t address;
	struct source_unit *unit;
	struct dwarf_scope *scope;
	const struct line_row *row;
};

/* Sets the dso's @source, the first time. */
MUST_USE struct perch_error *source_open(struct dso *dso);
/* Fills the zeroed @spot. */
MUST_USE struct perch_error *source_find_spot(struct dso *dso, uint64_t offset, struct spot *spot);
/* The file that has a skeleton's functions; NULL if @unit is no skeleton. */
const char *source_split_name(const struct dwarf_unit *unit);
/* Warns, the first time. */
void source_mention_damage(struct dso *dso);
