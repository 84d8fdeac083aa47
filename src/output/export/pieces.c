#include "output/export/pieces.h"

struct perch_error *pieces_init(struct pieces *pieces)
{
	size_t workers = pool_worker_count();

	pieces->count = workers > 1 ? MIN(4 * workers, MOST_PIECES) : 0;
	for (size_t i = 0; i < pieces->count; i++)
		pieces->all[i].text = output_to(OUTPUT_TO_MEMORY);
	return pool_new(&pieces->pool);
}

static struct perch_error *print_piece(void *context, UNUSED size_t i, UNUSED size_t worker)
{
	struct piece *piece = context;
	struct output text = piece->text; /* a copy shares no cache line with the next piece */

	text.size = 0;
	piece->list->print(&text, piece->list->list, piece->first, piece->end);
	piece->text = text;
	return NULL;
}

static void write_piece(struct pieces *pieces, struct output *out, struct piece *piece)
{
	error_free(pool_wait(pieces->pool, &piece->call));
	output_bytes(out, piece->text.data, piece->text.size);
	out->os_code = out->os_code ?: piece->text.os_code;
}

void pieces_print(struct pieces *pieces, struct output *out, struct pieces_list list)
{
	size_t step = MAX(PIECE_NUMBERS / MAX(list.item_numbers, 1), 1), begun = 0, written = 0;

	if (!pieces->count || list.count < 2 * step) {
		list.print(out, list.list, 0, list.count);
		return;
	}
	for (size_t first = 0; first < list.count && !out->os_code; first += step) {
		if (begun - written == pieces->count)
			write_piece(pieces, out, &pieces->all[written++ % pieces->count]);
		struct piece *piece = &pieces->all[begun++ % pieces->count];

		piece->call = (struct calls){ .count = 1, .run = print_piece, .context = piece };
		piece->list = &list;
		piece->first = first;
		piece->end = MIN(first + step, list.count);
		pool_start(pieces->pool, &piece->call, false);
	}
	while (written < begun)
		write_piece(pieces, out, &pieces->all[written++ % pieces->count]);
}

void pieces_release(struct pieces *pieces)
{
	pool_release(&pieces->pool);
	for (size_t i = 0; i < pieces->count; i++)
		output_release(&pieces->all[i].text);
}
