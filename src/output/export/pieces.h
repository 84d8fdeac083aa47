/* output/export/pieces.h: prints a long list in pieces on all workers, and writes it in order. */
#pragma once

#include "base/output.h"
#include "base/pool.h"

enum {
	PIECE_NUMBERS = 8192, /* a piece has about this many numbers or names */
	MOST_PIECES = 16      /* at once. With more, they would only wait to be written. */
};

/* Prints the items from @first to before @end. It may run on any thread. */
typedef void piece_printer(struct output *out, const void *list, size_t first, size_t end);

struct pieces_list {
	piece_printer *print;
	const void *list;
	size_t count;
	size_t item_numbers; /* how many numbers or names an item usually has; 0 counts as 1 */
};

/* Zero it for pieces_init(). */
struct pieces {
	struct pool *pool; /* free for other work between lists */
	size_t count;	   /* of those that are used */
	struct piece {
		struct calls call;
		const struct pieces_list *list;
		size_t first, end;
		struct output text;
	} all[MOST_PIECES];
};

MUST_USE struct perch_error *pieces_init(struct pieces *pieces);
/* Returns once the whole list is in @out, to which any failure sticks. */
void pieces_print(struct pieces *pieces, struct output *out, struct pieces_list list);
void pieces_release(struct pieces *pieces);
