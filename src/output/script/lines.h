/*
 * output/script/lines.h: script's lines between their samples and the output.
 *
 * A line is kept with codes in place of its frames' text. That lets workers make lines before the
 * frames have names, and lets script read on while the kernel's symbols load on another thread.
 */
#pragma once

#include "base/pool.h"
#include "output/script/frames.h"

/* Some lines, in order. A zeroed list is empty. */
struct lines {
	VEC(struct script_line) all;
	struct output text;
	struct frame_codes codes;
};

/* Its text is in two pieces, around its frames. A zeroed one prints nothing. */
struct script_line {
	const struct frame_texts *frames; /* or NULL */
	uint32_t start, middle, end;
	uint32_t first_code, code_count;
};

/* Makes line @number exist and start here. Print it to lines->text; this moves when lines grow. */
MUST_USE struct perch_error *lines_begin(struct lines *lines, size_t number,
					 struct script_line **line);
MUST_USE struct perch_error *lines_add_frames(struct lines *lines, struct script_line *line,
					      struct frame_texts *texts,
					      const struct resolved_sample *sample);
MUST_USE struct perch_error *lines_end(struct lines *lines, struct script_line *line);
/* Once their frames' texts are made. */
void lines_print(const struct lines *lines, struct output *out);
size_t lines_size(const struct lines *lines); /* in memory */
void lines_empty(struct lines *lines);
void lines_release(struct lines *lines);

enum {
	MOST_PRINTERS = 16
};

/* Lists of lines that wait to be printed. A zeroed queue is empty. */
struct line_queue {
	VEC(struct lines) lists; /* those from @count on are spare */
	size_t count, size;

	atomic_uint next;    /* the first list that no printer has taken */
	struct ticket turn;  /* counts the lists that were written */
	unsigned first_turn; /* its number when these began */
	_Atomic bool has_failed;
	struct output buffers[MOST_PRINTERS];
};

/* Leaves empty lines in place of @lines. */
MUST_USE struct perch_error *line_queue_push(struct line_queue *queue, struct lines *lines);
/*
 * Formats lists, and writes each to @fd in its turn. Up to MOST_PRINTERS calls may share the work,
 * each with a number of its own.
 */
MUST_USE struct perch_error *line_queue_print(struct line_queue *queue, size_t printer, int fd);
/* Call it once those have all returned. */
void line_queue_drop_printed(struct line_queue *queue);
void line_queue_release(struct line_queue *queue);
