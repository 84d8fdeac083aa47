/* The arguments of a print format, to typed terms. Those that are constant are worked out here. */
#include <ctype.h>

#include "base/text.h"
#include "tracefmt/expression.h"

#define SPACES " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define INT ((struct integer_type){ sizeof(int32_t), true })

static const struct trace_term zero = { .kind = TERM_NUMBER, .type = { sizeof(int32_t), true } };
static const struct trace_term minus_one = { .kind = TERM_NUMBER,
					     .type = { sizeof(int32_t), true },
					     .number = -1 };

void term_parser_fail(struct term_parser *parser)
{
	parser->has_failed = true;
	parser->rest = "";
}

static const struct trace_term *fail(struct term_parser *parser)
{
	term_parser_fail(parser);
	return &zero;
}

static const struct trace_term *fail_too_deep(struct term_parser *parser)
{
	parser->is_too_deep = true;
	return fail(parser);
}

void *term_parser_allocate(struct term_parser *parser, size_t size)
{
	void *room = arena_alloc(parser->arena, 1, size);

	parser->lacks_memory |= !room;
	if (!room)
		fail(parser);
	return room;
}

static char peek(struct term_parser *parser)
{
	parser->rest += strspn(parser->rest, SPACES);
	return *parser->rest;
}

bool term_parser_accept(struct term_parser *parser, const char *token)
{
	const char *after = peek(parser) == *token ? text_after(parser->rest, token) : NULL;

	parser->rest = after ?: parser->rest;
	return after;
}

static void expect(struct term_parser *parser, const char *token)
{
	if (!term_parser_accept(parser, token))
		fail(parser);
}

static const char *take_name(struct term_parser *parser)
{
	size_t length = peek(parser) ? strspn(parser->rest, NAME_CHARACTERS) : 0;
	char *name = term_parser_allocate(parser, length + 1);

	if (!name)
		return "";
	memcpy(name, parser->rest, length);
	parser->rest += length;
	return name;
}

static struct integer_type pointer_type(const struct term_parser *parser)
{
	return (struct integer_type){ .size = parser->format->machine.long_size };
}

static const struct trace_term *make(struct term_parser *parser, struct trace_term term)
{
	bool is_constant = term.kind >= TERM_CAST && term.kind <= TERM_REMAINDER;
	struct term_scope nothing = {};

	for (size_t i = 0; i < COUNT_OF(term.operands) && term.operands[i]; i++) {
		term.height = MAX(term.height, term.operands[i]->height + 1);
		term.is_guessed |= term.operands[i]->is_guessed;
		is_constant &= term.operands[i]->kind == TERM_NUMBER;
	}
	if (term.height > TRACE_MAX_NESTING)
		return fail_too_deep(parser);
	uint64_t number = is_constant ? term_number(&nothing, &term) : 0;

	if (is_constant && !nothing.has_failed)
		term = (struct trace_term){ .kind = TERM_NUMBER,
					    .type = term.type,
					    .is_guessed = term.is_guessed,
					    .number = number };
	struct trace_term *made = term_parser_allocate(parser, sizeof(term));

	if (!made || parser->has_failed)
		return &zero;
	*made = term;
	return made;
}

static const struct trace_term *make_operation(struct term_parser *parser,
					       enum trace_term_kind kind,
					       const struct trace_term *a,
					       const struct trace_term *b)
{
	bool is_shift = kind == TERM_SHIFT_LEFT || kind == TERM_SHIFT_RIGHT;
	struct integer_type type =
		kind < TERM_OR ? INT : integer_common_type(a->type, is_shift ? INT : b->type);

	return make(parser,
		    (struct trace_term){ .kind = kind, .type = type, .operands = { a, b } });
}

static char take_character(struct term_parser *parser)
{
	static const char letters[] = "ntr0", meanings[] = "\n\t\r";
	bool is_escaped = parser->rest[0] == '\\' && parser->rest[1];
	char c = parser->rest[is_escaped];
	const char *letter = is_escaped ? strchr(letters, c) : NULL;

	parser->rest += is_escaped + (c != '\0');
	return *(letter ? &meanings[letter - letters] : &c);
}

/* Joins adjacent strings. Gives their length, and fills @text unless it is NULL. */
static size_t take_strings(struct term_parser *parser, char *text)
{
	size_t length = 0;

	while (term_parser_accept(parser, "\"")) {
		for (; *parser->rest && *parser->rest != '"'; length++) {
			char c = take_character(parser);

			if (text)
				text[length] = c;
		}
		expect(parser, "\"");
	}
	return length;
}

static const struct trace_term *parse_text(struct term_parser *parser)
{
	struct term_parser ahead = *parser;
	char *text = term_parser_allocate(parser, take_strings(&ahead, NULL) + 1);

	take_strings(parser, text);
	return make(parser, (struct trace_term){ .kind = TERM_TEXT, .text = text });
}

static const struct trace_term *parse_number(struct term_parser *parser)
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
	return make(parser,
		    (struct trace_term){ .kind = TERM_NUMBER, .type = type, .number = number });
}

static const struct trace_term *parse_field(struct term_parser *parser)
{
	const struct trace_field *field = trace_format_field(parser->format, take_name(parser));

	if (!field)
		return fail(parser);
	if (!field->is_array)
		return make(parser, (struct trace_term){ .kind = TERM_FIELD,
							 .type = field->type,
							 .field = field });
	return make(parser, (struct trace_term){ .kind = TERM_FIELD,
						 .type = pointer_type(parser),
						 .element = field->type,
						 .field = field });
}

/* ", { VALUE, "NAME" }, ...". One with no name ends the kernel's list. */
static struct term_label *parse_labels(struct term_parser *parser)
{
	struct term_label *first = NULL, **end = &first;

	while (term_parser_accept(parser, ",") && term_parser_accept(parser, "{")) {
		if (term_parser_accept(parser, "}"))
			continue;
		const struct trace_term *value = term_parse(parser);

		expect(parser, ",");
		const struct trace_term *name = term_parse(parser);

		expect(parser, "}");
		if (value->kind != TERM_NUMBER || value->is_guessed || name->kind != TERM_TEXT)
			continue;
		*end = term_parser_allocate(parser, sizeof(**end));
		if (!*end)
			break;
		**end = (struct term_label){ .value = value->number, .name = name->text };
		end = &(*end)->next;
	}
	return first;
}

static const struct helper {
	const char *name;
	enum trace_term_kind kind;
	size_t operand_count; /* 0 for the bare name of a field */
} helpers[] = {
	{ "__get_str", TERM_FIELD },
	{ "__get_dynamic_array", TERM_FIELD },
	{ "__get_sockaddr", TERM_FIELD },
	{ "__get_dynamic_array_len", TERM_LENGTH },
	{ "__get_bitmask", TERM_BIT_MASK },
	{ "__get_cpumask", TERM_BIT_LIST },
	{ "__print_flags", TERM_FLAGS, 2 },
	{ "__print_flags_u64", TERM_FLAGS, 2 },
	{ "__print_symbolic", TERM_SYMBOLIC, 1 },
	{ "__print_symbolic_u64", TERM_SYMBOLIC, 1 },
	{ "__print_hex", TERM_HEX, 2 },
	{ "__print_hex_str", TERM_HEX_TEXT, 2 },
	{ "__print_array", TERM_ARRAY, 3 },
	{ "__builtin_expect", TERM_CAST, 2 },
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

static const struct trace_term *parse_call(struct term_parser *parser, const struct helper *helper)
{
	struct trace_term call = { .kind = helper->kind,
				   .type = { pointer_type(parser).size, true } };

	if (!helper->operand_count)
		call.operands[0] = parse_field(parser);
	for (size_t i = 0; i < helper->operand_count; i++) {
		if (i)
			expect(parser, ",");
		call.operands[i] = term_parse(parser);
	}
	if (call.kind == TERM_FLAGS || call.kind == TERM_SYMBOLIC)
		call.labels = parse_labels(parser);
	expect(parser, ")");
	return call.kind == TERM_FIELD ? call.operands[0] : make(parser, call);
}

/* The length of the words of a type and their ")"; 0 if something else comes next. */
static size_t type_length(struct term_parser *parser)
{
	size_t words =
		isdigit((uint8_t)peek(parser)) ? 0 : strspn(parser->rest, NAME_CHARACTERS " ");
	size_t length = words + strspn(parser->rest + words, "* ");

	return words && parser->rest[length] == ')' ? length + 1 : 0;
}

static struct integer_type type_of(const struct term_parser *parser, size_t length)
{
	return integer_type_named(parser->rest, length, pointer_type(parser).size);
}

static const struct trace_term *parse_size(struct term_parser *parser)
{
	size_t length = type_length(parser);
	uint64_t size = length ? type_of(parser, length - 1).size : 0;

	parser->rest += length;
	if (!length) {
		const struct trace_term *of = term_parse(parser);

		size = of->kind == TERM_FIELD ? of->field->size : of->type.size;
		expect(parser, ")");
	}
	return size ? make(parser, (struct trace_term){ .kind = TERM_NUMBER,
							.type = pointer_type(parser),
							.number = size })
		    : fail(parser);
}

/* Before Linux 4.1, formats name enumerators without giving their values. */
static const struct trace_term *make_constant(struct term_parser *parser, const char *name)
{
	static const char *const softirqs[] = { "HI",	   "TIMER",	   "NET_TX",  "NET_RX",
						"BLOCK",   "BLOCK_IOPOLL", "TASKLET", "SCHED",
						"HRTIMER", "RCU" };

	for (size_t i = 0; i < COUNT_OF(softirqs); i++)
		if (text_equals(text_after(name, softirqs[i]) ?: "", "_SOFTIRQ"))
			return make(parser, (struct trace_term){ .kind = TERM_NUMBER,
								 .type = INT,
								 .number = i });
	if (text_equals(name, "true") || text_equals(name, "false"))
		return make(parser, (struct trace_term){ .kind = TERM_NUMBER,
							 .type = INT,
							 .number = *name == 't' });
	return make(parser,
		    (struct trace_term){ .kind = TERM_NUMBER, .type = INT, .is_guessed = true });
}

static const struct trace_term *parse_named(struct term_parser *parser)
{
	const char *name = take_name(parser);

	if (!*name)
		return fail(parser);
	if (text_equals(name, "REC") && term_parser_accept(parser, "->"))
		return parse_field(parser);
	if (!term_parser_accept(parser, "("))
		return make_constant(parser, name);
	if (text_equals(name, "sizeof"))
		return parse_size(parser);
	const struct helper *helper = find_helper(name);

	return helper ? parse_call(parser, helper) : fail(parser);
}

static const struct trace_term *parse_primary(struct term_parser *parser)
{
	const struct trace_term *term;

	if (peek(parser) == '"')
		return parse_text(parser);
	if (isdigit((uint8_t)peek(parser)))
		return parse_number(parser);
	if (term_parser_accept(parser, "(REC)->"))
		return parse_field(parser);
	if (term_parser_accept(parser, "'")) {
		term = make(parser,
			    (struct trace_term){ .kind = TERM_NUMBER,
						 .type = INT,
						 .number = (uint8_t)take_character(parser) });
		expect(parser, "'");
	} else if (term_parser_accept(parser, "(")) {
		term = term_parse(parser);
		expect(parser, ")");
	} else {
		term = parse_named(parser);
	}
	return term;
}

static const struct trace_term *parse_indexed(struct term_parser *parser)
{
	const struct trace_term *term = parse_primary(parser);

	if (!term_parser_accept(parser, "["))
		return term;
	const struct trace_term *index = term_parse(parser);

	expect(parser, "]");
	if (!term->element.size)
		return fail(parser);
	return make(parser, (struct trace_term){ .kind = TERM_ELEMENT,
						 .type = term->element,
						 .operands = { term, index } });
}

/* The names of types are not all known, but only a cast is followed by an operand. */
static bool take_cast(struct term_parser *parser, struct trace_term *cast)
{
	struct term_parser ahead = *parser;
	size_t length = term_parser_accept(&ahead, "(") ? type_length(&ahead) : 0;

	if (!length)
		return false;
	*cast = (struct trace_term){ .kind = TERM_CAST, .type = type_of(&ahead, length - 1) };
	if (memchr(ahead.rest, '*', length))
		cast->element = type_of(&ahead, strcspn(ahead.rest, "*"));
	ahead.rest += length;
	if (!cast->type.size && !(peek(&ahead) && strchr(NAME_CHARACTERS "(~", *ahead.rest)))
		return false;
	*parser = ahead;
	return true;
}

static const struct trace_term *parse_unary(struct term_parser *parser);

static const struct trace_term *parse_prefixed(struct term_parser *parser)
{
	struct trace_term cast;

	if (term_parser_accept(parser, "-"))
		return make_operation(parser, TERM_SUBTRACT, &zero, parse_unary(parser));
	if (term_parser_accept(parser, "~"))
		return make_operation(parser, TERM_XOR, &minus_one, parse_unary(parser));
	if (term_parser_accept(parser, "!"))
		return make_operation(parser, TERM_EQUAL, &zero, parse_unary(parser));
	if (term_parser_accept(parser, "+") || term_parser_accept(parser, "&"))
		return parse_unary(parser); /* a field stands for its address too */
	if (!take_cast(parser, &cast))
		return parse_indexed(parser);
	cast.operands[0] = parse_unary(parser);
	return cast.type.size ? make(parser, cast) : cast.operands[0];
}

static const struct trace_term *descend(
	struct term_parser *parser, const struct trace_term *(*parse)(struct term_parser *parser))
{
	if (parser->depth == 2 * TRACE_MAX_NESTING) /* a pair of brackets comes here twice */
		return fail_too_deep(parser);
	parser->depth++;
	const struct trace_term *term = parse(parser);

	parser->depth--;
	return term;
}

static const struct trace_term *parse_unary(struct term_parser *parser)
{
	return descend(parser, parse_prefixed);
}

/* Each comes before those that start it. */
static const struct infix_operator {
	const char *token;
	enum trace_term_kind kind;
	int precedence;
} operations[] = {
	{ "||", TERM_OR_ELSE, 1 },  { "&&", TERM_AND_THEN, 2 },	  { "|", TERM_OR, 3 },
	{ "^", TERM_XOR, 4 },	    { "&", TERM_AND, 5 },	  { "==", TERM_EQUAL, 6 },
	{ "!=", TERM_UNEQUAL, 6 },  { "<<", TERM_SHIFT_LEFT, 8 }, { ">>", TERM_SHIFT_RIGHT, 8 },
	{ "<=", TERM_AT_MOST, 7 },  { ">=", TERM_AT_LEAST, 7 },	  { "<", TERM_LESS, 7 },
	{ ">", TERM_GREATER, 7 },   { "+", TERM_ADD, 9 },	  { "-", TERM_SUBTRACT, 9 },
	{ "*", TERM_MULTIPLY, 10 }, { "/", TERM_DIVIDE, 10 },	  { "%", TERM_REMAINDER, 10 },
};

static const struct infix_operator *take_operation(struct term_parser *parser, int above)
{
	peek(parser);
	for (const struct infix_operator *each = operations;
	     each < operations + COUNT_OF(operations); each++)
		if (*parser->rest == *each->token && text_after(parser->rest, each->token))
			return each->precedence > above && term_parser_accept(parser, each->token)
				       ? each
				       : NULL;
	return NULL;
}

static const struct trace_term *parse_binary(struct term_parser *parser, int above)
{
	const struct trace_term *term = parse_unary(parser);

	for (const struct infix_operator *operation; (operation = take_operation(parser, above));)
		term = make_operation(parser, operation->kind, term,
				      parse_binary(parser, operation->precedence));
	return term;
}

static const struct trace_term *parse_choice(struct term_parser *parser)
{
	const struct trace_term *condition = parse_binary(parser, 0);

	if (!term_parser_accept(parser, "?"))
		return condition;
	const struct trace_term *then = term_parse(parser);

	expect(parser, ":");
	const struct trace_term *otherwise = term_parse(parser);

	return make(parser,
		    (struct trace_term){ .kind = TERM_CHOICE,
					 .type = integer_common_type(then->type, otherwise->type),
					 .operands = { condition, then, otherwise } });
}

const struct trace_term *term_parse(struct term_parser *parser)
{
	return descend(parser, parse_choice);
}
