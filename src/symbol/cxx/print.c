/*
 * symbol/cxx/print.c: spells a tree as c++filt does.
 *
 * A type is printed in two halves, since a name or another type may go inside it: `int (*` `)[3]`.
 */
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/text.h"
#include "symbol/cxx/tree.h"

enum {
	MOST_STEPS = 1 << 20,
	WHOLE_PACK = -1
};

/* The template function or lambda that gives parameters their meaning, and those around it. */
struct template_scope {
	const struct cxx_node *owner;
	const struct template_scope *outer;
};

/* A substitution means something else in each scope. */
struct scoped_node {
	const struct cxx_node *node;
	const struct template_scope *scope;
};

struct printer {
	struct bytes *text;
	size_t limit, steps, depth;
	long pack_index; /* of the item that an expansion is at */
	jmp_buf failed;
};

static void print(struct printer *p, struct scoped_node term);

static struct scoped_node child(struct scoped_node parent, const struct cxx_node *node)
{
	return (struct scoped_node){ node, parent.scope };
}

static void step(struct printer *p)
{
	if (++p->steps > MOST_STEPS || p->depth > CXX_DEEPEST)
		longjmp(p->failed, 1);
}

static void put_bytes(struct printer *p, const char *text, size_t size)
{
	bytes_put(p->text, text, size);
	if (p->text->failed || p->text->size > p->limit)
		longjmp(p->failed, 1);
}

static void put(struct printer *p, const char *text)
{
	if (*text)
		put_bytes(p, text, strlen(text));
}

static NEVER_INLINE void put_numbered(struct printer *p, const char *prefix, size_t number)
{
	char digits[24];

	put(p, prefix);
	put_bytes(p, digits, snprintf(digits, sizeof(digits), "%zu", number));
}

static bool ends_in(const struct printer *p, const char *bytes)
{
	return p->text->size && strchr(bytes, p->text->data[p->text->size - 1]);
}

static const struct cxx_node *item_at(struct printer *p, const struct cxx_node *list, size_t index)
{
	for (; list && index--; list = list->b)
		step(p);
	return list ? list->a : NULL;
}

/* What a template parameter stands for; no node if that is not known. */
static struct scoped_node argument_of(struct printer *p, struct scoped_node parameter)
{
	const struct template_scope *scope = parameter.scope;

	if (!scope || scope->owner->kind == CXX_LAMBDA)
		return (struct scoped_node){};
	return (struct scoped_node){ item_at(p, scope->owner->b, parameter.node->number),
				     scope->outer };
}

static struct scoped_node resolve(struct printer *p, struct scoped_node term)
{
	while (term.node && term.node->kind == CXX_PARAMETER &&
	       !(term.scope && term.scope->owner->kind == CXX_LAMBDA)) {
		term = argument_of(p, term);
		if (term.node && term.node->kind == CXX_PACK && p->pack_index != WHOLE_PACK)
			term.node = item_at(p, term.node->a, p->pack_index);
		if (!term.node)
			longjmp(p->failed, 1);
		step(p);
	}
	return term;
}

static const struct cxx_node *find_pack(struct printer *p, struct scoped_node term)
{
	const struct cxx_node *node = term.node, *pack = NULL;

	if (!node || node->kind == CXX_EXPANSION || node->kind == CXX_LAMBDA ||
	    node->kind == CXX_ENCODING)
		return NULL;
	if (node->kind == CXX_PARAMETER) {
		pack = argument_of(p, term).node;
		return pack && pack->kind == CXX_PACK ? pack : NULL;
	}
	p->depth++;
	for (; node && !pack; node = node->b) {
		step(p);
		pack = find_pack(p, child(term, node->a));
		if (node->kind != CXX_LIST) {
			pack = pack ?: find_pack(p, child(term, node->b)) ?: find_pack(p, child(term, node->c));
			break;
		}
	}
	p->depth--;
	return pack;
}

static size_t pack_size(struct printer *p, const struct cxx_node *pack)
{
	size_t size = 0;

	for (const struct cxx_node *item = pack->a; item; item = item->b, size++)
		step(p);
	return size;
}

static void print_operand(struct printer *p, struct scoped_node term)
{
	enum cxx_kind kind = term.node ? term.node->kind : CXX_OTHER;
	bool is_bare = kind == CXX_NAME || kind == CXX_SCOPED || kind == CXX_ATOM;

	put(p, is_bare ? "" : "(");
	print(p, term);
	put(p, is_bare ? "" : ")");
}

static void print_format(struct printer *p, struct scoped_node term)
{
	const struct cxx_node *node = term.node;

	for (const char *at = node->format; *at;) {
		if (at[0] != '%' || !isalpha(at[1])) {
			const char *start = at++;

			while (*at && *at != '%')
				at++;
			put_bytes(p, start, at - start);
			continue;
		}
		char code = at[1], lower = code | 0x20;
		struct scoped_node part = child(term, lower == 'a'   ? node->a
						      : lower == 'b' ? node->b
								     : node->c);

		at += 2;
		if (code == 's')
			put_bytes(p, node->text, node->number);
		else if (code == 'n')
			put_numbered(p, "", node->number);
		else if (code == lower)
			print(p, part);
		else
			print_operand(p, part);
	}
}

/* Gives whether it ended in an empty pack, after which c++filt puts no space between two >. */
static bool print_list(struct printer *p, struct scoped_node list)
{
	size_t start = p->text->size;
	bool ends_empty = false;

	for (const struct cxx_node *item = list.node; item; item = item->b) {
		size_t before = p->text->size;

		put(p, before > start ? ", " : "");
		size_t after_comma = p->text->size;

		step(p);
		print(p, child(list, item->a));
		ends_empty = p->text->size == after_comma && before > start;
		if (ends_empty)
			p->text->size = before;
	}
	return ends_empty;
}

static void print_template(struct printer *p, struct scoped_node term)
{
	print(p, child(term, term.node->a));
	put(p, ends_in(p, "<") ? " <" : "<");
	bool ends_empty = print_list(p, child(term, term.node->b));

	put(p, ends_in(p, ">") && !ends_empty ? " >" : ">");
}

static void print_expansion(struct printer *p, struct scoped_node pattern)
{
	const struct cxx_node *pack = find_pack(p, pattern);
	long outer_index = p->pack_index;

	if (!pack) {
		print_operand(p, pattern);
		put(p, "...");
		return;
	}
	for (size_t i = 0, size = pack_size(p, pack); i < size; i++) {
		put(p, i ? ", " : "");
		p->pack_index = (long)i;
		print(p, pattern);
	}
	p->pack_index = outer_index;
}

/* A lambda's own: one that it declares, or else an `auto`. */
static void print_parameter(struct printer *p, struct scoped_node term)
{
	size_t index = term.node->number;
	const struct cxx_node *declared = item_at(p, term.scope->owner->a, index);

	put_numbered(p, declared ? declared->text : "auto:", index + !declared);
}

static bool is_reference(const struct cxx_node *node)
{
	return node->kind == CXX_REFERENCE || node->kind == CXX_RVALUE_REFERENCE;
}

/* The type that *@type wraps. A reference to a reference is one, which *@type then is. */
static struct scoped_node unwrap(struct printer *p, struct scoped_node *type)
{
	for (;; step(p)) {
		struct scoped_node inner = resolve(p, child(*type, type->node->a));

		if (!inner.node || !is_reference(type->node) || !is_reference(inner.node))
			return inner;
		if (type->node->kind == CXX_REFERENCE && inner.node->kind != CXX_REFERENCE)
			return resolve(p, child(inner, inner.node->a));
		*type = inner;
	}
}

static enum cxx_kind unqualified_kind(struct printer *p, struct scoped_node type)
{
	for (; type.node->kind == CXX_QUALIFIED; step(p))
		type = unwrap(p, &type);
	return type.node->kind;
}

static bool needs_parentheses(struct printer *p, struct scoped_node type, struct scoped_node inner)
{
	if (type.node->kind < CXX_POINTER || type.node->kind > CXX_MEMBER_POINTER)
		return false;
	return unqualified_kind(p, inner) >= CXX_ARRAY;
}

static bool has_right_half(struct printer *p, struct scoped_node type)
{
	for (; type.node->kind >= CXX_QUALIFIED && type.node->kind < CXX_ARRAY; step(p))
		type = unwrap(p, &type);
	return type.node->kind >= CXX_ARRAY;
}

/* `T const` is not const twice if T is. */
static bool has_qualifier(struct printer *p, struct scoped_node type, const char *qualifier)
{
	for (; type.node->kind == CXX_QUALIFIED || type.node->kind == CXX_ARRAY; step(p)) {
		if (type.node->kind == CXX_QUALIFIED && text_equals(type.node->format, qualifier))
			return true;
		type = unwrap(p, &type);
	}
	return false;
}

static void print_left(struct printer *p, struct scoped_node type)
{
	if (type.node->kind < CXX_QUALIFIED) {
		print(p, type);
		return;
	}
	struct scoped_node inner = unwrap(p, &type);
	enum cxx_kind kind = type.node->kind;

	if (!inner.node)
		return;
	p->depth++;
	step(p);
	print_left(p, inner);
	if (needs_parentheses(p, type, inner)) {
		bool is_tight = unqualified_kind(p, inner) == CXX_FUNCTION &&
				ends_in(p, kind == CXX_MEMBER_POINTER ? " " : " (*");

		put(p, is_tight ? "(" : " (");
	} else if (kind == CXX_MEMBER_POINTER ||
		   (kind == CXX_FUNCTION && !has_right_half(p, inner))) {
		put(p, " ");
	}
	if (kind < CXX_ARRAY &&
	    !(kind == CXX_QUALIFIED && has_qualifier(p, inner, type.node->format)))
		print_format(p, type);
	p->depth--;
}

static void print_right(struct printer *p, struct scoped_node type)
{
	while (type.node && type.node->kind >= CXX_QUALIFIED) {
		struct scoped_node inner = unwrap(p, &type);

		step(p);
		if (type.node->kind == CXX_FUNCTION) {
			put(p, "(");
			print(p, child(type, type.node->b));
			put(p, ")");
			print(p, child(type, type.node->c));
		} else if (type.node->kind == CXX_ARRAY) {
			put(p, ends_in(p, "]") ? "[" : " [");
			print(p, child(type, type.node->b));
			put(p, "]");
		} else if (needs_parentheses(p, type, inner)) {
			put(p, ")");
		}
		type = inner;
	}
}

static void print_encoding(struct printer *p, struct scoped_node term)
{
	const struct cxx_node *name = term.node->a;

	while (name->kind == CXX_LOCAL)
		name = name->b;
	struct template_scope scope = { name, term.scope };
	struct scoped_node type = { term.node->b,
				    name->kind == CXX_TEMPLATE ? &scope : term.scope };
	struct scoped_node shown = child(term, term.node->a);

	/* The type in the name of a conversion may have the function's own parameters. */
	if (name->kind == CXX_TEMPLATE && !term.scope)
		shown.scope = &scope;
	print_left(p, type);
	print(p, shown);
	print_right(p, type);
}

static void print_lambda(struct printer *p, struct scoped_node term)
{
	print_format(p, (struct scoped_node){ term.node,
					      &(struct template_scope){ term.node, term.scope } });
}

static void print_node(struct printer *p, struct scoped_node term)
{
	const struct cxx_node *node = term.node, *pack;

	switch (node->kind) {
	case CXX_LIST:
		print_list(p, term);
		break;
	case CXX_PACK:
		print(p, child(term, node->a));
		break;
	case CXX_EXPANSION:
		print_expansion(p, child(term, node->a));
		break;
	case CXX_PACK_SIZE:
		pack = find_pack(p, child(term, node->a));
		if (pack)
			put_numbered(p, "", pack_size(p, pack));
		else
			print_format(p, term);
		break;
	case CXX_TEMPLATE:
		print_template(p, term);
		break;
	case CXX_PARAMETER:
		print_parameter(p, term);
		break;
	case CXX_LAMBDA:
		print_lambda(p, term);
		break;
	case CXX_DECLARED:
		print_format(p, term);
		put(p, " ");
		put_numbered(p, node->text, node->number);
		break;
	case CXX_ENCODING:
		print_encoding(p, term);
		break;
	case CXX_QUALIFIED ... CXX_FUNCTION:
		print_left(p, term);
		print_right(p, term);
		break;
	default:
		print_format(p, term);
	}
}

static void print(struct printer *p, struct scoped_node term)
{
	p->depth++;
	step(p);
	if (term.node)
		print_node(p, resolve(p, term));
	p->depth--;
}

static bool try_print(struct printer *p, const struct cxx_node *tree)
{
	if (setjmp(p->failed))
		return false;
	print(p, (struct scoped_node){ .node = tree });
	return true;
}

bool cxx_print(const struct cxx_node *tree, size_t limit, struct bytes *text)
{
	return try_print(
		&(struct printer){ .text = text, .limit = limit, .pack_index = WHOLE_PACK }, tree);
}
