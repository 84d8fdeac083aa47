/* Splits a printk() format into pieces, and prints each with its argument. */
#include "tracefmt/print_format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "tracefmt/byte_text.h"

/* A width or a precision: stated, taken from an argument, or -1. */
struct field_width {
	int64_t stated;
	const struct trace_expr *argument;
};

/* Plain text, then a conversion unless it is the last. */
struct format_piece {
	struct span plain;
	char conversion;
	char flags[sizeof("-+ #0")], extension[8]; /* the latter follows %p */
	struct field_width width, precision;
	uint8_t size;
	const struct trace_expr *argument;
	struct format_piece *next;
};

static const struct trace_expr *next_argument(struct expr_parser *parser)
{
	if (!expr_parser_accept(parser, ","))
		expr_parser_fail(parser);
	return expr_parse(parser);
}

static struct field_width parse_amount(struct expr_parser *parser, const char **text)
{
	if (**text == '*') {
		++*text;
		return (struct field_width){ .argument = next_argument(parser) };
	}
	return (struct field_width){ .stated = isdigit((uint8_t) * *text)
						       ? strtoll(*text, (char **)text, 10)
						       : -1 };
}

static uint8_t parse_length(const char **text, uint8_t long_size)
{
	const char *letters = *text;
	size_t count = strspn(letters, "hlLzZt");

	*text += count;
	if (!count)
		return sizeof(int32_t);
	if (*letters == 'h')
		return count == 1 ? sizeof(int16_t) : sizeof(int8_t);
	return count > 1 || *letters == 'L' ? sizeof(int64_t) : long_size;
}

/* @text follows the '%'. Gives where it ends. */
static const char *parse_conversion(struct expr_parser *parser, struct format_piece *piece,
				    const char *text)
{
	for (; *text && strchr("-+ #0", *text); text++)
		if (!strchr(piece->flags, *text))
			piece->flags[strlen(piece->flags)] = *text;
	piece->width = parse_amount(parser, &text);
	piece->precision.stated = -1;
	if (*text == '.') {
		text++;
		piece->precision = parse_amount(parser, &text);
		piece->precision.stated = MAX(piece->precision.stated, 0);
	}
	piece->size = parse_length(&text, parser->format->machine.long_size);
	piece->conversion = *text;
	if (!*text || !strchr("diuxXocsp%", *text)) {
		expr_parser_fail(parser);
		return "";
	}
	text++;
	for (size_t i = 0; piece->conversion == 'p' && isalnum((uint8_t)*text); i++, text++)
		if (i < sizeof(piece->extension) - 1)
			piece->extension[i] = *text;
	if (piece->conversion != '%')
		piece->argument = next_argument(parser);
	return text;
}

struct perch_error *print_format_parse(struct print_format *print,
				       const struct trace_format *format, struct arena *arena)
{
	struct expr_parser parser = { .format = format, .arena = arena, .rest = format->print };
	const struct trace_expr *first = expr_parse(&parser);
	const char *text = first->kind == EXPR_TEXT ? first->text : NULL;

	*print = (struct print_format){ .format = format, .has_lines = text && strchr(text, '\n') };
	for (struct format_piece **end = &print->pieces; text; end = &(*end)->next) {
		struct format_piece *piece = *end = NEED(arena_new(arena, struct format_piece, 1));

		piece->plain = (struct span){ (const uint8_t *)text, strcspn(text, "%") };
		text += piece->plain.size;
		text = *text ? parse_conversion(&parser, piece, text + 1) : NULL;
	}
	/* Otherwise the last argument was understood only in part. */
	if (parser.has_failed || (!expr_parser_accept(&parser, ",") && *parser.rest))
		print->pieces = NULL;
	print->is_too_deep = parser.is_too_deep;
	return parser.lacks_memory ? error_no_memory() : NULL;
}

/* One payload being printed. */
struct payload_printing {
	struct trace_printer *printer;
	struct output *out;
	struct expr_scope scope;
	uint8_t long_size;
	size_t unseen_work; /* bytes read or cut off, which count towards the limit on text */
};

static struct cursor bytes_for(struct payload_printing *printing, const struct trace_expr *expr)
{
	struct cursor bytes = expr_bytes(&printing->scope, expr);

	printing->unseen_work += cursor_left(&bytes);
	return bytes;
}

static void print_flags(struct payload_printing *printing, const struct trace_expr *expr)
{
	uint64_t left = expr_number(&printing->scope, expr->operands[0]);
	const struct trace_expr *between = expr->operands[1];
	struct output *out = printing->out;
	const char *separator = "";

	for (const struct expr_label *label = expr->labels; label; label = label->next) {
		if (!label->value || (left & label->value) != label->value)
			continue;
		output_text(out, separator);
		output_text(out, label->name);
		separator = between->kind == EXPR_TEXT ? between->text : "";
		left &= ~label->value;
	}
	if (left)
		output_printf(out, "%s0x%" PRIx64, separator, left);
}

static void print_symbolic(struct payload_printing *printing, const struct trace_expr *expr)
{
	uint64_t value = expr_number(&printing->scope, expr->operands[0]);
	struct integer_type unsigned_type = { .size = expr->operands[0]->type.size };

	for (const struct expr_label *label = expr->labels; label; label = label->next) {
		if (label->value == value) {
			output_text(printing->out, label->name);
			return;
		}
	}
	output_printf(printing->out, "0x%" PRIx64, integer_cast(unsigned_type, value));
}

static void print_array(struct payload_printing *printing, const struct trace_expr *expr)
{
	struct expr_scope *scope = &printing->scope;
	struct cursor bytes = bytes_for(printing, expr->operands[0]);
	uint64_t count = expr_number(scope, expr->operands[1]);

	if (expr->kind != EXPR_ARRAY) {
		byte_text_hex(printing->out, cursor_split(&bytes, count),
			      expr->kind == EXPR_HEX ? " " : "");
	} else {
		struct integer_type type =
			integer_type_sized(expr_number(scope, expr->operands[2]));

		for (uint64_t i = 0; i < count && !bytes.overrun; i++) {
			output_text(printing->out, i ? " " : "");
			output_decimal(printing->out, integer_read(&bytes, type), 0, ' ');
		}
	}
	scope->has_failed |= bytes.overrun;
}

/* An array in the payload, or the address of one of the kernel's constants. */
static void print_string(struct payload_printing *printing, const struct trace_expr *expr)
{
	if (expr->kind == EXPR_FIELD &&
	    !(trace_field_is_number(expr->field) && expr->field->size == printing->long_size)) {
		struct cursor c = bytes_for(printing, expr);

		if (cursor_left(&c))
			output_bytes(printing->out, c.pos,
				     strnlen((const char *)c.pos, cursor_left(&c)));
		return;
	}
	uint64_t address = expr_number(&printing->scope, expr);
	const char *constant = tracing_string(printing->printer->tracing, address);

	if (constant)
		output_text(printing->out, constant);
	else
		output_hex(printing->out, address, 0, ' ');
}

static void print_text(struct payload_printing *printing, const struct trace_expr *expr)
{
	expr = expr_chosen(&printing->scope, expr);
	switch (expr->kind) {
	case EXPR_TEXT:
		output_text(printing->out, expr->text);
		break;
	case EXPR_FLAGS:
		print_flags(printing, expr);
		break;
	case EXPR_SYMBOLIC:
		print_symbolic(printing, expr);
		break;
	case EXPR_HEX:
	case EXPR_HEX_TEXT:
	case EXPR_ARRAY:
		print_array(printing, expr);
		break;
	case EXPR_BIT_MASK:
	case EXPR_BIT_LIST:
		(expr->kind == EXPR_BIT_MASK ? byte_text_bit_mask : byte_text_bit_list)(
			printing->out, bytes_for(printing, expr->operands[0]), printing->long_size);
		break;
	default:
		print_string(printing, expr);
	}
}

static void print_address(struct payload_printing *printing, const struct format_piece *piece)
{
	const struct trace_printer *printer = printing->printer;
	struct integer_type pointer = { .size = printing->long_size };
	uint64_t address = integer_cast(pointer, expr_number(&printing->scope, piece->argument));
	bool wants_name = *piece->extension && strchr("sfSFB", *piece->extension);
	uint64_t start = 0;
	const char *name =
		wants_name ? printer->find_function(printer->context, address, &start) : NULL;

	if (name && isupper((uint8_t)*piece->extension))
		output_printf(printing->out, "%s+0x%" PRIx64, name, address - start);
	else if (name)
		output_text(printing->out, name);
	else if (address || wants_name)
		output_printf(printing->out, "0x%" PRIx64, address);
	else
		output_text(printing->out, "(nil)");
}

static void print_pointed_to(struct payload_printing *printing, const struct format_piece *piece,
			     int width)
{
	const struct trace_expr *expr = piece->argument;
	struct cursor bytes =
		bytes_for(printing, expr->kind >= EXPR_BIT_MASK ? expr->operands[0] : expr);
	bool has_width = piece->width.argument || piece->width.stated >= 0;

	byte_text_print(printing->out, &bytes, piece->extension, has_width ? abs(width) : 1,
			printing->long_size);
	printing->scope.has_failed |= bytes.overrun;
}

static void print_number(struct payload_printing *printing, const struct format_piece *piece,
			 int width, int precision)
{
	struct integer_type type = { piece->size, strchr("di", piece->conversion) };
	uint64_t value = integer_cast(type, expr_number(&printing->scope, piece->argument));
	bool is_plain =
		(!*piece->flags || !strcmp(piece->flags, "0")) && width >= 0 && precision < 0;
	char pad = *piece->flags ? '0' : ' ', format[32];

	if (is_plain && piece->conversion == 'x') {
		output_hex(printing->out, value, width, pad);
	} else if (is_plain &&
		   (piece->conversion == 'u' || (type.is_signed && (int64_t)value >= 0))) {
		output_decimal(printing->out, value, width, pad);
	} else {
		snprintf(format, sizeof(format), "%%%s*.*ll%c", piece->flags, piece->conversion);
		output_printf(printing->out, format, width, precision, (unsigned long long)value);
	}
}

/* Cuts or pads the text from @start on. A negative width pads on the right. */
static void fit(struct payload_printing *printing, size_t start, int width, int precision)
{
	struct output *out = printing->out;

	if (precision >= 0 && out->size > start + precision) {
		printing->unseen_work += out->size - start - precision;
		out->size = start + precision;
	}
	size_t length = out->size - start;
	ptrdiff_t padding = abs(width) - (ptrdiff_t)length;

	output_repeat(out, ' ', padding);
	if (width > 0 && padding > 0 && !out->os_code) {
		memmove(out->data + start + padding, out->data + start, length);
		memset(out->data + start, ' ', padding);
	}
}

static int amount_of(struct payload_printing *printing, struct field_width amount)
{
	int64_t value = amount.argument ? (int32_t)expr_number(&printing->scope, amount.argument)
					: amount.stated;

	return (int)MAX(MIN(value, TRACE_MAX_TEXT_SIZE + 1), -TRACE_MAX_TEXT_SIZE - 1);
}

static void print_conversion(struct payload_printing *printing, const struct format_piece *piece)
{
	int width = piece->width.stated < 0 ? 0 : amount_of(printing, piece->width);
	int precision = amount_of(printing, piece->precision);
	struct output *out = printing->out;
	size_t start = out->size;

	if (width > 0 && strchr(piece->flags, '-'))
		width = -width;
	if (piece->conversion == '%') {
		output_char(out, '%');
	} else if (piece->conversion == 's') {
		print_text(printing, piece->argument);
		fit(printing, start, width, precision);
	} else if (piece->conversion == 'c') {
		output_char(out, (char)expr_number(&printing->scope, piece->argument));
		fit(printing, start, width, -1);
	} else if (piece->conversion != 'p') {
		print_number(printing, piece, width, precision);
	} else if (byte_text_knows(piece->extension)) {
		print_pointed_to(printing, piece, width);
	} else {
		print_address(printing, piece);
		fit(printing, start, width, -1);
	}
	if (printing->scope.has_guessed) {
		printing->scope.has_guessed = false;
		fit(printing, start, 0, 0);
		output_char(out, '?');
	}
}

bool print_format_apply(struct trace_printer *printer, const struct print_format *print,
			struct span payload)
{
	struct payload_printing printing = { .printer = printer,
					     .out = &printer->text,
					     .scope = { .payload = payload },
					     .long_size = print->format->machine.long_size };

	printer->text.size = 0;
	for (const struct format_piece *piece = print->pieces; piece; piece = piece->next) {
		output_bytes(printing.out, piece->plain.data, piece->plain.size);
		if (piece->conversion)
			print_conversion(&printing, piece);
		if (printing.scope.has_failed ||
		    printer->text.size + printing.unseen_work > TRACE_MAX_TEXT_SIZE)
			return false;
	}
	return print->pieces;
}
