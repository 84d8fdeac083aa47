/*
 * symbol/cxx/parser.c: nodes, lists, and the rules that contain no other: numbers, identifiers and
 * substitutions.
 */
#include "symbol/cxx/parser.h"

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

cxx cxx_word(struct cxx_parser *p, const char *text)
{
	return cxx_new(p, CXX_NAME, text, NULL, NULL);
}

cxx cxx_source_name(struct cxx_parser *p)
{
	uint32_t length = cxx_number(p);
	bool is_anonymous =
		length >= 10 && text_after(p->at, "_GLOBAL_") && p->at[8] && p->at[9] == 'N';

	return p->last_name =
		       cxx_text(p, CXX_NAME, is_anonymous ? "(anonymous namespace)" : "%s", length);
}

cxx cxx_with_tags(struct cxx_parser *p, cxx name)
{
	cxx last_name = p->last_name;

	while (cxx_take(p, "B"))
		name = cxx_new(p, CXX_TAGGED, "%a[abi:%b]", name, cxx_source_name(p));
	p->last_name = last_name;
	return name;
}

static cxx standard_name(struct cxx_parser *p)
{
	static const struct {
		char code;
		const char *name, *in_full, *constructor;
	} known[] = {
		{ 't', "std" },
		{ 'a', "std::allocator", NULL, "allocator" },
		{ 'b', "std::basic_string", NULL, "basic_string" },
		{ 's', "std::string",
		  "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
		  "basic_string" },
		{ 'i', "std::istream", "std::basic_istream<char, std::char_traits<char> >",
		  "basic_istream" },
		{ 'o', "std::ostream", "std::basic_ostream<char, std::char_traits<char> >",
		  "basic_ostream" },
		{ 'd', "std::iostream", "std::basic_iostream<char, std::char_traits<char> >",
		  "basic_iostream" },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (known[i].code != *p->at)
			continue;
		p->at++;
		bool is_full =
			known[i].in_full && (*p->at == 'C' || *p->at == 'D') && isdigit(p->at[1]);
		cxx name = cxx_word(p, is_full ? known[i].in_full : known[i].name);

		if (known[i].constructor)
			p->last_name = cxx_word(p, known[i].constructor);
		return *p->at == 'B' ? cxx_remember(p, cxx_with_tags(p, name)) : name;
	}
	cxx_fail(p);
}

cxx cxx_substitution(struct cxx_parser *p)
{
	size_t index = 0;

	cxx_expect(p, "S");
	if (islower(*p->at))
		return standard_name(p);
	if (*p->at != '_') {
		for (; (isdigit(*p->at) || isupper(*p->at)) && index < UINT16_MAX; p->at++)
			index = index * 36 + (isdigit(*p->at) ? *p->at - '0' : *p->at - 'A' + 10);
		index++;
	}
	cxx_expect(p, "_");
	if (index >= p->substitution_count)
		cxx_fail(p);
	return p->substitutions[index];
}
