/* tracefmt/format.c: reads the lines of a format file, and finds fields in payloads. */
#include "tracefmt/format.h"

#include <ctype.h>

#include "base/text.h"

/* u32, __s8, uint16_t, __be64 and the like. */
static struct integer_type sized_type(const char *word)
{
	static const char *const prefixes[] = { "int", "s", "uint", "u", "be", "le" };

	word += strspn(word, "_");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		char *end;
		unsigned long bits = strtoul(text_after(word, prefixes[i]) ?: "", &end, 10);

		if ((bits == 8 || bits == 16 || bits == 32 || bits == 64) &&
		    (!*end || text_equals(end, "_t")))
			return (struct integer_type){ bits / 8, i < 2 };
	}
	return (struct integer_type){};
}

static struct integer_type word_type(const char *word, uint8_t long_size)
{
	const struct {
		const char *name;
		struct integer_type type;
	} known[] = {
		{ "char", { 1, true } },
		{ "short", { 2, true } },
		{ "int", { 4, true } },
		{ "long", { long_size, true } },
		{ "bool", { 1 } },
		{ "size_t", { long_size } },
		{ "cpumask_t", { long_size } },
		{ "ssize_t", { long_size, true } },
		{ "pid_t", { 4, true } },
		{ "loff_t", { 8, true } },
		{ "dev_t", { 4 } },
		{ "gfp_t", { 4 } },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_equals(word, known[i].name))
			return known[i].type;
	return sized_type(word);
}

struct integer_type integer_type_named(const char *words, size_t length, uint8_t long_size)
{
	struct integer_type type = {};
	bool is_unsigned = false, was_long = false;
	char copy[64] = "", *rest = copy;

	if (memchr(words, '*', length))
		return (struct integer_type){ .size = long_size };
	memcpy(copy, words, MIN(length, sizeof(copy) - 1));
	for (const char *word; (word = strsep(&rest, " \t[]"));) {
		bool is_long = text_equals(word, "long");

		is_unsigned |= text_equals(word, "unsigned");
		if (!type.size)
			type = word_type(word, long_size);
		else if (is_long && was_long)
			type.size = sizeof(uint64_t);
		was_long = is_long;
	}
	return is_unsigned ? (struct integer_type){ .size = type.size ?: sizeof(int) } : type;
}

static uint32_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

/* @count is the length of an array, or 0 if it is not stated as a number. */
static void find_type(struct trace_field *field, uint64_t count)
{
	const char *name = field->type_name;
	struct integer_type named =
		integer_type_named(name, strlen(name), field->machine.long_size);

	field->is_relative = text_after(name, "__rel_loc");
	field->is_dynamic = field->is_relative || text_after(name, "__data_loc");
	field->is_array |= field->is_dynamic || !field->size || strchr(name, '[');
	field->is_pointer = strchr(name, '*');
	if (!field->is_array)
		field->type.size = integer_type_sized(field->size).size;
	else if (count && !field->is_dynamic)
		field->type.size = integer_type_sized(field->size / count).size;
	else
		field->type.size = named.size;
	field->is_text = field->is_array && named.size == 1;
}

/* "TYPE NAME[COUNT];\toffset:8;\tsize:16;\tsigned:0;" */
static struct perch_error *parse_field(struct trace_field *field, char *text, struct arena *arena)
{
	char *declaration = text_trim(strsep(&text, ";"));
	char *bracket = text_ends_with(declaration, "]") ? strchr(declaration, '[') : NULL;
	uint64_t count = 0;

	field->offset = number_after(text ?: "", "offset:");
	field->size = number_after(text ?: "", "size:");
	field->type.is_signed = number_after(text ?: "", "signed:");
	field->is_array = bracket;
	if (bracket) {
		*strrchr(bracket, ']') = '\0';
		*bracket = '\0';
		if (!text_to_u64(bracket + 1, &count))
			count = 0;
	}
	char *name = strchr(declaration, '\0');

	while (name > declaration && (isalnum((uint8_t)name[-1]) || name[-1] == '_'))
		name--;
	field->name = NEED(arena_strdup(arena, name));
	*name = '\0';
	field->type_name = text_trim(declaration);
	field->is_common = text_after(field->name, "common_");
	find_type(field, count);
	return NULL;
}

struct perch_error *trace_format_parse(struct trace_format *format, struct span text,
				       struct arena *arena)
{
	static const char print_label[] = "\nprint fmt:";
	AUTO(vec_release) VEC(struct trace_field) fields = {};

	if (!text.size)
		return NULL;
	char *rest = NEED(arena_strndup(arena, (const char *)text.data, text.size));
	char *print = strstr(rest, print_label);

	format->print = print ? print + strlen(print_label) : "";
	if (print)
		*print = '\0';
	for (char *value; (value = text_next_line(&rest));) {
		const char *label = strsep(&value, ":");
		struct trace_field field = { .machine = format->machine };

		if (value && text_equals(label, "name"))
			format->name = text_trim(value);
		if (value && text_equals(label, "ID"))
			format->id = strtoull(value, NULL, 10);
		if (!value || !text_after(label, "field"))
			continue;
		TRY(parse_field(&field, value, arena));
		TRY(vec_push(&fields, field));
	}
	if (fields.count)
		format->fields.items =
			NEED(arena_copy(arena, fields.items, fields.count * sizeof(*fields.items)));
	format->fields.count = fields.count;
	return NULL;
}

const struct trace_field *trace_format_field(const struct trace_format *format, const char *name)
{
	for (size_t i = 0; format && i < format->fields.count; i++)
		if (text_equals(format->fields.items[i].name, name))
			return &format->fields.items[i];
	return NULL;
}

uint64_t integer_read(struct cursor *c, struct integer_type type)
{
	if (!type.size)
		cursor_fail(c);
	return integer_cast(type, type.size == 1   ? cursor_u8(c)
				  : type.size == 2 ? cursor_u16(c)
				  : type.size == 4 ? cursor_u32(c)
						   : cursor_u64(c));
}

struct cursor trace_field_bytes(const struct trace_field *field, struct span payload)
{
	struct cursor c = cursor_at(payload, field->offset, field->machine.swap);

	if (!field->is_dynamic)
		return field->size ? cursor_split(&c, field->size) : c;
	uint32_t data_loc = cursor_u32(&c);
	uint64_t base = field->is_relative ? field->offset + sizeof(data_loc) : 0;

	if (!c.overrun)
		c = cursor_at(payload, base + (data_loc & UINT16_MAX), c.swap);
	return cursor_split(&c, data_loc >> 16);
}

bool trace_field_number(const struct trace_field *field, struct span payload, uint64_t *value)
{
	if (!field || !trace_field_is_number(field))
		return false;
	struct cursor c = cursor_at(payload, field->offset, field->machine.swap);

	*value = integer_read(&c, field->type);
	return !c.overrun;
}
