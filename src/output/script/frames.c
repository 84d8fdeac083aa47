#include "output/script/frames.h"

enum {
	ADDRESS_WIDTH = 16,
	/* A text up to this size is copied as one fixed block: no call, and no branch. */
	TEXT_BLOCK_SIZE = 96,
	BLOCKS_AT_ONCE = 128,
};

/* In frame_codes a frame is its id. If its address changes, this mark and two halves come first. */
#define NEW_ADDRESS UINT32_MAX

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

static const char *dso_text(const struct dso *dso, const struct frame_options *options)
{
	if (!dso)
		return "[unknown]";
	if (dso->key.kind == DSO_KERNEL && options->kernel_path)
		return options->kernel_path;
	/* perf knows a module by its file only if the recording lists that file's build id. */
	if (dso->key.kind == DSO_MODULE && !options->module_paths && !dso->key.build_id.size)
		return dso->short_name;
	return dso->long_name;
}

void frame_print_dso(struct output *out, const struct frame *frame, field_set fields,
		     const struct frame_options *options)
{
	if (!(fields & SHOW(DSO)))
		return;
	output_text(out, " (");
	output_name(out, dso_text(frame->dso, options), 0);
	if (fields & SHOW(DSOFF) && frame_is_in_file(frame))
		print_offset(out, frame->offset);
	output_char(out, ')');
}

static void print_source_line(struct output *out, const struct frame *frame, uint64_t address,
			      const struct source_location *location, bool in_full)
{
	if (!frame->dso)
		return;
	output_text(out, "\n  ");
	if (location && location->file) {
		output_name(out, in_full ? location->file : basename(location->file), 0);
		output_char(out, ':');
		output_decimal(out, location->line, 0, ' ');
		return;
	}
	output_name(out, frame->dso->short_name, 0);
	output_char(out, '[');
	output_hex(out, frame_is_in_file(frame) ? frame->offset : address, 0, ' ');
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
	const struct source_location *location =
		frame->source.count ? &frame->source.items[level] : NULL;
	const char *name = is_inlined	   ? location->function
			   : frame->symbol ? frame->symbol->name
					   : NULL;

	output_char(out, texts->as_stack ? '\t' : ' ');
	output_hex(out, address, ADDRESS_WIDTH, ' ');
	if (texts->fields & SHOW(SYM)) {
		output_char(out, ' ');
		print_function(out, frame, name, texts->fields & SHOW(SYMOFF));
	}
	if (!is_inlined)
		frame_print_dso(out, frame, texts->fields, texts->options);
	if (texts->fields & SHOW(SRCLINE))
		print_source_line(out, frame, address, location, texts->options->full_source_paths);
	output_text(out, is_inlined ? " (inlined)\n" : texts->as_stack ? "\n" : "");
	return name && name_list_has_function(&texts->options->last_symbols, name);
}

static struct perch_error *look_up(struct frame_texts *texts, frame_id id)
{
	if (texts->fields & SHOW(SRCLINE) || shows_inlines(texts))
		return machine_name_frame(texts->machine, id, FRAME_SOURCE);
	if (texts->fields & SHOW(SYM) || texts->options->last_symbols.names.strings.count)
		return machine_name_frame(texts->machine, id, FRAME_SYMBOL);
	return NULL;
}

static struct perch_error *make_text(struct frame_texts *texts, frame_id id, uint64_t address)
{
	AUTO(output_release) struct output made = output_to(OUTPUT_TO_MEMORY);
	size_t start = texts->store.count;
	bool ends_stack = false;

	TRY(look_up(texts, id));
	const struct frame *frame = machine_frame(texts->machine, id);
	size_t levels = shows_inlines(texts) ? MAX(frame->source.count, 1) : 1;

	for (size_t i = 0; i < levels && !ends_stack; i++)
		ends_stack = print_level(texts, &made, frame, address, i, i + 1 < levels);
	TRY(output_flush(&made));
	if (start + made.size > INT32_MAX)
		return error_new(NULL, "the frames' names pass the limit of 2 GiB");
	TRY(vec_reserve(&texts->store, start + made.size + TEXT_BLOCK_SIZE));
	memcpy(texts->store.items + start, made.data, made.size);
	texts->store.count += made.size;
	texts->of_frame.items[id] = (struct frame_text){
		.address = address, .start = start, .size = made.size, .ends_stack = ends_stack
	};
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

/* Makes the text of frame @id show @address. */
static struct perch_error *prepare(struct frame_texts *texts, frame_id id, uint64_t address)
{
	struct frame_text *text = &texts->of_frame.items[id];

	if (!text->size)
		return make_text(texts, id, address);
	change_address(texts, text, address);
	return NULL;
}

/*
 * Copies frames while they are ready and short, which soon is nearly all of them. Gives how many.
 * With no @addresses, each text's own address is right.
 */
static inline size_t copy_ready(const struct frame_texts *texts, struct output *out,
				const frame_id *ids, const uint64_t *addresses, size_t count)
{
	const struct frame_text *all = texts->of_frame.items;
	const char *store = texts->store.items;
	char *end = output_reserve(out, MIN(count, BLOCKS_AT_ONCE) * TEXT_BLOCK_SIZE);
	size_t done = 0;

	if (!end)
		return 0;
	for (; done < MIN(count, BLOCKS_AT_ONCE) && likely(ids[done] != NEW_ADDRESS); done++) {
		struct frame_text text = all[ids[done]];

		if (unlikely((addresses && text.address != addresses[done]) ||
			     text.size - 1U >= TEXT_BLOCK_SIZE || text.ends_stack))
			break;
		memcpy(end, store + text.start, TEXT_BLOCK_SIZE);
		end += text.size;
	}
	out->size = end - out->data;
	return done;
}

/* Gives whether the stack ends with it. */
static bool copy_one(const struct frame_texts *texts, struct output *out, frame_id id)
{
	const struct frame_text *text = &texts->of_frame.items[id];

	output_bytes(out, texts->store.items + text->start, text->size);
	return text->ends_stack;
}

struct shown_frames {
	const frame_id *ids;
	const uint64_t *addresses;
	size_t count;
};

static struct shown_frames frames_of(const struct frame_texts *texts,
				     const struct resolved_sample *sample)
{
	if (texts->as_stack)
		return (struct shown_frames){ .ids = sample->frames,
					      .addresses = sample->addresses,
					      .count = sample->depth };
	return (struct shown_frames){ .ids = &sample->leaf,
				      .addresses = &sample->record->sample.ip,
				      .count = 1 };
}

struct perch_error *frame_texts_print(struct frame_texts *texts, struct output *out,
				      const struct resolved_sample *sample)
{
	struct shown_frames frames = frames_of(texts, sample);

	TRY(vec_resize(&texts->of_frame, machine_frame_count(texts->machine)));
	for (size_t i = 0; i < frames.count; i++) {
		i += copy_ready(texts, out, frames.ids + i, frames.addresses + i, frames.count - i);
		if (i == frames.count)
			break;
		const struct frame_text *text = &texts->of_frame.items[frames.ids[i]];

		if (!text->size || text->address != frames.addresses[i])
			TRY(prepare(texts, frames.ids[i], frames.addresses[i]));
		if (copy_one(texts, out, frames.ids[i]))
			break;
	}
	return NULL;
}

struct perch_error *frame_texts_encode(struct frame_texts *texts, frame_codes *codes,
				       const struct resolved_sample *sample)
{
	struct shown_frames frames = frames_of(texts, sample);

	TRY(vec_resize(&texts->of_frame, machine_frame_count(texts->machine)));
	TRY(vec_reserve(codes, codes->count + 4 * frames.count));
	for (size_t i = 0; i < frames.count; i++) {
		frame_id id = frames.ids[i];
		uint64_t address = frames.addresses[i];
		struct frame_text *text = &texts->of_frame.items[id];

		if (unlikely(!text->size) &&
		    machine_frame(texts->machine, id)->cpumode != PERF_RECORD_MISC_KERNEL)
			TRY(make_text(texts, id, address));
		if (unlikely(!text->size || text->address != address)) {
			text->address = address;
			codes->items[codes->count++] = NEW_ADDRESS;
			codes->items[codes->count++] = address >> 32;
			codes->items[codes->count++] = address;
		}
		codes->items[codes->count++] = id;
	}
	return NULL;
}

struct perch_error *frame_texts_print_codes(struct frame_texts *texts, struct output *out,
					    const uint32_t *codes, size_t count)
{
	bool has_ended = false;

	for (size_t i = 0; i < count; i++) {
		if (!has_ended)
			i += copy_ready(texts, out, codes + i, NULL, count - i);
		if (i == count)
			break;
		if (codes[i] == NEW_ADDRESS) {
			TRY(prepare(texts, codes[i + 3],
				    (uint64_t)codes[i + 1] << 32 | codes[i + 2]));
			i += 3;
		}
		has_ended = has_ended || copy_one(texts, out, codes[i]);
	}
	return NULL;
}

void frame_texts_release(struct frame_texts *texts)
{
	vec_release(&texts->of_frame);
	vec_release(&texts->store);
}
