/* symbol/cxx/names.c: the names of functions, data and types, and of their vtables and thunks. */
#include "symbol/cxx/parser.h"

static cxx scoped(struct cxx_parser *p, cxx scope, cxx name)
{
	return scope ? cxx_new(p, CXX_SCOPED, "%a::%b", scope, name) : name;
}

/* It tells apart things of one name in one function, and is not shown. */
static void skip_discriminator(struct cxx_parser *p)
{
	if (cxx_take(p, "__")) {
		if (cxx_number(p) >= 10)
			cxx_expect(p, "_");
	} else if (p->at[0] == '_' && isdigit(p->at[1])) {
		p->at++;
		cxx_number(p);
	}
}

static cxx lambda(struct cxx_parser *p)
{
	struct cxx_node *node = cxx_new(p, CXX_LAMBDA, "{lambda(%b)#%n}", NULL, NULL), *declared;
	cxx *link = &node->a;

	for (uint32_t i = 0; (declared = cxx_declared_parameter(p)); i++) {
		struct cxx_node *item = cxx_new(p, CXX_LIST, NULL, declared, NULL);

		declared->number = i;
		node->format = "{lambda<%a>(%b)#%n}";
		*link = item;
		link = &item->b;
	}
	if (cxx_take(p, "Q"))
		cxx_expression(p);
	node->b = cxx_parameters(p);
	cxx_expect(p, "E");
	node->number = cxx_index(p) + 1;
	return node;
}

static cxx constructor(struct cxx_parser *p)
{
	const char *format = *p->at++ == 'D' ? "~%a" : "%a";
	bool inherits = cxx_take(p, "I");

	if (!isdigit(*p->at) || !p->last_name)
		cxx_fail(p);
	p->at++;
	if (inherits)
		cxx_type(p);
	return cxx_new(p, CXX_NO_RESULT, format, p->last_name, NULL);
}

static cxx plain_name(struct cxx_parser *p)
{
	if (isdigit(*p->at))
		return cxx_source_name(p);
	if (cxx_take(p, "L")) { /* it is static */
		cxx name = cxx_source_name(p);

		skip_discriminator(p);
		return name;
	}
	if (cxx_take(p, "Ul"))
		return cxx_nested(p, lambda);
	if (cxx_take(p, "Ut")) {
		struct cxx_node *type = cxx_new(p, CXX_OTHER, "{unnamed type#%n}", NULL, NULL);

		type->number = cxx_index(p) + 1;
		return type;
	}
	if (cxx_take(p, "DC"))
		return cxx_new(p, CXX_OTHER, "[%a]", cxx_closed_list(p, cxx_source_name), NULL);
	if (*p->at == 'C' || *p->at == 'D')
		return constructor(p);
	return cxx_operator_name(p);
}

static cxx module_name(struct cxx_parser *p, cxx module)
{
	while (cxx_take(p, "W")) {
		const char *format = cxx_take(p, "P") ? "%a:%b" : module ? "%a.%b" : "%b";

		module =
			cxx_remember(p, cxx_new(p, CXX_MODULE, format, module, cxx_source_name(p)));
	}
	return module;
}

/* @scope and @module may be NULL. */
static cxx name_in(struct cxx_parser *p, cxx scope, cxx module)
{
	module = module_name(p, module);
	bool is_friend = cxx_take(p, "F");
	cxx name = plain_name(p);

	if (module)
		name = cxx_new(p, CXX_TAGGED, "%a@%b", name, module);
	if (is_friend)
		name = cxx_new(p, CXX_TAGGED, "%a[friend]", name, NULL);
	return scoped(p, scope, cxx_with_tags(p, name));
}

cxx cxx_unqualified_name(struct cxx_parser *p)
{
	return name_in(p, NULL, NULL);
}

/* Each prefix is a substitution. The whole is one only if it is a type. */
static cxx nested_name(struct cxx_parser *p)
{
	cxx name = NULL, module = NULL;

	while (!cxx_take(p, "E")) {
		if (cxx_take(p, "M")) /* a lambda in a member's initializer follows */
			continue;
		if (*p->at == 'S') {
			cxx known = cxx_substitution(p);

			if (known->kind != CXX_MODULE && name)
				cxx_fail(p);
			*(known->kind == CXX_MODULE ? &module : &name) = known;
			continue;
		}
		if (!name && (text_after(p->at, "DT") || text_after(p->at, "Dt"))) {
			name = cxx_type(p);
			continue;
		}
		if (name && *p->at == 'I')
			name = cxx_with_arguments(p, name);
		else if (!name && *p->at == 'T')
			name = cxx_template_parameter(p);
		else
			name = name_in(p, name, TAKE(module));
		if (*p->at != 'E')
			cxx_remember(p, name);
	}
	if (!name)
		cxx_fail(p);
	return name;
}

static cxx qualified_name(struct cxx_parser *p, cxx *qualifiers);

static cxx local_name(struct cxx_parser *p, cxx *qualifiers)
{
	struct cxx_node *local = cxx_new(p, CXX_LOCAL, "%a::%b", cxx_encoding(p), NULL);
	cxx function = local->a;

	if (function->kind == CXX_ENCODING) { /* a scope is shown without its result */
		struct cxx_node *type = cxx_new(p, CXX_FUNCTION, NULL, NULL, function->b->b);

		type->c = function->b->c;
		local->a = cxx_new(p, CXX_ENCODING, NULL, function->a, type);
	}
	cxx_expect(p, "E");
	if (cxx_take(p, "d")) {
		local->format = "%a::{default arg#%n}::%b";
		local->number = cxx_index(p) + 1;
	}
	if (++p->depth > CXX_DEEPEST)
		cxx_fail(p);
	local->b = cxx_take(p, "s") ? cxx_word(p, "string literal") : qualified_name(p, qualifiers);
	p->depth--;
	skip_discriminator(p);
	return local;
}

/* *@qualifiers are those of a member function. */
static cxx qualified_name(struct cxx_parser *p, cxx *qualifiers)
{
	if (cxx_take(p, "Z"))
		return local_name(p, qualifiers);
	if (cxx_take(p, "N")) {
		*qualifiers = cxx_function_qualifiers(p);
		if (cxx_take(p, "H"))
			*qualifiers = cxx_new(p, CXX_EXPLICIT_THIS, "", NULL, NULL);
		if (*p->at == 'R' || *p->at == 'O')
			*qualifiers = cxx_new(p, CXX_OTHER, *p->at++ == 'R' ? "%a &" : "%a &&",
					      *qualifiers, NULL);
		return nested_name(p);
	}
	cxx scope = cxx_take(p, "St") ? cxx_word(p, "std") : NULL;
	cxx known = *p->at == 'S' ? cxx_substitution(p) : NULL;

	if (known && known->kind != CXX_MODULE)
		return cxx_with_arguments(p, known);
	cxx name = name_in(p, scope, known);

	return *p->at == 'I' ? cxx_with_arguments(p, cxx_remember(p, name)) : name;
}

cxx cxx_name(struct cxx_parser *p)
{
	cxx qualifiers = NULL;

	return qualified_name(p, &qualifiers);
}

static void skip_offsets(struct cxx_parser *p, int count)
{
	while (count--) {
		cxx_take(p, "n");
		cxx_index(p);
	}
}

static cxx thunk(struct cxx_parser *p)
{
	skip_offsets(p, p->at[-1] == 'v' ? 2 : 1);
	return cxx_encoding(p);
}

static cxx covariant_thunk(struct cxx_parser *p)
{
	for (int i = 0; i < 2; i++)
		skip_offsets(p, cxx_take(p, "h") ? 1 : (cxx_expect(p, "v"), 2));
	return cxx_encoding(p);
}

static cxx base_in_class(struct cxx_parser *p)
{
	cxx derived = cxx_type(p);

	skip_offsets(p, 1);
	return cxx_new(p, CXX_OTHER, "%b-in-%a", derived, cxx_type(p));
}

static cxx temporary(struct cxx_parser *p)
{
	struct cxx_node *node = cxx_new(p, CXX_OTHER, "#%n for %a", cxx_name(p), NULL);

	node->number = *p->at ? cxx_index(p) : 0;
	return node;
}

static cxx only_module(struct cxx_parser *p)
{
	return module_name(p, NULL);
}

static cxx special_name(struct cxx_parser *p)
{
	static const struct {
		const char *code, *format;
		cxx_rule *subject;
	} kinds[] = {
		{ "Th", "non-virtual thunk to %a", thunk },
		{ "Tv", "virtual thunk to %a", thunk },
		{ "Tc", "covariant return thunk to %a", covariant_thunk },
		{ "TH", "TLS init function for %a", cxx_name },
		{ "TW", "TLS wrapper function for %a", cxx_name },
		{ "TV", "vtable for %a", cxx_type },
		{ "TC", "construction vtable for %a", base_in_class },
		{ "TT", "VTT for %a", cxx_type },
		{ "TI", "typeinfo for %a", cxx_type },
		{ "TS", "typeinfo name for %a", cxx_type },
		{ "TA", "template parameter object for %a", cxx_template_argument },
		{ "GV", "guard variable for %a", cxx_name },
		{ "GR", "reference temporary %a", temporary },
		{ "GA", "hidden alias for %a", cxx_encoding },
		{ "GI", "initializer for module %a", only_module },
		{ "GTt", "transaction clone for %a", cxx_encoding },
		{ "GTn", "non-transaction clone for %a", cxx_encoding },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (cxx_take(p, kinds[i].code))
			return cxx_new(p, CXX_OTHER, kinds[i].format, kinds[i].subject(p), NULL);
	cxx_fail(p);
}

/* Only a template function's name has its result's type. */
static bool has_result(cxx name)
{
	while (name->kind == CXX_LOCAL)
		name = name->b;
	if (name->kind != CXX_TEMPLATE)
		return false;
	for (name = name->a; name->kind == CXX_SCOPED || name->kind == CXX_TAGGED;)
		name = name->kind == CXX_SCOPED ? name->b : name->a;
	return name->kind != CXX_NO_RESULT;
}

static cxx encoding(struct cxx_parser *p)
{
	cxx qualifiers = NULL;

	if (*p->at == 'T' || *p->at == 'G')
		return special_name(p);
	cxx name = qualified_name(p, &qualifiers);

	if (strchr("E.@", *p->at))
		return name;
	if (cxx_take(p, "Ua9enable_ifI"))
		cxx_closed_list(p, cxx_template_argument);
	struct cxx_node *type =
		cxx_new(p, CXX_FUNCTION, NULL, has_result(name) ? cxx_type(p) : NULL, NULL);

	type->b = cxx_parameters(p);
	type->c = qualifiers;
	if (qualifiers && qualifiers->kind == CXX_EXPLICIT_THIS)
		type->b = cxx_new(p, CXX_OTHER, "this %a", type->b, NULL);
	return cxx_new(p, CXX_ENCODING, NULL, name, type);
}

cxx cxx_encoding(struct cxx_parser *p)
{
	return cxx_nested(p, encoding);
}
