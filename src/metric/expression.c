/* Parses perf's expression language. */
#include "metric/expression.h"

#include <ctype.h>
#include <string.h>

#include "abi/attr_name.h"

enum {
	NAME_MAX_SIZE = EXPRESSION_MAX_NAME + 1,
	GENERIC_NAME_MAX_SIZE = 48,
};

struct parser {
	struct compilation *compilation;
	const char *text, *at;
};

static const struct binary_operator {
	char symbol;
	int precedence;
	enum expression_operation operation;
} operators[] = {
	{ '|', 1, STEP_OR },	    { '^', 2, STEP_XOR },      { '&', 3, STEP_AND },
	{ '<', 4, STEP_LESS },	    { '>', 4, STEP_GREATER },  { '+', 5, STEP_ADD },
	{ '-', 5, STEP_SUBTRACT },  { '*', 6, STEP_MULTIPLY }, { '/', 6, STEP_DIVIDE },
	{ '%', 6, STEP_REMAINDER },
};

static const struct expression_function {
	const char *name;
	enum expression_operation operation; /* STEP_NUMBER if it asks a question */
	enum question question;
} functions[] = {
	{ "min", STEP_MIN },
	{ "max", STEP_MAX },
	{ "d_ratio", STEP_RATIO },
	{ "has_event", STEP_NUMBER, ASK_HAS_EVENT },
	{ "source_count", STEP_NUMBER, ASK_SOURCE_COUNT },
	{ "strcmp_cpuid_str", STEP_NUMBER, ASK_CPUID_MATCHES },
};

static struct perch_error *parse_conditional(struct parser *p, uint32_t *result);

static struct perch_error *expected(const struct parser *p, const char *what)
{
	if (!*p->at)
		return error_new(NULL, "expected %s at the end", what);
	return error_new(NULL, "expected %s at column %td, before '%.20s'", what,
			 p->at - p->text + 1, p->at);
}

static char peek(struct parser *p)
{
	while (isspace((unsigned char)*p->at))
		p->at++;
	return *p->at;
}

static bool accept(struct parser *p, char symbol)
{
	bool found = peek(p) == symbol;

	p->at += found;
	return found;
}

static struct perch_error *expect(struct parser *p, char symbol)
{
	return accept(p, symbol) ? NULL : expected(p, (char[]){ '\'', symbol, '\'', '\0' });
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_.:@?\\", c));
}

static bool accept_word(struct parser *p, const char *word)
{
	size_t length = strlen(word);

	if (!peek(p) || strncasecmp(p->at, word, length) != 0 || is_name_character(p->at[length]))
		return false;
	p->at += length;
	return true;
}

/* Takes its name and the bracket. With no bracket, the name may be a metric's. */
static const struct expression_function *accept_function(struct parser *p)
{
	const char *start = p->at;

	for (size_t i = 0; i < COUNT_OF(functions); i++, p->at = start)
		if (accept_word(p, functions[i].name) && accept(p, '('))
			return &functions[i];
	return NULL;
}

/*
 * The length of the longest generic event name that starts @text: its hyphens are no minus signs.
 */
static size_t generic_name_length(const char *text)
{
	char name[GENERIC_NAME_MAX_SIZE] = "";
	struct attr attr = {};
	size_t length = 0;

	while (length < sizeof(name) - 1 &&
	       (isalnum((unsigned char)text[length]) || text[length] == '-'))
		length++;
	memcpy(name, text, length);
	for (char *hyphen; (hyphen = strrchr(name, '-')); *hyphen = '\0')
		if (attr_from_name(name, &attr))
			return strlen(name);
	return 0;
}

static struct perch_error *parse_name(struct parser *p, char name[NAME_MAX_SIZE])
{
	size_t length = peek(p) ? generic_name_length(p->at) : 0;

	memcpy(name, p->at, length);
	for (p->at += length; is_name_character(*p->at); p->at++) {
		bool is_escaped = *p->at == '\\' && p->at[1];

		if (length == EXPRESSION_MAX_NAME)
			return error_new(NULL, "a name is longer than the limit of %d bytes",
					 EXPRESSION_MAX_NAME);
		p->at += is_escaped;
		name[length++] = *p->at == '@' && !is_escaped ? '/' : *p->at;
	}
	name[length] = '\0';
	return length ? NULL : expected(p, "a number, a name or '('");
}

/* A name may start with digits, as 4k_aliasing does. */
static bool accept_number(struct parser *p, double *value)
{
	char *end;

	if (!isdigit((unsigned char)peek(p)) && *p->at != '.')
		return false;
	*value = strtod(p->at, &end);
	if (end == p->at || is_name_character(*end))
		return false;
	p->at = end;
	return true;
}

static struct perch_error *add_number(struct parser *p, double value, uint32_t *result)
{
	return expression_add(p->compilation,
			      (struct expression_step){ .operation = STEP_NUMBER, .number = value },
			      result);
}

static struct perch_error *parse_question(struct parser *p, enum question question,
					  uint32_t *result)
{
	char name[NAME_MAX_SIZE];
	double value;

	TRY(parse_name(p, name));
	TRY(p->compilation->answer(p->compilation, question, name, &value));
	return add_number(p, value, result);
}

static struct perch_error *parse_call(struct parser *p, const struct expression_function *function,
				      uint32_t *result)
{
	struct expression_step step = { .operation = function->operation };

	if (function->operation == STEP_NUMBER) {
		TRY(parse_question(p, function->question, result));
	} else {
		TRY(parse_conditional(p, &step.inputs[0]));
		TRY(expect(p, ','));
		TRY(parse_conditional(p, &step.inputs[1]));
		TRY(expression_add(p->compilation, step, result));
	}
	return expect(p, ')');
}

static struct perch_error *parse_atom(struct parser *p, uint32_t *result)
{
	char name[NAME_MAX_SIZE];
	double value;

	if (accept(p, '(')) {
		TRY(parse_conditional(p, result));
		return expect(p, ')');
	}
	if (accept(p, '#'))
		return parse_question(p, ASK_LITERAL, result);
	if (accept_number(p, &value))
		return add_number(p, value, result);
	const struct expression_function *function = accept_function(p);

	if (function)
		return parse_call(p, function, result);
	TRY(parse_name(p, name));
	return p->compilation->resolve(p->compilation, name, result);
}

static struct perch_error *parse_signed(struct parser *p, uint32_t *result)
{
	struct expression_step negation = { .operation = STEP_SUBTRACT };
	bool is_negative = false;

	while (accept(p, '-'))
		is_negative = !is_negative;
	if (!is_negative)
		return parse_atom(p, result);
	TRY(add_number(p, 0, &negation.inputs[0]));
	TRY(parse_atom(p, &negation.inputs[1]));
	return expression_add(p->compilation, negation, result);
}

static const struct binary_operator *peek_operator(struct parser *p)
{
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (operators[i].symbol == peek(p))
			return &operators[i];
	return NULL;
}

/* Takes the operators that bind tighter than @precedence. */
static struct perch_error *parse_binary(struct parser *p, int precedence, uint32_t *result)
{
	const struct binary_operator *next;

	TRY(parse_signed(p, result));
	while ((next = peek_operator(p)) && next->precedence > precedence) {
		struct expression_step step = { .operation = next->operation,
						.inputs = { *result } };

		p->at++;
		TRY(parse_binary(p, next->precedence, &step.inputs[1]));
		TRY(expression_add(p->compilation, step, result));
	}
	return NULL;
}

static struct perch_error *parse_conditional(struct parser *p, uint32_t *result)
{
	if (p->compilation->depth++ > EXPRESSION_MAX_DEPTH)
		return error_new(NULL, "it nests deeper than the limit of %d",
				 EXPRESSION_MAX_DEPTH);
	TRY(parse_binary(p, 0, result));
	if (accept_word(p, "if")) {
		struct expression_step step = { .operation = STEP_CHOOSE,
						.inputs = { 0, *result } };

		TRY(parse_binary(p, 0, &step.inputs[0]));
		if (!accept_word(p, "else"))
			return expected(p, "'else'");
		TRY(parse_conditional(p, &step.inputs[2]));
		TRY(expression_add(p->compilation, step, result));
	}
	p->compilation->depth--;
	return NULL;
}

struct perch_error *expression_compile(struct compilation *c, const char *text, uint32_t *result)
{
	struct parser p = { .compilation = c, .text = text, .at = text };

	TRY(parse_conditional(&p, result));
	return peek(&p) ? expected(&p, "an operator") : NULL;
}
