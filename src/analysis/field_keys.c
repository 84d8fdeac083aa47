#include "analysis/field_keys.h"

#include <inttypes.h>

#include "analysis/payload.h"
#include "analysis/text_keys.h"
#include "base/text.h"
#include "tracefmt/byte_text.h"

enum {
	MOST_FIELD_KEYS = 16384
};

struct field_key {
	struct key key; /* first, so that read() can find the rest */
	const struct trace_field *field;
	bool is_raw;
};

static void print_raw(struct output *out, const struct trace_field *field, struct span payload)
{
	struct cursor bytes = trace_field_bytes(field, payload);
	uint64_t value;

	if (!cursor_left(&bytes))
		return;
	if (trace_field_number(field, payload, &value))
		output_printf(out,
			      field->is_pointer	      ? "0x%" PRIx64
			      : field->type.is_signed ? "%" PRId64
						      : "%" PRIu64,
			      value);
	else if (field->is_text)
		output_bytes(out, bytes.pos, strnlen((const char *)bytes.pos, cursor_left(&bytes)));
	else
		byte_text_hex(out, bytes, "");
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
	const struct resolved_sample *sample = from->sample;
	const char *word = NULL;

	if (sample->event != key->key.only_event || sample->event != sample->record->event)
		return text_key_number(scope, &text, number);
	if (!key->is_raw && trace_field_is_number(key->field)) {
		TRY(payload_print(scope->options.context, &whole, sample));
		output_char(&whole, '\0');
		TRY(output_flush(&whole));
		word = find_word(whole.data, key->field->name);
	}
	if (word)
		output_bytes(&text, word, strcspn(word, " "));
	else
		print_raw(&text, key->field, sample->record->sample.raw);
	return text_key_number(scope, &text, number);
}

/* Room for any value, as perf leaves. */
static uint8_t width_of(const struct trace_field *field)
{
	if (trace_field_is_number(field))
		return 2 * field->size + 2;
	return field->is_dynamic ? 0 : MIN(field->size, UINT8_MAX);
}

static struct perch_error *add_field(struct field_keys *keys, const struct recorded_event *event,
				     const struct trace_field *field, bool is_raw)
{
	vec_for_each(known, &keys->all)
		if ((*known)->key.only_event == event && (*known)->field == field &&
		    (*known)->is_raw == is_raw)
			return vec_push(&keys->found, &(*known)->key);
	if (keys->all.count == MOST_FIELD_KEYS)
		return error_new("sort by trace, or name the fields",
				 "the tracepoints' fields pass the limit of %d keys",
				 MOST_FIELD_KEYS);
	struct field_key *added = NEED(arena_new(&keys->arena, struct field_key, 1));

	*added = (struct field_key){
		.key = { .name = field->name,
			 .heading = field->name,
			 .basis = KEY_OF_NUMBER,
			 .needs_field = PERF_SAMPLE_RAW,
			 .read = read_field,
			 .identify = text_key_identify,
			 .only_event = event,
			 .aligns_right = true,
			 .least_width = width_of(field) },
		.field = field,
		.is_raw = is_raw,
	};
	TRY(vec_push(&keys->all, added));
	return vec_push(&keys->found, &added->key);
}

static struct perch_error *find_in_event(struct field_keys *keys,
					 const struct recorded_event *event, const char *name,
					 bool is_raw)
{
	const struct trace_format *format = tracing_find(&keys->tracing, event->attr.config);

	if (!format)
		return NULL;
	vec_for_each(field, &format->fields)
		if (text_equals(name, field->name) || (text_equals(name, "*") && !field->is_common))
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
	AUTO(memory_release)
	char *copy = NEED(strdup(text_equals(name, "trace_fields") ? "*" : name));
	bool asks_raw = text_ends_with(copy, raw_suffix);

	keys->found.count = 0;
	TRY(tracing_load(&keys->tracing,
			 features_span(&keys->recording->features, FEATURE_TRACING_DATA)));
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
	tracing_release(&keys->tracing);
	vec_release(&keys->all);
	vec_release(&keys->found);
	arena_release(&keys->arena);
}
