#include "stream/stages/payload_order.h"

#include <stdio.h>

#include "tracefmt/payload.h"

enum {
	MOST_PADDING = 11 /* the kernel rounds the payload up to 8 bytes, then its record too */
};

static struct perch_error *refuse(const struct record *sample, const char *what)
{
	return error_new("keep the byte order, or record without it",
			 "cannot change the byte order of %s in the samples of '%s'", what,
			 sample->event->name);
}

static bool is_zero(struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		if (bytes.data[i])
			return false;
	return true;
}

static struct perch_error *refuse_field(const struct record *sample,
					const struct trace_field *field)
{
	char what[128];

	snprintf(what, sizeof(what), "the raw field '%s %s'", field->type_name, field->name);
	return refuse(sample, what);
}

static struct perch_error *swap_tracepoint(struct payload_order *order,
					   const struct recording *recording, struct record *sample)
{
	struct span *raw = &sample->sample.raw;
	size_t described = 0;

	TRY(tracing_load(&order->tracing,
			 features_span(&recording->features, FEATURE_TRACING_DATA)));
	const struct trace_format *format =
		tracing_find(&order->tracing, sample->event->attr.config);

	if (!format)
		return refuse(sample, "raw data whose format was not recorded");
	order->raw.size = 0;
	uint8_t *swapped = memcpy(NEED(bytes_extend(&order->raw, raw->size)), raw->data, raw->size);

	vec_for_each(field, &format->fields) {
		size_t unit = trace_field_unit(field);

		if (!unit || (field->is_dynamic && field->size != sizeof(uint32_t)))
			return refuse_field(sample, field);
		size_t end = trace_field_swap(field, unit, *raw, swapped);

		described = MAX(described, end);
	}
	struct span rest = { raw->data + described, raw->size - described };

	if (rest.size > MOST_PADDING && !is_zero(rest))
		return refuse(sample, "raw data that its format does not describe");
	raw->data = swapped;
	return NULL;
}

struct perch_error *payload_order_swap(struct payload_order *order,
				       const struct recording *recording, struct record *sample)
{
	const struct sample *fields = &sample->sample;

	if (fields->user_stack.used)
		return refuse(sample, "the copy of the user stack (STACK_USER)");
	if (fields->aux.size)
		return refuse(sample, "the AUX data");
	if (!is_zero(fields->rest))
		return refuse(sample, "fields newer than perch");
	if (is_zero(fields->raw))
		return NULL;
	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return refuse(sample, "the raw data (RAW)");
	return swap_tracepoint(order, recording, sample);
}

void payload_order_release(struct payload_order *order)
{
	bytes_release(&order->raw);
	tracing_release(&order->tracing);
}
