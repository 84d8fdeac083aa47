/* symbol/table.h: symbols sorted by address, and the choice among those that share one. */
#pragma once

#include "base/vec.h"

/* Among aliases, the higher rank wins. */
enum {
	RANK_GLOBAL = 1,
	RANK_NOT_WEAK = 2,
	RANK_TYPED = 4
};

enum {
	MOST_ALIASES = 4096 /* the symbols at one address that a lookup considers */
};

/* Whether a symbol that shares its address is a function of its own (folded.h) or only an alias. */
enum folding {
	NEVER_FOLDED,
	FOLDED_WITH_STATIC, /* only if a static function shares the code too */
	MAY_BE_FOLDED,
	STATIC_FUNCTION /* may be folded too, whatever its name */
};

struct table_entry {
	uint64_t start;
	const char *name; /* as the file has it; someone else owns it */
	uint32_t size;
	uint8_t rank;
	bool is_open_ended;   /* it ends at the next symbol, if that comes before its size does */
	bool is_stub : 1;     /* a PLT entry, which leads to @name */
	bool is_familiar : 1; /* a stored alias that the recorder chose: see familiar.h */
	uint8_t folding;      /* an enum folding */
};

/* A zeroed one is empty. Push the entries in the file's order, then call table_finish(). */
struct table {
	VEC(struct table_entry) entries;
};

MUST_USE struct perch_error *table_finish(struct table *table);
/* The best of the innermost symbols that cover @address, or NULL. */
const struct table_entry *table_find(const struct table *table, uint64_t address);
/* The first of the entries that start where @entry does. *@end follows the last. */
const struct table_entry *table_aliases(const struct table *table, const struct table_entry *entry,
					const struct table_entry **end);
/* The first that is called @name, or NULL. It looks at each in turn. */
const struct table_entry *table_find_name(const struct table *table, const char *name);
void table_release(struct table *table);
