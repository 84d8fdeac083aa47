#include "tracefmt/payload.h"

#include <inttypes.h>

#include "tracefmt/byte_text.h"
#include "tracefmt/print_format.h"

bool trace_payload_fits(const struct trace_format *format, struct span payload)
{
	uint64_t id;

	vec_for_each(field, &format->fields)
		if (trace_field_bytes(field, payload).overrun)
			return false;
	return trace_field_number(format->fields.items, payload, &id) && id == format->id;
}

static bool is_printable(struct cursor text)
{
	for (uint8_t c; (c = cursor_u8(&text));)
		if (c > '~' || (c < ' ' && !strchr("\t\n\r", c)))
			return false;
	return true;
}

static void print_field(struct output *out, const struct trace_field *field, struct span payload)
{
	struct cursor bytes = trace_field_bytes(field, payload);
	bool is_long = strstr(field->type_name, "long");
	uint64_t value;

	output_printf(out, " %s=", field->name);
	if (!trace_field_number(field, payload, &value)) {
		bool is_text = field->is_text && !strstr(field->type_name, "u8") &&
			       !strstr(field->type_name, "unsigned") && is_printable(bytes);

		output_text(out, is_text ? "" : "ARRAY[");
		if (is_text)
			output_printf(out, "%.*s", (int)cursor_left(&bytes), bytes.pos);
		else
			byte_text_hex(out, bytes, ", ");
		output_text(out, is_text ? "" : "]");
	} else if (field->is_pointer || (is_long && !field->type.is_signed)) {
		output_printf(out, "0x%" PRIx64, value);
	} else {
		output_printf(out, field->type.is_signed ? "%" PRId64 : "%" PRIu64, value);
	}
}

bool trace_payload_list(struct output *out, const struct trace_format *format, struct span payload)
{
	out->size = 0;
	output_text(out, "[FAILED TO PARSE]");
	vec_for_each(field, &format->fields)
		if (!field->is_common && out->size <= TRACE_MAX_TEXT_SIZE)
			print_field(out, field, payload);
	return out->size <= TRACE_MAX_TEXT_SIZE;
}

size_t trace_field_unit(const struct trace_field *field)
{
	const char *type = field->type_name;

	if (!field->is_pointer && (strstr(type, "struct ") || strstr(type, "union ")))
		return 0;
	if (!field->is_pointer && (strstr(type, "__be") || strstr(type, "__le")))
		return 1;
	return field->type.size;
}

/* Copies @part of @from to its place in @to, each @unit of it reversed. Gives where it ends. */
static size_t swap_part(struct span from, uint8_t *to, struct cursor part, size_t unit)
{
	size_t end = part.overrun ? from.size : (size_t)(part.end - from.data);

	for (const uint8_t *number; (number = cursor_take(&part, 1, unit));)
		for (size_t i = 0; i < unit; i++)
			to[number - from.data + i] = number[unit - 1 - i];
	return end;
}

size_t trace_field_swap(const struct trace_field *field, size_t unit, struct span from, uint8_t *to)
{
	struct trace_field data_loc = { .offset = field->offset, .size = sizeof(uint32_t) };
	size_t end = swap_part(from, to, trace_field_bytes(field, from), unit);
	size_t data_loc_end =
		field->is_dynamic
			? swap_part(from, to, trace_field_bytes(&data_loc, from), data_loc.size)
			: 0;

	return MAX(end, data_loc_end);
}
