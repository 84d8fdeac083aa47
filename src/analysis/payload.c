#include "analysis/payload.h"

#include <errno.h>

#include "base/text.h"
#include "tracefmt/payload.h"
#include "tracefmt/print_format.h"

struct payloads {
	const struct recording *recording;
	struct machine *machine;
	const struct notes *notes;
	struct tracing tracing;
	struct map prints; /* by id */
	struct trace_printer printer;
	bool has_warned_of_format, has_warned_of_damage;
	/* For find_function(). */
	const struct resolved_sample *sample;
	struct perch_error *naming_error;
};

static const char *find_function(void *context, uint64_t address, uint64_t *start)
{
	struct payloads *payloads = context;
	struct frame frame = {};

	if (!payloads->naming_error)
		payloads->naming_error =
			machine_peek(payloads->machine, payloads->sample->task, address, &frame);
	if (!frame.symbol || frame.cpumode != PERF_RECORD_MISC_KERNEL)
		return NULL;
	*start = address - (frame.offset - frame.symbol->start);
	return frame.symbol->name;
}

struct perch_error *payloads_new(const struct recording *recording, struct machine *machine,
				 const struct notes *notes, struct payloads **payloads)
{
	struct payloads *made = *payloads = NEED(malloc(sizeof(*made)));

	*made = (struct payloads){ .recording = recording, .machine = machine, .notes = notes };
	made->printer = (struct trace_printer){ .tracing = &made->tracing,
						.find_function = find_function,
						.context = made,
						.text = output_to(OUTPUT_TO_MEMORY) };
	return NULL;
}

void payloads_free(struct payloads *payloads)
{
	tracing_release(&payloads->tracing);
	map_release(&payloads->prints);
	output_release(&payloads->printer.text);
	free(payloads);
}

static struct perch_error *load_formats(struct payloads *payloads)
{
	AUTO(error_release)
	struct perch_error *error =
		tracing_load(&payloads->tracing,
			     features_span(&payloads->recording->features, FEATURE_TRACING_DATA));

	if (error && error->os_code == ENOMEM)
		return TAKE(error);
	if (error)
		note(payloads->notes, NOTE_WARNING, "payloads may be left out: %s", error->message);
	return NULL;
}

static struct perch_error *find_print(struct payloads *payloads, const struct trace_format *format,
				      const struct print_format **found)
{
	struct map_entry *entry = NEED(map_entry(&payloads->prints, format->id));

	if (!entry->pointer) {
		struct print_format *print =
			NEED(arena_new(&payloads->tracing.arena, struct print_format, 1));

		TRY(print_format_parse(print, format, &payloads->tracing.arena));
		if (print->is_too_deep)
			note(payloads->notes, NOTE_WARNING,
			     "the format of %s passes the limit of %d levels; its fields are "
			     "listed",
			     format->name, TRACE_MAX_NESTING);
		entry->pointer = print;
	}
	*found = entry->pointer;
	return NULL;
}

/* Tabs are kept, and line breaks where the format has some of its own. */
static void print_masked(struct output *out, char *text, size_t length, bool has_lines)
{
	while (length && text[length - 1] == '\n')
		length--;
	for (size_t start = 0, end = 0; length && end <= length; end++) {
		if (end == length || text[end] == '\t' || (text[end] == '\n' && has_lines)) {
			text_mask_controls(text + start, end - start);
			start = end + 1;
		}
	}
	output_bytes(out, text, length);
}

static struct perch_error *leave_out(struct payloads *payloads, bool *has_warned, const char *why)
{
	if (!*has_warned)
		note(payloads->notes, NOTE_WARNING, "payloads of %s are left out: %s",
		     payloads->sample->event->name, why);
	*has_warned = true;
	return NULL;
}

struct perch_error *payload_print(struct payloads *payloads, struct output *out,
				  const struct resolved_sample *sample)
{
	struct span payload = sample->record->sample.raw;
	struct output *text = &payloads->printer.text;
	const struct print_format *print;

	/* With :S, a member's sample has the payload of its leader. */
	if (!payload.size || sample->event != sample->record->event ||
	    sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	payloads->sample = sample;
	TRY(load_formats(payloads));
	const struct trace_format *format =
		tracing_find(&payloads->tracing, sample->event->attr.config);

	if (!format)
		return leave_out(payloads, &payloads->has_warned_of_format,
				 "the recording does not give their format");
	if (!trace_payload_fits(format, payload))
		return leave_out(payloads, &payloads->has_warned_of_damage,
				 "some do not fit their format");
	TRY(find_print(payloads, format, &print));
	bool has_text = print_format_apply(&payloads->printer, print, payload) ||
			trace_payload_list(text, format, payload);

	TRY(TAKE(payloads->naming_error));
	TRY(output_flush(text));
	if (!has_text)
		return leave_out(payloads, &payloads->has_warned_of_damage,
				 "some pass the limit of 256 KiB of text");
	print_masked(out, text->data, text->size, print->has_lines);
	return NULL;
}
