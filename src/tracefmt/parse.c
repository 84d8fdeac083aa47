/* Parses the arguments of a print format into typed expressions, folding constants. */
#include <ctype.h>

#include "base/text.h"
#include "tracefmt/expression.h"

#define SPACES " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define INT ((struct integer_type){ sizeof(int32_t), true })

static const struct trace_expr zero = { .kind = EXPR_NUMBER, .type = { sizeof(int32_t), true } };
static const struct trace_expr minus_one = { .kind = EXPR_NUMBER,
					     .type = { sizeof(int32_t), true },
					     .number = -1 };

void expr_parser_fail(struct expr_parser *parser)
{
	parser->has_failed = true;
	parser->rest = "";
}

static const struct trace_expr *fail(struct expr_parser *parser)
{
	expr_parser_fail(parser);
	return &zero;
}

static const struct trace_expr *fail_too_deep(struct expr_parser *parser)
{
	parser->is_too_deep = true;
	return fail(parser);
}

/* Zeroed, or NULL after failing. */
static void *allocate(struct expr_parser *parser, size_t size)
{
	void *room = arena_alloc(parser->arena, 1, size);

	parser->lacks_memory |= !room;
	if (!room)
		fail(parser);
	return room;
}

static char peek(struct expr_parser *parser)
{
	parser->rest += strspn(parser->rest, SPACES);
	return *parser->rest;
}

bool expr_parser_accept(struct expr_parser *parser, const char *token)
{
	const char *after = peek(parser) == *token ? text_after(parser->rest, token) : NULL;

	parser->rest = after ?: parser->rest;
	return after;
}

static void expect(struct expr_parser *parser, const char *token)
{
	if (!expr_parser_accept(parser, token))
		fail(parser);
}

static const char *take_name(struct expr_parser *parser)
{
	size_t length = peek(parser) ? strspn(parser->rest, NAME_CHARACTERS) : 0;
	char *name = allocate(parser, length + 1);

	if (!name)
		return "";
	memcpy(name, parser->rest, length);
	parser->rest += length;
	return name;
}

static struct integer_type pointer_type(const struct expr_parser *parser)
{
	return (struct integer_type){ .size = parser->format->machine.long_size };
}

static const struct trace_expr *make(struct expr_parser *parser, struct trace_expr expr)
{
	bool is_constant = expr.kind >= EXPR_CAST && expr.kind <= EXPR_REMAINDER;
	struct expr_scope nothing = {};

	for (size_t i = 0; i < COUNT_OF(expr.operands) && expr.operands[i]; i++) {
		expr.height = MAX(expr.height, expr.operands[i]->height + 1);
		expr.is_guessed |= expr.operands[i]->is_guessed;
		is_constant &= expr.operands[i]->kind == EXPR_NUMBER;
	}
	if (expr.height > TRACE_MAX_NESTING)
		return fail_too_deep(parser);
	uint64_t number = is_constant ? expr_number(&nothing, &expr) : 0;

	if (is_constant && !nothing.has_failed)
		expr = (struct trace_expr){ .kind = EXPR_NUMBER,
					    .type = expr.type,
					    .is_guessed = expr.is_guessed,
					    .number = number };
	struct trace_expr *made = allocate(parser, sizeof(expr));

	if (!made || parser->has_failed)
		return &zero;
	*made = expr;
	return made;
}

static const struct trace_expr *make_number(struct expr_parser *parser, struct integer_type type,
					    uint64_t number)
{
	return make(parser,
		    (struct trace_expr){ .kind = EXPR_NUMBER, .type = type, .number = number });
}

static const struct trace_expr *make_operation(struct expr_parser *parser,
					       enum trace_expr_kind kind,
					       const struct trace_expr *a,
					       const struct trace_expr *b)
{
	bool is_shift = kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT;
	struct integer_type type =
		kind < EXPR_OR ? INT : integer_common_type(a->type, is_shift ? INT : b->type);

	return make(parser,
		    (struct trace_expr){ .kind = kind, .type = type, .operands = { a, b } });
}

static char take_character(struct expr_parser *parser)
{
	static const char letters[] = "ntr0", meanings[] = "\n\t\r";
	bool is_escaped = parser->rest[0] == '\\' && parser->rest[1];
	char c = parser->rest[is_escaped];
	const char *letter = is_escaped ? strchr(letters, c) : NULL;

	parser->rest += is_escaped + (c != '\0');
	return *(letter ? &meanings[letter - letters] : &c);
}

/* Joins adjacent strings. Gives their length, and fills @text unless it is NULL. */
static size_t take_strings(struct expr_parser *parser, char *text)
{
	size_t length = 0;

	while (expr_parser_accept(parser, "\"")) {
		for (; *parser->rest && *parser->rest != '"'; length++) {
			char c = take_character(parser);

			if (text)
				text[length] = c;
		}
		expect(parser, "\"");
	}
	return length;
}

static const struct trace_expr *parse_text(struct expr_parser *parser)
{
	struct expr_parser ahead = *parser;
	char *text = allocate(parser, take_strings(&ahead, NULL) + 1);

	take_strings(parser, text);
	return make(parser, (struct trace_expr){ .kind = EXPR_TEXT, .text = text });
}

static const struct trace_expr *parse_number(struct expr_parser *parser)
{
	bool is_decimal = *parser->rest != '0';
	char *suffix;
	uint64_t number = strtoull(parser->rest, &suffix, 0);
	size_t length = strspn(suffix, "uUlL");
	bool is_unsigned = strcspn(suffix, "uU") < length;
	size_t longs = length - is_unsigned;
	struct integer_type type = { .size = longs == 1 ? pointer_type(parser).size
					     : longs	? 8
							: 4 };

	if (number > (is_decimal && !is_unsigned ? INT32_MAX : UINT32_MAX))
		type.size = sizeof(uint64_t);
	type.is_signed = !is_unsigned && !(number >> (8 * type.size - 1));
	parser->rest = suffix + length;
	return make_number(parser, type, number);
}

static const struct trace_expr *parse_field(struct expr_parser *parser)
{
	const struct trace_field *field = trace_format_field(parser->format, take_name(parser));

	if (!field)
		return fail(parser);
	struct trace_expr expr = { .kind = EXPR_FIELD, .type = field->type, .field = field };

	if (field->is_array) {
		expr.element = field->type;
		expr.type = pointer_type(parser);
	}
	return make(parser, expr);
}

/* ", { VALUE, "NAME" }, ...". One with no name ends the kernel's list. */
static struct expr_label *parse_labels(struct expr_parser *parser)
{
	struct expr_label *first = NULL, **end = &first;

	while (expr_parser_accept(parser, ",") && expr_parser_accept(parser, "{")) {
		if (expr_parser_accept(parser, "}"))
			continue;
		const struct trace_expr *value = expr_parse(parser);

		expect(parser, ",");
		const struct trace_expr *name = expr_parse(parser);

		expect(parser, "}");
		if (value->kind != EXPR_NUMBER || value->is_guessed || name->kind != EXPR_TEXT)
			continue;
		*end = allocate(parser, sizeof(**end));
		if (!*end)
			break;
		**end = (struct expr_label){ .value = value->number, .name = name->text };
		end = &(*end)->next;
	}
	return first;
}

static const struct helper {
	const char *name;
	enum trace_expr_kind kind;
	size_t operand_count; /* 0 for the bare name of a field */
} helpers[] = {
	{ "__get_str", EXPR_FIELD },
	{ "__get_dynamic_array", EXPR_FIELD },
	{ "__get_sockaddr", EXPR_FIELD },
	{ "__get_dynamic_array_len", EXPR_LENGTH },
	{ "__get_bitmask", EXPR_BIT_MASK },
	{ "__get_cpumask", EXPR_BIT_LIST },
	{ "__print_flags", EXPR_FLAGS, 2 },
	{ "__print_flags_u64", EXPR_FLAGS, 2 },
	{ "__print_symbolic", EXPR_SYMBOLIC, 1 },
	{ "__print_symbolic_u64", EXPR_SYMBOLIC, 1 },
	{ "__print_hex", EXPR_HEX, 2 },
	{ "__print_hex_str", EXPR_HEX_TEXT, 2 },
	{ "__print_array", EXPR_ARRAY, 3 },
	{ "__builtin_expect", EXPR_CAST, 2 },
};

static const struct helper *find_helper(const char *name)
{
	const char *relative = text_after(name, "__get_rel_");

	for (size_t i = 0; i < COUNT_OF(helpers); i++)
		if (relative ? text_equals(relative, text_after(helpers[i].name, "__get_") ?: " ")
			     : text_equals(name, helpers[i].name))
			return &helpers[i];
	return NULL;
}

static const struct trace_expr *parse_call(struct expr_parser *parser, const struct helper *helper)
{
	struct trace_expr call = { .kind = helper->kind,
				   .type = { pointer_type(parser).size, true } };

	if (!helper->operand_count)
		call.operands[0] = parse_field(parser);
	for (size_t i = 0; i < helper->operand_count; i++) {
		if (i)
			expect(parser, ",");
		call.operands[i] = expr_parse(parser);
	}
	if (call.kind == EXPR_FLAGS || call.kind == EXPR_SYMBOLIC)
		call.labels = parse_labels(parser);
	expect(parser, ")");
	return call.kind == EXPR_FIELD ? call.operands[0] : make(parser, call);
}

/* The length of the words of a type and their ")"; 0 if something else comes next. */
static size_t type_length(struct expr_parser *parser)
{
	size_t words =
		isdigit((uint8_t)peek(parser)) ? 0 : strspn(parser->rest, NAME_CHARACTERS " ");
	size_t length = words + strspn(parser->rest + words, "* ");

	return words && parser->rest[length] == ')' ? length + 1 : 0;
}

static struct integer_type type_of(const struct expr_parser *parser, size_t length)
{
	return integer_type_named(parser->rest, length, pointer_type(parser).size);
}

static const struct trace_expr *parse_size(struct expr_parser *parser)
{
	size_t length = type_length(parser);
	uint64_t size = length ? type_of(parser, length - 1).size : 0;

	parser->rest += length;
	if (!length) {
		const struct trace_expr *of = expr_parse(parser);

		size = of->kind == EXPR_FIELD ? of->field->size : of->type.size;
		expect(parser, ")");
	}
	return size ? make_number(parser, pointer_type(parser), size) : fail(parser);
}

/* Before Linux 4.1, formats name enumerators without giving their values. */
static const struct trace_expr *make_constant(struct expr_parser *parser, const char *name)
{
	static const char *const softirqs[] = { "HI",	   "TIMER",	   "NET_TX",  "NET_RX",
						"BLOCK",   "BLOCK_IOPOLL", "TASKLET", "SCHED",
						"HRTIMER", "RCU" };

	for (size_t i = 0; i < COUNT_OF(softirqs); i++)
		if (text_equals(text_after(name, softirqs[i]) ?: "", "_SOFTIRQ"))
			return make_number(parser, INT, i);
	if (text_equals(name, "true") || text_equals(name, "false"))
		return make_number(parser, INT, *name == 't');
	return make(parser,
		    (struct trace_expr){ .kind = EXPR_NUMBER, .type = INT, .is_guessed = true });
}

static const struct trace_expr *parse_named(struct expr_parser *parser)
{
	const char *name = take_name(parser);

	if (!*name)
		return fail(parser);
	if (text_equals(name, "REC") && expr_parser_accept(parser, "->"))
		return parse_field(parser);
	if (!expr_parser_accept(parser, "("))
		return make_constant(parser, name);
	if (text_equals(name, "sizeof"))
		return parse_size(parser);
	const struct helper *helper = find_helper(name);

	return helper ? parse_call(parser, helper) : fail(parser);
}

static const struct trace_expr *parse_primary(struct expr_parser *parser)
{
	const struct trace_expr *expr;

	if (peek(parser) == '"')
		return parse_text(parser);
	if (isdigit((uint8_t)peek(parser)))
		return parse_number(parser);
	if (expr_parser_accept(parser, "(REC)->"))
		return parse_field(parser);
	if (expr_parser_accept(parser, "'")) {
		expr = make_number(parser, INT, (uint8_t)take_character(parser));
		expect(parser, "'");
	} else if (expr_parser_accept(parser, "(")) {
		expr = expr_parse(parser);
		expect(parser, ")");
	} else {
		expr = parse_named(parser);
	}
	return expr;
}

static const struct trace_expr *parse_indexed(struct expr_parser *parser)
{
	const struct trace_expr *expr = parse_primary(parser);

	if (!expr_parser_accept(parser, "["))
		return expr;
	const struct trace_expr *index = expr_parse(parser);

	expect(parser, "]");
	if (!expr->element.size)
		return fail(parser);
	return make(parser, (struct trace_expr){ .kind = EXPR_ELEMENT,
						 .type = expr->element,
						 .operands = { expr, index } });
}

/* The names of types are not all known, but only a cast is followed by an operand. */
static bool take_cast(struct expr_parser *parser, struct trace_expr *cast)
{
	struct expr_parser ahead = *parser;
	size_t length = expr_parser_accept(&ahead, "(") ? type_length(&ahead) : 0;

	if (!length)
		return false;
	*cast = (struct trace_expr){ .kind = EXPR_CAST, .type = type_of(&ahead, length - 1) };
	if (memchr(ahead.rest, '*', length))
		cast->element = type_of(&ahead, strcspn(ahead.rest, "*"));
	ahead.rest += length;
	if (!cast->type.size && !(peek(&ahead) && strchr(NAME_CHARACTERS "(~", *ahead.rest)))
		return false;
	*parser = ahead;
	return true;
}

static const struct trace_expr *parse_unary(struct expr_parser *parser);

static const struct trace_expr *parse_prefixed(struct expr_parser *parser)
{
	struct trace_expr cast;

	if (expr_parser_accept(parser, "-"))
		return make_operation(parser, EXPR_SUBTRACT, &zero, parse_unary(parser));
	if (expr_parser_accept(parser, "~"))
		return make_operation(parser, EXPR_XOR, &minus_one, parse_unary(parser));
	if (expr_parser_accept(parser, "!"))
		return make_operation(parser, EXPR_EQUAL, &zero, parse_unary(parser));
	if (expr_parser_accept(parser, "+") || expr_parser_accept(parser, "&"))
		return parse_unary(parser); /* a field stands for its address too */
	if (!take_cast(parser, &cast))
		return parse_indexed(parser);
	cast.operands[0] = parse_unary(parser);
	return cast.type.size ? make(parser, cast) : cast.operands[0];
}

static const struct trace_expr *descend(
	struct expr_parser *parser, const struct trace_expr *(*parse)(struct expr_parser *parser))
{
	if (parser->depth == 2 * TRACE_MAX_NESTING) /* a pair of brackets comes here twice */
		return fail_too_deep(parser);
	parser->depth++;
	const struct trace_expr *expr = parse(parser);

	parser->depth--;
	return expr;
}

static const struct trace_expr *parse_unary(struct expr_parser *parser)
{
	return descend(parser, parse_prefixed);
}

/* An operator comes before any that is its prefix: "<<" before "<". */
static const struct infix_operator {
	const char *token;
	enum trace_expr_kind kind;
	int precedence;
} infix_operators[] = {
	{ "||", EXPR_OR_ELSE, 1 },  { "&&", EXPR_AND_THEN, 2 },	  { "|", EXPR_OR, 3 },
	{ "^", EXPR_XOR, 4 },	    { "&", EXPR_AND, 5 },	  { "==", EXPR_EQUAL, 6 },
	{ "!=", EXPR_UNEQUAL, 6 },  { "<<", EXPR_SHIFT_LEFT, 8 }, { ">>", EXPR_SHIFT_RIGHT, 8 },
	{ "<=", EXPR_AT_MOST, 7 },  { ">=", EXPR_AT_LEAST, 7 },	  { "<", EXPR_LESS, 7 },
	{ ">", EXPR_GREATER, 7 },   { "+", EXPR_ADD, 9 },	  { "-", EXPR_SUBTRACT, 9 },
	{ "*", EXPR_MULTIPLY, 10 }, { "/", EXPR_DIVIDE, 10 },	  { "%", EXPR_REMAINDER, 10 },
};

static const struct infix_operator *take_operator(struct expr_parser *parser, int above)
{
	peek(parser);
	for (const struct infix_operator *each = infix_operators;
	     each < infix_operators + COUNT_OF(infix_operators); each++)
		if (*parser->rest == *each->token && text_after(parser->rest, each->token))
			return each->precedence > above && expr_parser_accept(parser, each->token)
				       ? each
				       : NULL;
	return NULL;
}

static const struct trace_expr *parse_binary(struct expr_parser *parser, int above)
{
	const struct trace_expr *expr = parse_unary(parser);

	for (const struct infix_operator *infix; (infix = take_operator(parser, above));)
		expr = make_operation(parser, infix->kind, expr,
				      parse_binary(parser, infix->precedence));
	return expr;
}

static const struct trace_expr *parse_choice(struct expr_parser *parser)
{
	const struct trace_expr *condition = parse_binary(parser, 0);

	if (!expr_parser_accept(parser, "?"))
		return condition;
	const struct trace_expr *then = expr_parse(parser);

	expect(parser, ":");
	const struct trace_expr *otherwise = expr_parse(parser);

	return make(parser,
		    (struct trace_expr){ .kind = EXPR_CHOICE,
					 .type = integer_common_type(then->type, otherwise->type),
					 .operands = { condition, then, otherwise } });
}

const struct trace_expr *expr_parse(struct expr_parser *parser)
{
	return descend(parser, parse_choice);
}
