#include "view/script_frames.h"

enum {
	ADDRESS_WIDTH = 16,
	/* A text up to this size is copied as one fixed block, which needs no call and no branch.
	 */
	BLOCK_SIZE = 96,
};

struct frame_text {
	uint64_t address; /* the one in the text: each process has its own */
	uint32_t start;	  /* in the store */
	uint32_t size : 31, ends_stack : 1;
};

static void print_offset(struct output *out, uint64_t offset)
{
	output_text(out, "+0x");
	output_hex(out, offset, 0, ' ');
}

static void print_function(struct output *out, const struct frame *frame, const char *name,
			   bool with_offset)
{
	output_name(out, name ?: "[unknown]", 0);
	if (with_offset && frame->symbol)
		print_offset(out, frame->offset - frame->symbol->start);
}

void frame_print_symbol(struct output *out, const struct frame *frame, bool with_offset)
{
	print_function(out, frame, frame->symbol ? frame->symbol->name : NULL, with_offset);
}

static const char *object_text(const struct object *object, const struct frame_options *options)
{
	if (!object)
		return "[unknown]";
	if (object->key.kind == OBJECT_KERNEL && options->kernel_path)
		return options->kernel_path;
	/* perf knows a module by its file only if the recording lists that file's build id. */
	if (object->key.kind == OBJECT_MODULE && !options->module_paths &&
	    !object->key.build_id.size)
		return object->short_name;
	return object->long_name;
}

void frame_print_object(struct output *out, const struct frame *frame, field_set fields,
			const struct frame_options *options)
{
	const struct object *object = frame->object;

	if (!(fields & SHOW(DSO)))
		return;
	output_text(out, " (");
	output_name(out, object_text(object, options), 0);
	if (fields & SHOW(DSOFF) && object &&
	    (object->key.kind == OBJECT_FILE || object->key.kind == OBJECT_VDSO))
		print_offset(out, frame->offset);
	output_char(out, ')');
}

static void print_source_line(struct output *out, const struct frame *frame,
			      const struct source_place *place, bool in_full)
{
	if (!frame->object)
		return;
	output_text(out, "\n  ");
	if (place && place->file) {
		output_name(out, in_full ? place->file : basename(place->file), 0);
		output_char(out, ':');
		output_decimal(out, place->line, 0, ' ');
		return;
	}
	output_name(out, frame->object->short_name, 0);
	output_char(out, '[');
	output_hex(out, frame->offset, 0, ' ');
	output_char(out, ']');
}

static bool shows_inlines(const struct frame_texts *texts)
{
	return texts->as_stack && !texts->options->without_inlines;
}

/* The function at @level of those that are inlined there. Gives whether the stack ends with it. */
static bool print_level(const struct frame_texts *texts, struct output *out,
			const struct frame *frame, uint64_t address, size_t level, bool is_inlined)
{
	const struct source_place *place = frame->source.count ? &frame->source.items[level] : NULL;
	const char *name = is_inlined	   ? place->function
			   : frame->symbol ? frame->symbol->name
					   : NULL;

	output_char(out, texts->as_stack ? '\t' : ' ');
	output_hex(out, address, ADDRESS_WIDTH, ' ');
	if (texts->fields & SHOW(SYM)) {
		output_char(out, ' ');
		print_function(out, frame, name, texts->fields & SHOW(SYMOFF));
	}
	if (!is_inlined)
		frame_print_object(out, frame, texts->fields, texts->options);
	if (texts->fields & SHOW(SRCLINE))
		print_source_line(out, frame, place, texts->options->full_source_paths);
	output_text(out, is_inlined ? " (inlined)\n" : texts->as_stack ? "\n" : "");
	return name && name_list_has(&texts->options->last_symbols, name);
}

static struct perch_error *look_up(struct frame_texts *texts, frame_id id)
{
	if (texts->fields & SHOW(SRCLINE) || shows_inlines(texts))
		return profile_name_frame(texts->profile, id, FRAME_SOURCE);
	if (texts->fields & SHOW(SYM) || texts->options->last_symbols.names.strings.count)
		return profile_name_frame(texts->profile, id, FRAME_SYMBOL);
	return NULL;
}

static struct perch_error *make_text(struct frame_texts *texts, frame_id id, uint64_t address)
{
	AUTO(output_release) struct output made = output_to(OUTPUT_TO_MEMORY);
	size_t start = texts->store.count;
	bool ends_stack = false;

	TRY(look_up(texts, id));
	const struct frame *frame = profile_frame(texts->profile, id);
	size_t levels = shows_inlines(texts) ? MAX(frame->source.count, 1) : 1;

	for (size_t i = 0; i < levels && !ends_stack; i++)
		ends_stack = print_level(texts, &made, frame, address, i, i + 1 < levels);
	TRY(output_flush(&made));
	if (start + made.size > INT32_MAX)
		return error_new(NULL, "the frames' names pass the limit of 2 GiB");
	TRY(vec_reserve(&texts->store, start + made.size + BLOCK_SIZE));
	memcpy(texts->store.items + start, made.data, made.size);
	texts->store.count += made.size;
	texts->of_frame.items[id] = (struct frame_text){ address, start, made.size, ends_stack };
	return NULL;
}

static void overwrite_address(char *field, uint64_t address)
{
	char *digit = field + ADDRESS_WIDTH;

	memset(field, ' ', ADDRESS_WIDTH);
	do
		*--digit = "0123456789abcdef"[address % 16];
	while (address /= 16);
}

/* An address follows the first character, and each tab: names cannot hold one. */
static void change_address(struct frame_texts *texts, struct frame_text *text, uint64_t address)
{
	char *at = texts->store.items + text->start, *end = at + text->size;

	for (; at; at = memchr(at + 1, '\t', end - at - 1))
		overwrite_address(at + 1, address);
	text->address = address;
}

/* Copies as many frames as are ready and short, which soon is nearly all. Gives how many. */
static size_t copy_ready(const struct frame_texts *texts, struct output *out, const frame_id *ids,
			 const uint64_t *addresses, size_t count)
{
	const struct frame_text *all = texts->of_frame.items;
	const char *store = texts->store.items;
	char *end = output_reserve(out, count * BLOCK_SIZE);
	size_t done = 0;

	if (!end)
		return count;
	for (; done < count; done++) {
		struct frame_text text = all[ids[done]];

		if (unlikely(text.address != addresses[done] || text.size - 1U >= BLOCK_SIZE ||
			     text.ends_stack))
			break;
		memcpy(end, store + text.start, BLOCK_SIZE);
		end += text.size;
	}
	out->size = end - out->data;
	return done;
}

struct perch_error *frame_texts_print(struct frame_texts *texts, struct output *out,
				      const struct profile_sample *sample)
{
	const frame_id *ids = texts->as_stack ? sample->frames : &sample->leaf;
	const uint64_t *addresses =
		texts->as_stack ? sample->addresses : &sample->item->record.sample.ip;
	size_t count = texts->as_stack ? sample->depth : 1;

	TRY(vec_resize(&texts->of_frame, profile_frame_count(texts->profile)));
	if (texts->as_stack)
		output_char(out, '\n');
	for (size_t i = 0; i < count; i++) {
		i += copy_ready(texts, out, ids + i, addresses + i, count - i);
		if (i == count)
			break;
		struct frame_text *text = &texts->of_frame.items[ids[i]];

		if (!text->size)
			TRY(make_text(texts, ids[i], addresses[i]));
		else if (text->address != addresses[i])
			change_address(texts, text, addresses[i]);
		output_bytes(out, texts->store.items + text->start, text->size);
		if (text->ends_stack)
			break;
	}
	return NULL;
}

void frame_texts_release(struct frame_texts *texts)
{
	vec_release(&texts->of_frame);
	vec_release(&texts->store);
}
