/* Swaps a tracepoint's payload field by field, from its format, and refuses other payloads. */
#include "rewrite/payload_order.h"

#include <event-parse.h>

#include "base/text.h"
#include "data/tracing.h"

enum {
	MOST_PADDING = 11 /* the kernel rounds the payload up to 8 bytes, then its record too */
};

struct field {
	uint32_t offset, size; /* an array of size 0 runs to the end */
	uint32_t unit;	       /* the size of each number; 1 for bytes that stay as they are */
	/* The field is a 16-bit length and offset of its array, from the start or from its end. */
	bool is_dynamic, is_relative;
};

typedef VEC(struct field) plan;

static struct perch_error *refuse(const struct item *sample, const char *what)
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

/* The size of the numbers in @field; 0 if it holds something else. */
static uint32_t unit_of(const struct tep_format_field *field)
{
	const char *type = text_after(field->type, "__data_loc ")
				   ?: text_after(field->type, "__rel_loc ") ?: field->type;
	uint32_t unit =
		field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : (uint32_t)field->size;

	if (!strchr(type, '*')) {
		if (strstr(type, "struct ") || strstr(type, "union "))
			return 0;
		if (text_after(type, "__be") || text_after(type, "__le"))
			return 1; /* the same bytes on every machine */
	}
	if (field->flags & TEP_FIELD_IS_DYNAMIC && text_after(type, "cpumask_t"))
		return tep_get_long_size(field->event->tep);
	if (field->flags & TEP_FIELD_IS_ARRAY && field->arraylen && field->size > 0)
		unit = field->size / field->arraylen;
	else if (!unit && !field->size && text_after(type, "char"))
		unit = 1;
	return unit <= sizeof(uint64_t) && !(unit & (unit - 1)) ? unit : 0;
}

static struct perch_error *add_fields(plan *fields, const struct tep_format_field *field,
				      const struct item *sample)
{
	for (; field; field = field->next) {
		struct field planned = { field->offset, field->size, unit_of(field),
					 field->flags & TEP_FIELD_IS_DYNAMIC,
					 field->flags & TEP_FIELD_IS_RELATIVE };
		char what[128];

		snprintf(what, sizeof(what), "the raw field '%s %s'", field->type, field->name);
		if (!planned.unit || (planned.is_dynamic && planned.size != sizeof(uint32_t)))
			return refuse(sample, what);
		TRY(vec_push(fields, planned));
	}
	return NULL;
}

static struct perch_error *plan_for(struct payload_order *order, const struct recording *recording,
				    const struct item *sample, const plan **found)
{
	struct map_entry *entry = NEED(map_entry(&order->plans, sample->event->index));

	*found = entry->pointer;
	if (*found)
		return NULL;
	*found = entry->pointer = NEED(calloc(1, sizeof(plan)));
	if (!order->formats)
		TRY(tracing_load(features_span(&recording->features, FEATURE_TRACING_DATA),
				 &order->formats));
	struct tep_event *format = tep_find_event(order->formats, sample->event->attr.config);

	if (!format)
		return refuse(sample, "raw data whose format was not recorded");
	TRY(add_fields(entry->pointer, format->format.common_fields, sample));
	return add_fields(entry->pointer, format->format.fields, sample);
}

/* Copies a range of @from to @to, each @unit of it reversed. Gives where the range ends. */
static size_t swap_range(struct span from, uint8_t *to, uint64_t start, uint64_t size, size_t unit)
{
	size_t end = MIN(start + size, from.size);

	for (; start + unit <= end; start += unit)
		for (size_t i = 0; i < unit; i++)
			to[start + i] = from.data[start + unit - 1 - i];
	return end;
}

static size_t swap_field(const struct field *field, struct span from, bool is_foreign, uint8_t *to)
{
	if (!field->is_dynamic)
		return swap_range(from, to, field->offset, field->size ?: from.size, field->unit);
	struct cursor c = cursor_over(from.data, from.size, is_foreign);

	cursor_take(&c, field->offset, 1);
	uint32_t place = cursor_u32(&c);
	size_t end = swap_range(from, to, field->offset, field->size, field->size);
	size_t array_end =
		swap_range(from, to, (place & UINT16_MAX) + (field->is_relative ? end : 0),
			   place >> 16, field->unit);

	return MAX(end, array_end);
}

static struct perch_error *swap_tracepoint(struct payload_order *order,
					   const struct recording *recording, struct item *sample)
{
	struct span *raw = &sample->record.sample.raw;
	const plan *fields;
	size_t described = 0;

	TRY(plan_for(order, recording, sample, &fields));
	order->raw.size = 0;
	uint8_t *swapped = memcpy(NEED(bytes_extend(&order->raw, raw->size)), raw->data, raw->size);

	vec_for_each(field, fields) {
		size_t end = swap_field(field, *raw, recording->is_foreign, swapped);

		described = MAX(described, end);
	}
	struct span rest = { raw->data + described, raw->size - described };

	if (rest.size > MOST_PADDING && !is_zero(rest))
		return refuse(sample, "raw data that its format does not describe");
	raw->data = swapped;
	return NULL;
}

struct perch_error *payload_order_swap(struct payload_order *order,
				       const struct recording *recording, struct item *sample)
{
	const struct sample *fields = &sample->record.sample;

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
	vec_for_each(entry, &order->plans.entries) {
		if (entry->pointer)
			vec_release(entry->pointer);
		free(entry->pointer);
	}
	map_release(&order->plans);
	bytes_release(&order->raw);
	tracing_release(&order->formats);
}
