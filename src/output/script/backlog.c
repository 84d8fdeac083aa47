#include "output/script/backlog.h"

enum {
	BYTE_LIMIT = 12 << 20,
	LINES_PER_CHECK = 256,
};

struct kept_stack {
	struct frame_texts *texts;
	uint32_t text_offset; /* where its frames go in the kept text */
	uint32_t codes_end;   /* its codes start at the previous stack's codes_end */
};

struct backlog backlog_start(struct machine *machine, struct output *out, bool may_begin)
{
	return (struct backlog){ .machine = machine,
				 .out = out,
				 .may_begin = may_begin,
				 .text = output_to(OUTPUT_TO_MEMORY) };
}

static void look_for_kernel(struct backlog *backlog)
{
	while (backlog->may_begin && backlog->frames_seen < machine_frame_count(backlog->machine)) {
		struct dso *dso = machine_frame(backlog->machine, backlog->frames_seen++)->dso;

		if (dso && dso->key.kind == DSO_KERNEL) {
			backlog->may_begin = false;
			backlog->awaited = dso_is_loading(dso) ? dso : NULL;
		}
	}
}

static bool is_full(const struct backlog *backlog)
{
	return backlog->text.size + backlog->codes.count * sizeof(uint32_t) +
		       backlog->stacks.count * sizeof(struct kept_stack) >
	       BYTE_LIMIT;
}

struct perch_error *backlog_review(struct backlog *backlog)
{
	look_for_kernel(backlog);
	if (!backlog->awaited)
		return NULL;
	if (is_full(backlog) ||
	    (++backlog->reviews % LINES_PER_CHECK == 0 && !dso_is_loading(backlog->awaited)))
		return backlog_print(backlog);
	return NULL;
}

struct perch_error *backlog_add_frames(struct backlog *backlog, struct frame_texts *texts,
				       const struct resolved_sample *sample)
{
	TRY(frame_texts_encode(texts, &backlog->codes, sample));
	return vec_push(&backlog->stacks, (struct kept_stack){ .texts = texts,
							       .text_offset = backlog->text.size,
							       .codes_end = backlog->codes.count });
}

struct perch_error *backlog_print(struct backlog *backlog)
{
	struct kept_stack last = {};
	struct output *out = backlog->out;

	if (!backlog->awaited)
		return NULL;
	/* So that neither array is NULL. */
	output_reserve(&backlog->text, 1);
	TRY(vec_reserve(&backlog->codes, 1));
	TRY(output_flush(&backlog->text));
	vec_for_each(stack, &backlog->stacks) {
		output_bytes(out, backlog->text.data + last.text_offset,
			     stack->text_offset - last.text_offset);
		TRY(frame_texts_print_codes(stack->texts, out,
					    backlog->codes.items + last.codes_end,
					    stack->codes_end - last.codes_end));
		if (unlikely(out->os_code))
			return output_flush(out);
		last = *stack;
	}
	output_bytes(out, backlog->text.data + last.text_offset,
		     backlog->text.size - last.text_offset);
	backlog_release(backlog);
	return NULL;
}

void backlog_release(struct backlog *backlog)
{
	backlog->awaited = NULL;
	output_release(&backlog->text);
	vec_release(&backlog->codes);
	vec_release(&backlog->stacks);
}
