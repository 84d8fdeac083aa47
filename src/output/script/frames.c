#include "output/script/frames.h"

#include "machine/sites.h"

enum {
	ADDRESS_WIDTH = 16,
};

/* A frame's code is its id. With this bit, the address to print follows, in two halves. */
#define OTHER_ADDRESS (1U << 31)

struct frame_text {
	uint64_t address; /* the one in the text: each process has its own */
	uint32_t start;	  /* in the store */
	uint32_t size : 30, ends_stack : 1, is_wanted : 1;
};

struct frame_wish {
	struct frame_texts *texts;
	uint64_t address;
	frame_id id;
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
	if (with_offset && symbol_is_named(frame->symbol))
		print_offset(out, frame->offset - frame->symbol->start);
}

void frame_print_symbol(struct output *out, const struct frame *frame, bool with_offset)
{
	print_function(out, frame, symbol_exact_name(frame->symbol), with_offset);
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

static bool ends_stack(const struct frame_texts *texts, const char *name)
{
	return name && name_list_has_function(&texts->options->last_symbols, name);
}

/* The function at @level of those that are inlined there. Gives whether the stack ends with it. */
static bool print_level(const struct frame_texts *texts, struct output *out,
			const struct frame *frame, uint64_t address, size_t level, bool is_inlined)
{
	const struct source_location *location =
		frame->source.count ? &frame->source.items[level] : NULL;
	const char *name =
		is_inlined ? location_exact_function(location) : symbol_exact_name(frame->symbol);
	const char *familiar = site_function(
		&(struct site){ .frame = frame, .location = location, .is_inlined = is_inlined });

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
	return ends_stack(texts, name) || (familiar != name && ends_stack(texts, familiar));
}

static struct perch_error *look_up(struct frame_texts *texts, const frame_id *ids, size_t count)
{
	if (texts->fields & SHOW(SRCLINE) || shows_inlines(texts))
		return machine_name_these(texts->machine, ids, count, FRAME_SOURCE);
	if (texts->fields & SHOW(SYM) || texts->options->last_symbols.names.strings.count)
		return machine_name_these(texts->machine, ids, count, FRAME_SYMBOL);
	return NULL;
}

static struct perch_error *make_text(struct frame_texts *texts, frame_id id)
{
	const struct frame *frame = machine_frame(texts->machine, id);
	size_t levels = shows_inlines(texts) ? MAX(frame->source.count, 1) : 1;
	struct frame_text *text = &texts->of_frame.items[id];

	text->start = texts->store.size;
	for (size_t i = 0; i < levels && !text->ends_stack; i++)
		text->ends_stack =
			print_level(texts, &texts->store, frame, text->address, i, i + 1 < levels);
	text->size = texts->store.size - text->start;
	if (texts->store.size >> 30)
		return error_new(NULL, "the frames' names pass the limit of 1 GiB");
	return NULL;
}

struct perch_error *frame_texts_make(struct frame_texts *texts, bool with_kernel)
{
	if (with_kernel) {
		vec_for_each(id, &texts->wanted_in_kernel)
			TRY(vec_push(&texts->wanted, *id));
		texts->wanted_in_kernel.count = 0;
	}
	TRY(look_up(texts, texts->wanted.items, texts->wanted.count));
	vec_for_each(id, &texts->wanted)
		TRY(make_text(texts, *id));
	texts->wanted.count = 0;
	return output_flush(&texts->store);
}

bool frame_texts_await_kernel(const struct frame_texts *texts)
{
	vec_for_each(id, &texts->wanted_in_kernel) {
		struct dso *dso = machine_frame(texts->machine, *id)->dso;

		if (dso && dso->key.kind == DSO_KERNEL)
			return dso_is_loading(dso);
	}
	return false;
}

struct perch_error *frame_codes_want(struct frame_codes *codes)
{
	vec_for_each(wish, &codes->wishes) {
		struct frame_texts *texts = wish->texts;

		TRY(vec_cover(&texts->of_frame, wish->id));
		if (texts->of_frame.items[wish->id].is_wanted)
			continue;
		texts->of_frame.items[wish->id] =
			(struct frame_text){ .address = wish->address, .is_wanted = true };
		if (machine_frame(texts->machine, wish->id)->cpumode == PERF_RECORD_MISC_KERNEL)
			TRY(vec_push(&texts->wanted_in_kernel, wish->id));
		else
			TRY(vec_push(&texts->wanted, wish->id));
	}
	codes->wishes.count = 0;
	return NULL;
}

struct perch_error *frame_texts_encode(struct frame_texts *texts, struct frame_codes *codes,
				       const struct resolved_sample *sample)
{
	const frame_id *ids = texts->as_stack ? sample->frames : &sample->leaf;
	const uint64_t *addresses =
		texts->as_stack ? sample->addresses : &sample->record->sample.ip;
	size_t count = texts->as_stack ? sample->depth : 1, known = texts->of_frame.count;
	const struct frame_text *all = texts->of_frame.items;

	TRY(vec_reserve(&codes->all, codes->all.count + 3 * count + 1));
	uint32_t *next = codes->all.items + codes->all.count;

	for (size_t i = 0; i < count; i++) {
		bool is_wanted = ids[i] < known && all[ids[i]].is_wanted;

		if (likely(is_wanted && all[ids[i]].address == addresses[i])) {
			*next++ = ids[i];
			continue;
		}
		*next++ = ids[i] | OTHER_ADDRESS;
		*next++ = addresses[i] >> 32;
		*next++ = addresses[i];
		if (!is_wanted)
			TRY(vec_push(&codes->wishes,
				     (struct frame_wish){ texts, addresses[i], ids[i] }));
	}
	codes->all.count = next - codes->all.items;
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
static void change_address(char *text, size_t size, uint64_t address)
{
	for (char *at = text; at; at = memchr(at + 1, '\t', text + size - at - 1))
		overwrite_address(at + 1, address);
}

void frame_texts_prefetch(const struct frame_texts *texts, uint32_t code, bool with_text)
{
	frame_id id = code & ~OTHER_ADDRESS;

	if (id >= texts->of_frame.count)
		return;
	const struct frame_text *text = &texts->of_frame.items[id];

	if (!with_text) {
		PREFETCH(text);
		return;
	}
	for (size_t at = 0; at <= OUTPUT_SLACK; at += 64)
		PREFETCH(texts->store.data + text->start + at);
}

void frame_texts_print(const struct frame_texts *texts, struct output *out, const uint32_t *codes,
		       size_t count)
{
	const struct frame_text *all = texts->of_frame.items;
	const char *store = texts->store.data;
	size_t size = out->size; /* not in memory, where each copy might change it */

	for (const uint32_t *code = codes; code < codes + count; code++) {
		const struct frame_text *text = &all[*code & ~OTHER_ADDRESS];
		size_t length = text->size;

		if (unlikely(size + length >= out->capacity)) {
			out->size = size;
			if (!output_make_room(out, length))
				return;
			size = out->size;
		}
		output_move(out->data + size, store + text->start, length, OUTPUT_SLACK);
		if (unlikely(*code & OTHER_ADDRESS)) {
			uint64_t address = (uint64_t)code[1] << 32 | code[2];

			code += 2;
			if (address != text->address)
				change_address(out->data + size, length, address);
		}
		size += length;
		if (unlikely(text->ends_stack))
			break;
	}
	out->size = size;
}

void frame_texts_release(struct frame_texts *texts)
{
	vec_release(&texts->of_frame);
	output_release(&texts->store);
	vec_release(&texts->wanted);
	vec_release(&texts->wanted_in_kernel);
}
