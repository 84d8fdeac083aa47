/* symbol/cxx/parser.c: a whole mangled name, and the numbers, lists and nodes that it is made of.
 */
#include "symbol/cxx/parser.h"

#include <errno.h>

void cxx_fail(struct cxx_parser *p)
{
	longjmp(p->invalid, 1);
}

struct cxx_node *cxx_new(struct cxx_parser *p, enum cxx_kind kind, const char *format, cxx a, cxx b)
{
	struct cxx_node *node = arena_new(p->arena, struct cxx_node, 1);

	if (!node)
		cxx_fail(p);
	*node = (struct cxx_node){ .kind = kind, .format = format, .a = a, .b = b };
	return node;
}

bool cxx_take(struct cxx_parser *p, const char *code)
{
	const char *at = p->at;

	while (*code)
		if (*code++ != *at++)
			return false;
	p->at = at;
	return true;
}

void cxx_expect(struct cxx_parser *p, const char *code)
{
	if (!cxx_take(p, code))
		cxx_fail(p);
}

struct cxx_node *cxx_text(struct cxx_parser *p, enum cxx_kind kind, const char *format,
			  size_t length)
{
	struct cxx_node *node = cxx_new(p, kind, format, NULL, NULL);

	if (length > (size_t)(p->end - p->at))
		cxx_fail(p);
	node->text = p->at;
	node->number = length;
	p->at += length;
	return node;
}

uint32_t cxx_number(struct cxx_parser *p)
{
	uint32_t number = 0;

	if (!isdigit(*p->at))
		cxx_fail(p);
	for (; isdigit(*p->at); p->at++) {
		if (number >= INT32_MAX / 10)
			cxx_fail(p);
		number = number * 10 + (*p->at - '0');
	}
	return number;
}

uint32_t cxx_index(struct cxx_parser *p)
{
	uint32_t index = *p->at == '_' ? 0 : cxx_number(p) + 1;

	cxx_expect(p, "_");
	return index;
}

cxx cxx_nested(struct cxx_parser *p, cxx_rule *rule)
{
	if (++p->depth > CXX_DEEPEST)
		cxx_fail(p);
	cxx node = rule(p);

	p->depth--;
	return node;
}

cxx cxx_list(struct cxx_parser *p, cxx_rule *item, const char *ends)
{
	cxx list = NULL;

	for (cxx *link = &list; !strchr(ends, *p->at);) {
		struct cxx_node *node = cxx_new(p, CXX_LIST, NULL, cxx_nested(p, item), NULL);

		*link = node;
		link = &node->b;
	}
	return list;
}

cxx cxx_closed_list(struct cxx_parser *p, cxx_rule *item)
{
	cxx list = cxx_list(p, item, "E");

	cxx_expect(p, "E");
	return list;
}

cxx cxx_remember(struct cxx_parser *p, cxx node)
{
	if (p->substitution_count == p->most_substitutions)
		cxx_fail(p);
	return p->substitutions[p->substitution_count++] = node;
}

/* ".cold" or ".isra.0": what a compiler adds to a part or a copy of a function. */
static cxx with_suffix(struct cxx_parser *p, cxx name)
{
	size_t length = 1;

	while (isalnum(p->at[length]) || p->at[length] == '_')
		length++;
	if (length == 1)
		cxx_fail(p);
	while (p->at[length] == '.' && isdigit(p->at[length + 1]))
		length += 1 + strspn(p->at + length + 1, "0123456789ABCDEF");
	struct cxx_node *clone = cxx_text(p, CXX_OTHER, "%a [clone %s]", length);

	clone->a = name;
	return clone;
}

static cxx whole_name(struct cxx_parser *p)
{
	cxx name = cxx_encoding(p);

	while (*p->at == '.')
		name = with_suffix(p, name);
	if (*p->at == '@') /* a symbol's version */
		name = cxx_new(p, CXX_OTHER, "%a%b", name,
			       cxx_text(p, CXX_OTHER, "%s", p->end - p->at));
	return p->at == p->end ? name : NULL;
}

static cxx try_parse(struct cxx_parser *p)
{
	if (setjmp(p->invalid))
		return NULL;
	return whole_name(p);
}

const struct cxx_node *cxx_parse(const char *name, struct arena *arena)
{
	size_t length = strlen(name);
	const struct cxx_parser start = { .at = name,
					  .end = name + length,
					  .arena = arena,
					  .substitutions = arena_new(arena, cxx, length + 1),
					  .most_substitutions = length + 1 };
	struct cxx_parser parser = start;
	cxx tree = start.substitutions ? try_parse(&parser) : NULL;

	if (tree || !parser.has_met_scope || errno == ENOMEM)
		return tree;
	parser = start;
	parser.has_old_scopes = true;
	return try_parse(&parser);
}
