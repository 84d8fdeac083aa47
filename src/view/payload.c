#include "view/payload.h"

#include <event-parse.h>

#include "base/text.h"
#include "data/tracing.h"

/* libtraceevent trusts a payload's strings to end, so it is given a copy with zeros after it. */
enum {
	GUARD_SIZE = 64
};

struct payloads {
	const struct recording *recording;
	struct profile *profile;
	const struct notes *notes;
	struct tep_handle *formats; /* NULL if the recording has none that can be read */
	bool has_loaded, has_warned_of_format, has_warned_of_damage;
	struct trace_seq text;
	VEC(uint8_t) copy;
	/* For name_function(), which libtraceevent calls. */
	const struct profile_sample *sample;
	struct perch_error *naming_error;
};

struct perch_error *payloads_new(const struct recording *recording, struct profile *profile,
				 const struct notes *notes, struct payloads **payloads)
{
	*payloads = NEED(malloc(sizeof(**payloads)));
	**payloads = (struct payloads){ recording, profile, notes };
	trace_seq_init(&(*payloads)->text);
	return NULL;
}

void payloads_free(struct payloads *payloads)
{
	if (payloads->formats)
		tep_free(payloads->formats);
	trace_seq_destroy(&payloads->text);
	vec_release(&payloads->copy);
	free(payloads);
}

/* For %ps: the kernel function at *@address, which becomes that of its start. */
static char *name_function(void *context, unsigned long long *address, char **module)
{
	struct payloads *payloads = context;
	struct frame frame = {};

	if (!payloads->naming_error)
		payloads->naming_error =
			profile_peek(payloads->profile, payloads->sample, *address, &frame);
	if (!frame.symbol || frame.cpumode != PERF_RECORD_MISC_KERNEL)
		return NULL;
	*address -= frame.offset - frame.symbol->start;
	*module = NULL;
	return (char *)frame.symbol->name;
}

static struct perch_error *load_formats(struct payloads *payloads)
{
	const struct bytes *data =
		&payloads->recording->features.sections[FEATURE_TRACING_DATA].bytes;
	struct tep_handle *formats = NULL;

	payloads->has_loaded = true;
	if (!data->size)
		return NULL;
	AUTO(error_release)
	struct perch_error *error = tracing_load(bytes_span(data), &formats);
	if (error) {
		note(payloads->notes, NOTE_WARNING, "payloads are left out: %s", error->message);
		payloads->has_warned_of_format = true;
		return NULL;
	}
	payloads->formats = formats;
	return tep_set_function_resolver(formats, name_function, payloads) ? error_no_memory()
									   : NULL;
}

static bool fields_fit(const struct tep_format_field *field, struct span payload)
{
	for (; field; field = field->next) {
		uint64_t end = (uint64_t)(unsigned)field->offset + (unsigned)field->size;

		if (end > payload.size)
			return false;
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;
		uint32_t location = tep_read_number(field->event->tep, payload.data + field->offset,
						    field->size);
		uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? end : 0;

		if (base + (location & UINT16_MAX) + (location >> 16) > payload.size)
			return false;
	}
	return true;
}

/* Tabs are kept, and line breaks where the format has some of its own. */
static void print_masked(struct output *out, char *text, size_t length, bool has_lines)
{
	while (length && text[length - 1] == '\n')
		length--;
	for (size_t start = 0, end = 0; end <= length; end++) {
		if (end == length || text[end] == '\t' || (text[end] == '\n' && has_lines)) {
			text_mask_controls(text + start, end - start);
			start = end + 1;
		}
	}
	output_bytes(out, text, length);
}

static struct perch_error *print_by_format(struct payloads *payloads, struct output *out,
					   const struct tep_event *format, struct span payload)
{
	struct trace_seq *text = &payloads->text;
	struct tep_record record = { .size = (int)payload.size };

	payloads->copy.count = 0;
	TRY(vec_resize(&payloads->copy, payload.size + GUARD_SIZE));
	record.data = memcpy(payloads->copy.items, payload.data, payload.size);
	trace_seq_reset(text);
	tep_print_event(payloads->formats, text, &record, "%s", TEP_PRINT_INFO);
	TRY(TAKE(payloads->naming_error));
	if (text->state != TRACE_SEQ__GOOD)
		return error_no_memory();
	print_masked(out, text->buffer, text->len,
		     format->print_fmt.format && strstr(format->print_fmt.format, "\\n"));
	return NULL;
}

static void warn_once(struct payloads *payloads, bool *has_warned, const char *why)
{
	if (!*has_warned)
		note(payloads->notes, NOTE_WARNING, "payloads of %s are left out: %s",
		     payloads->sample->event->name, why);
	*has_warned = true;
}

struct perch_error *payload_print(struct payloads *payloads, struct output *out,
				  const struct profile_sample *sample)
{
	struct span payload = sample->item->record.sample.raw;
	struct tep_record start = { .data = (void *)payload.data, .size = (int)payload.size };
	const struct tep_event *format = NULL;

	/* With :S, a member's sample has the payload of its leader. */
	if (!payload.size || sample->event != sample->item->event ||
	    sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	payloads->sample = sample;
	if (!payloads->has_loaded)
		TRY(load_formats(payloads));
	if (payloads->formats)
		format = tep_find_event(payloads->formats, (int)sample->event->attr.config);
	if (!format)
		warn_once(payloads, &payloads->has_warned_of_format,
			  "the recording does not give their format");
	else if (!fields_fit(format->format.common_fields, payload) ||
		 !fields_fit(format->format.fields, payload) ||
		 tep_data_type(payloads->formats, &start) != format->id)
		warn_once(payloads, &payloads->has_warned_of_damage,
			  "some do not fit their format");
	else
		return print_by_format(payloads, out, format, payload);
	return NULL;
}
