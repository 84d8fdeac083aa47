/* symbol/shown.h: the symbols of a dso that have been handed out. Safe on any thread. */
#pragma once

#include <pthread.h>

#include "base/hash.h"
#include "symbol/symbols.h"
#include "symbol/table.h"

/* With what symbols_store() needs of it. */
struct shown_symbol {
	struct symbol symbol;
	struct table_entry entry;	  /* by offset, with a name of its own */
	const struct table_entry *origin; /* that it was made from */
	const char *alias; /* the familiar one's name in the table, if it is another's */
};

/* Those of a run of table entries. Threads that name different parts of a file share none. */
struct shown_shard {
	pthread_mutex_t lock;
	struct map by_entry; /* a table entry's address to its struct shown_symbol */
	struct arena arena;
	const struct shown_symbol *_Atomic recent[16]; /* of those; read without the lock */
};

struct shown_symbols {
	VEC(struct shown_shard) own; /* for a file's own table */
	struct shown_shard other;    /* for stored names, and the kernel */
};

/* Call it once a file's own table is complete. */
MUST_USE struct perch_error *shown_cover_own_table(struct dso *dso);
/* NULL unless it has been handed out. */
const struct shown_symbol *shown_find(struct dso *dso, const struct table_entry *entry);
/*
 * Finds or makes the symbol for @entry of @table, which is at offset @start into the dso. The
 * caller does not hold the dso's lock.
 */
MUST_USE struct perch_error *shown_get(struct dso *dso, const struct table *table,
				       const struct table_entry *entry, uint64_t start,
				       const struct symbol **symbol);
/* Adds all of them to @table, and finishes it. */
MUST_USE struct perch_error *shown_list(struct shown_symbols *shown, struct table *table);
void shown_release(struct shown_symbols *shown);
