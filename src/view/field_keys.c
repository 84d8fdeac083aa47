#include "view/field_keys.h"

#include <event-parse.h>
#include <inttypes.h>

#include "base/text.h"
#include "data/tracing.h"
#include "view/payload.h"
#include "view/text_keys.h"

struct field_key {
	struct key key; /* first, so that read() can find the rest */
	const struct tep_format_field *field;
	bool is_raw;
};

static uint64_t read_number(struct cursor *c, size_t size, bool is_signed)
{
	uint64_t value = size == 1   ? cursor_u8(c)
			 : size == 2 ? cursor_u16(c)
			 : size == 4 ? cursor_u32(c)
				     : cursor_u64(c);
	uint64_t sign = is_signed ? 1ULL << (size * 8 - 1) : 0;

	return (value ^ sign) - sign;
}

static struct cursor part_of(struct span payload, bool swap, uint64_t offset, uint64_t size)
{
	struct cursor whole = cursor_over(payload.data, payload.size, swap);

	cursor_take(&whole, offset, 1);
	return cursor_split(&whole, size);
}

/* Empty if the payload does not hold them. */
static struct cursor bytes_of(const struct tep_format_field *field, struct span payload)
{
	bool swap = tep_is_file_bigendian(field->event->tep) != HOST_IS_BIG_ENDIAN;
	uint64_t offset = (unsigned)field->offset, size = (unsigned)field->size;
	struct cursor bytes = part_of(payload, swap, offset, size);

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return bytes;
	uint32_t location = cursor_u32(&bytes);
	uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0;

	return part_of(payload, swap, base + (location & UINT16_MAX), location >> 16);
}

static bool is_number(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	       (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8);
}

static void print_raw(struct output *out, const struct tep_format_field *field, struct span payload)
{
	struct cursor bytes = bytes_of(field, payload);
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;

	if (!cursor_left(&bytes))
		return;
	if (is_number(field)) {
		uint64_t value = read_number(&bytes, field->size, is_signed);

		if (field->flags & TEP_FIELD_IS_POINTER)
			output_printf(out, "0x%" PRIx64, value);
		else
			output_printf(out, is_signed ? "%" PRId64 : "%" PRIu64, value);
	} else if (field->flags & TEP_FIELD_IS_STRING) {
		output_bytes(out, bytes.pos, strnlen((const char *)bytes.pos, cursor_left(&bytes)));
	} else {
		while (cursor_left(&bytes))
			output_hex(out, cursor_u8(&bytes), 2, '0');
	}
}

/* The word after "NAME=" in a tracepoint's own text, or NULL. */
static const char *find_word(const char *text, const char *name)
{
	for (const char *at = text; at; at = strchr(at, ' ')) {
		at += *at == ' ';
		const char *rest = text_after(at, name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

static struct perch_error *read_field(struct key_scope *scope, const struct key_sample *from,
				      uint64_t *number)
{
	const struct field_key *key = (const struct field_key *)from->key;
	AUTO(output_release) struct output whole = output_to(OUTPUT_TO_MEMORY);
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);
	const struct profile_sample *sample = from->sample;
	const char *word = NULL;

	if (sample->event != key->key.only_event || sample->event != sample->item->event)
		return text_key_number(scope, &text, number);
	if (!key->is_raw && is_number(key->field)) {
		TRY(payload_print(scope->options.context, &whole, sample));
		output_char(&whole, '\0');
		TRY(output_flush(&whole));
		word = find_word(whole.data, key->field->name);
	}
	if (word)
		output_bytes(&text, word, strcspn(word, " "));
	else
		print_raw(&text, key->field, sample->item->record.sample.raw);
	return text_key_number(scope, &text, number);
}

/* Room for any value, as perf leaves. */
static uint8_t width_of(const struct tep_format_field *field)
{
	if (is_number(field))
		return 2 * field->size + 2;
	return field->flags & TEP_FIELD_IS_DYNAMIC ? 0 : MIN((unsigned)field->size, UINT8_MAX);
}

static struct perch_error *add_field(struct field_keys *keys, const struct recorded_event *event,
				     const struct tep_format_field *field, bool is_raw)
{
	vec_for_each(known, &keys->all)
		if ((*known)->key.only_event == event && (*known)->field == field &&
		    (*known)->is_raw == is_raw)
			return vec_push(&keys->found, &(*known)->key);
	struct field_key *added = NEED(arena_new(&keys->arena, struct field_key, 1));

	*added = (struct field_key){
		{ field->name, field->name, KEY_OF_NUMBER, PERF_SAMPLE_RAW, read_field,
		  text_key_identify, .only_event = event, .aligns_right = true,
		  .least_width = width_of(field) },
		field,
		is_raw,
	};
	TRY(vec_push(&keys->all, added));
	return vec_push(&keys->found, &added->key);
}

static struct perch_error *find_in_event(struct field_keys *keys,
					 const struct recorded_event *event, const char *name,
					 bool is_raw)
{
	const struct tep_event *format = tep_find_event(keys->formats, (int)event->attr.config);

	if (!format)
		return NULL;
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next)
		if (text_equals(name, "*") || text_equals(name, field->name))
			TRY(add_field(keys, event, field, is_raw));
	for (const struct tep_format_field *field = format->format.common_fields; field;
	     field = field->next)
		if (text_equals(name, field->name))
			TRY(add_field(keys, event, field, is_raw));
	return NULL;
}

/* By part of its name, or as "%N", from 1. */
static bool is_meant(const struct recorded_event *event, const char *text)
{
	uint64_t position;

	if (*text == '%' && text_to_u64(text + 1, &position))
		return position == (uint64_t)event->index + 1;
	return strstr(event->name, text);
}

struct perch_error *field_keys_find(struct field_keys *keys, const char *name)
{
	static const char raw_suffix[] = "/raw";
	const struct bytes *data = &keys->recording->features.sections[FEATURE_TRACING_DATA].bytes;
	AUTO(memory_release)
	char *copy = NEED(strdup(text_equals(name, "trace_fields") ? "*" : name));
	bool asks_raw = text_ends_with(copy, raw_suffix);

	keys->found.count = 0;
	if (!data->size)
		return NULL;
	if (!keys->formats)
		TRY(tracing_load(bytes_span(data), &keys->formats));
	if (asks_raw)
		copy[strlen(copy) - strlen(raw_suffix)] = '\0';
	char *dot = strrchr(copy, '.');

	if (dot)
		*dot = '\0';
	vec_for_each(event, &keys->recording->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && (!dot || is_meant(*event, copy)))
			TRY(find_in_event(keys, *event, dot ? dot + 1 : copy,
					  asks_raw || keys->are_raw));
	return NULL;
}

void field_keys_release(struct field_keys *keys)
{
	tracing_release(&keys->formats);
	vec_release(&keys->all);
	vec_release(&keys->found);
	arena_release(&keys->arena);
}
