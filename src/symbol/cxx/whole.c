/* symbol/cxx/whole.c: a whole mangled name, with any suffixes. It ties the grammar together. */
#include <errno.h>

#include "symbol/cxx/parser.h"

static const struct cxx_grammar grammar = {
	.encoding = cxx_encoding,
	.name = cxx_name,
	.unqualified_name = cxx_unqualified_name,
	.expression = cxx_expression,
	.literal = cxx_literal,
};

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
	const struct cxx_parser start = { .grammar = &grammar,
					  .at = name,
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
