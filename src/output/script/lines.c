#include "output/script/lines.h"

enum {
	MOST_TEXT_AHEAD = 768 << 10 /* what a printer formats before its turn */
};

struct perch_error *lines_begin(struct lines *lines, size_t number, struct script_line **line)
{
	if (likely(number == lines->all.count))
		TRY(vec_push(&lines->all, (struct script_line){}));
	TRY(vec_cover(&lines->all, number));
	lines->text.fd = OUTPUT_TO_MEMORY;
	*line = &lines->all.items[number];
	**line = (struct script_line){ .start = lines->text.size };
	return NULL;
}

struct perch_error *lines_add_frames(struct lines *lines, struct script_line *line,
				     struct frame_texts *texts,
				     const struct resolved_sample *sample)
{
	line->frames = texts;
	line->middle = lines->text.size;
	line->first_code = lines->codes.all.count;
	TRY(frame_texts_encode(texts, &lines->codes, sample));
	line->code_count = lines->codes.all.count - line->first_code;
	return NULL;
}

struct perch_error *lines_end(struct lines *lines, struct script_line *line)
{
	line->end = lines->text.size;
	if (!line->frames)
		line->middle = line->end;
	if (unlikely(lines->text.size > INT32_MAX))
		return error_new(NULL, "some lines pass the limit of 2 GiB");
	return unlikely(lines->text.os_code) ? output_flush(&lines->text) : NULL;
}

static inline void prefetch_leaf(const struct lines *lines, size_t number, bool with_text)
{
	if (number < lines->all.count && lines->all.items[number].code_count)
		frame_texts_prefetch(lines->all.items[number].frames,
				     lines->codes.all.items[lines->all.items[number].first_code],
				     with_text);
}

/* From line @next on, while @out holds less than @limit. Gives the first line that is left. */
static size_t print_some(const struct lines *lines, size_t next, struct output *out, size_t limit)
{
	for (; next < lines->all.count && out->size < limit; next++) {
		const struct script_line *line = &lines->all.items[next];

		prefetch_leaf(lines, next + 8, false);
		prefetch_leaf(lines, next + 4, true);
		output_excerpt(out, &lines->text, line->start, line->middle - line->start, 80);
		if (line->frames)
			frame_texts_print(line->frames, out,
					  lines->codes.all.items + line->first_code,
					  line->code_count);
		output_excerpt(out, &lines->text, line->middle, line->end - line->middle, 16);
	}
	return next;
}

void lines_print(const struct lines *lines, struct output *out)
{
	print_some(lines, 0, out, SIZE_MAX);
}

size_t lines_size(const struct lines *lines)
{
	return lines->all.count * sizeof(struct script_line) + lines->text.size +
	       lines->codes.all.count * sizeof(uint32_t);
}

void lines_empty(struct lines *lines)
{
	lines->all.count = lines->text.size = lines->codes.all.count = lines->codes.wishes.count =
		0;
}

void lines_release(struct lines *lines)
{
	vec_release(&lines->all);
	output_release(&lines->text);
	vec_release(&lines->codes.all);
	vec_release(&lines->codes.wishes);
}

struct perch_error *line_queue_push(struct line_queue *queue, struct lines *lines)
{
	if (!lines->all.count)
		return NULL;
	TRY(frame_codes_want(&lines->codes));
	TRY(vec_cover(&queue->lists, queue->count));
	struct lines spare = queue->lists.items[queue->count];

	queue->lists.items[queue->count++] = *lines;
	queue->size += lines_size(lines);
	*lines = spare;
	lines_empty(lines);
	return NULL;
}

/* A printer keeps taking turns after a failure, or the others would wait for ever. */
struct perch_error *line_queue_print(struct line_queue *queue, size_t printer, int fd)
{
	struct output buffer = queue->buffers[printer]; /* not in a cache line with another's */
	struct perch_error *error = NULL;

	for (unsigned i; !queue->has_failed && (i = queue->next++) < queue->count;) {
		const struct lines *lines = &queue->lists.items[i];
		bool has_turn = queue->turn.number == queue->first_turn + i;

		buffer.fd = OUTPUT_TO_MEMORY;
		size_t next = has_turn ? 0 : print_some(lines, 0, &buffer, MOST_TEXT_AHEAD);

		/* In its turn, it writes whenever its buffer is full, which then need not grow. */
		ticket_wait_for(&queue->turn, queue->first_turn + i);
		buffer.fd = fd;
		if (!queue->has_failed) {
			print_some(lines, next, &buffer, SIZE_MAX);
			error = output_flush(&buffer);
			queue->has_failed = error;
		}
		ticket_advance(&queue->turn);
	}
	queue->buffers[printer] = buffer;
	return error;
}

void line_queue_drop_printed(struct line_queue *queue)
{
	if (!queue->next)
		return;
	queue->count = queue->size = 0;
	queue->next = 0;
	queue->first_turn = queue->turn.number;
}

void line_queue_release(struct line_queue *queue)
{
	vec_for_each(lines, &queue->lists)
		lines_release(lines);
	vec_release(&queue->lists);
	for (size_t i = 0; i < MOST_PRINTERS; i++)
		output_release(&queue->buffers[i]);
}
