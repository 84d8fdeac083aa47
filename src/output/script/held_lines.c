#include "output/script/held_lines.h"

enum {
	BYTE_LIMIT = 12 << 20,
	LINES_PER_CHECK = 256,
};

struct kept_stack {
	struct frame_texts *texts;
	uint32_t text_offset; /* where its frames go in the kept text */
	uint32_t codes_end;   /* its codes start at the previous stack's codes_end */
};

struct held_lines held_lines_start(struct machine *machine, struct output *out, bool may_begin)
{
	return (struct held_lines){ .machine = machine,
				    .out = out,
				    .may_begin = may_begin,
				    .text = output_to(OUTPUT_TO_MEMORY) };
}

static void look_for_kernel(struct held_lines *held)
{
	while (held->may_begin && held->frames_seen < machine_frame_count(held->machine)) {
		struct dso *dso = machine_frame(held->machine, held->frames_seen++)->dso;

		if (dso && dso->key.kind == DSO_KERNEL) {
			held->may_begin = false;
			held->awaited = dso_is_loading(dso) ? dso : NULL;
		}
	}
}

static bool is_full(const struct held_lines *held)
{
	return held->text.size + held->codes.count * sizeof(uint32_t) +
		       held->stacks.count * sizeof(struct kept_stack) >
	       BYTE_LIMIT;
}

struct perch_error *held_lines_review(struct held_lines *held)
{
	look_for_kernel(held);
	if (!held->awaited)
		return NULL;
	if (is_full(held) ||
	    (++held->reviews % LINES_PER_CHECK == 0 && !dso_is_loading(held->awaited)))
		return held_lines_print(held);
	return NULL;
}

struct perch_error *held_lines_add_frames(struct held_lines *held, struct frame_texts *texts,
					  const struct resolved_sample *sample)
{
	TRY(frame_texts_encode(texts, &held->codes, sample));
	return vec_push(&held->stacks, (struct kept_stack){ .texts = texts,
							    .text_offset = held->text.size,
							    .codes_end = held->codes.count });
}

struct perch_error *held_lines_print(struct held_lines *held)
{
	struct kept_stack last = {};
	struct output *out = held->out;

	if (!held->awaited)
		return NULL;
	/* So that neither array is NULL. */
	output_reserve(&held->text, 1);
	TRY(vec_reserve(&held->codes, 1));
	TRY(output_flush(&held->text));
	vec_for_each(stack, &held->stacks) {
		output_bytes(out, held->text.data + last.text_offset,
			     stack->text_offset - last.text_offset);
		TRY(frame_texts_print_codes(stack->texts, out, held->codes.items + last.codes_end,
					    stack->codes_end - last.codes_end));
		if (unlikely(out->os_code))
			return output_flush(out);
		last = *stack;
	}
	output_bytes(out, held->text.data + last.text_offset, held->text.size - last.text_offset);
	held_lines_release(held);
	return NULL;
}

void held_lines_release(struct held_lines *held)
{
	held->awaited = NULL;
	output_release(&held->text);
	vec_release(&held->codes);
	vec_release(&held->stacks);
}
