/* symbol/cxx/expressions.c: operators, literals, and the expressions in templates' signatures. */
#include "symbol/cxx/parser.h"

/* Each letter of @operands is a child to parse: see operand(). */
struct form {
	char code[4];
	const char *operands, *format;
	const char *name; /* if it can be overloaded */
};

#define PREFIX(code, sign) \
	{ \
		code, "e", sign "%A", "operator" sign \
	}
#define INFIX(code, sign) \
	{ \
		code, "ee", "%A" sign "%B", "operator" sign \
	}

static const struct form forms[] = {
	PREFIX("ps", "+"),
	PREFIX("ng", "-"),
	PREFIX("ad", "&"),
	PREFIX("de", "*"),
	PREFIX("co", "~"),
	PREFIX("nt", "!"),
	INFIX("pl", "+"),
	INFIX("mi", "-"),
	INFIX("ml", "*"),
	INFIX("dv", "/"),
	INFIX("rm", "%"),
	INFIX("an", "&"),
	INFIX("or", "|"),
	INFIX("eo", "^"),
	INFIX("ls", "<<"),
	INFIX("rs", ">>"),
	INFIX("aS", "="),
	INFIX("pL", "+="),
	INFIX("mI", "-="),
	INFIX("mL", "*="),
	INFIX("dV", "/="),
	INFIX("rM", "%="),
	INFIX("aN", "&="),
	INFIX("oR", "|="),
	INFIX("eO", "^="),
	INFIX("lS", "<<="),
	INFIX("rS", ">>="),
	INFIX("eq", "=="),
	INFIX("ne", "!="),
	INFIX("lt", "<"),
	INFIX("le", "<="),
	INFIX("ge", ">="),
	INFIX("ss", "<=>"),
	INFIX("aa", "&&"),
	INFIX("oo", "||"),
	INFIX("cm", ","),
	INFIX("pm", "->*"),
	INFIX("pt", "->"),
	INFIX("dt", "."),
	INFIX("ds", ".*"),
	{ "gt", "ee", "(%A>%B)", "operator>" },
	{ "pp_", "e", "++%A" },
	{ "mm_", "e", "--%A" },
	{ "pp", "e", "%A++", "operator++" },
	{ "mm", "e", "%A--", "operator--" },
	{ "cl", "fl", "%A(%b)", "operator()" },
	{ "cp", "fl", "(%a)(%b)" },
	{ "ix", "ee", "%A[%b]", "operator[]" },
	{ "qu", "eee", "%A?%B : %C", "operator?" },
	{ "nw", "pti", "new %a%b%c", "operator new" },
	{ "na", "pti", "new[] %a%b%c", "operator new[]" },
	{ "dl", "e", "delete %A", "operator delete" },
	{ "da", "e", "delete[] %A", "operator delete[]" },
	{ "aw", "e", "co_await %A", "operator co_await" },
	{ "gs", "e", "::%a" },
	{ "cv", "tv", "(%a)%B" },
	{ "dc", "te", "dynamic_cast<%a>(%b)" },
	{ "sc", "te", "static_cast<%a>(%b)" },
	{ "cc", "te", "const_cast<%a>(%b)" },
	{ "rc", "te", "reinterpret_cast<%a>(%b)" },
	{ "st", "t", "sizeof (%a)" },
	{ "sz", "e", "sizeof %A" },
	{ "sP", "a", "sizeof...(%a)" },
	{ "at", "t", "alignof (%a)" },
	{ "az", "e", "alignof %A" },
	{ "ti", "t", "typeid (%a)" },
	{ "te", "e", "typeid (%a)" },
	{ "nx", "e", "noexcept(%a)" },
	{ "tw", "e", "throw %A" },
	{ "tr", "", "throw" },
	{ "di", "ne", ".%a=%B" },
	{ "dx", "ee", "[%a]=%B" },
	{ "dX", "eee", "[%a ... %b]=%C" },
	{ "fl", "oe", "(...%a%B)" },
	{ "fr", "oe", "(%B%a...)" },
	{ "fL", "oee", "(%B%a...%a%C)" },
	{ "fR", "oee", "(%B%a...%a%C)" },
	{ "so", "tes", "%B.<%a>" },
	{ "mc", "tes", "(%a)%B" },
	{ "rq", "r", "requires {...}" },
	{ "rQ", "qr", "requires (%a) {...}" },
	{ "u", "na", "%a(%b)" },
};

static const struct form *take_form(struct cxx_parser *p, bool needs_name)
{
	for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++)
		if (form->code[0] == *p->at && (form->name || !needs_name) &&
		    cxx_take(p, form->code))
			return form;
	cxx_fail(p);
}

cxx cxx_operator_name(struct cxx_parser *p)
{
	if (cxx_take(p, "li"))
		return cxx_new(p, CXX_OTHER, "operator\"\" %a", cxx_source_name(p), NULL);
	if (!cxx_take(p, "cv"))
		return cxx_new(p, CXX_OTHER, take_form(p, true)->name, NULL, NULL);
	bool was_in_conversion = p->in_conversion;

	p->in_conversion = true;
	cxx type = cxx_type(p);

	p->in_conversion = was_in_conversion;
	return cxx_new(p, CXX_NO_RESULT, "operator %a", type, NULL);
}

cxx cxx_literal(struct cxx_parser *p)
{
	static const char *const plain['z'] = {
		['i'] = "%b",	    ['j'] = "%bu",     ['l'] = "%bl",	   ['m'] = "%bul",
		['x'] = "%bll",	    ['y'] = "%bull",   ['d'] = "(%a)[%b]", ['e'] = "(%a)[%b]",
		['f'] = "(%a)[%b]", ['g'] = "(%a)[%b]"
	};
	cxx value;

	cxx_expect(p, "L");
	if (cxx_take(p, "_Z") || cxx_take(p, "Z")) {
		value = p->grammar->encoding(p);
	} else if (cxx_take(p, "b0") || cxx_take(p, "b1")) {
		value = cxx_new(p, CXX_OTHER, p->at[-1] == '1' ? "true" : "false", NULL, NULL);
	} else {
		unsigned char code = *p->at;
		const char *format = code < COUNT_OF(plain) ? plain[code] : NULL;
		cxx type = cxx_type(p);
		const char *sign = cxx_take(p, "n") ? "-%s" : "%s";
		cxx digits = cxx_text(p, CXX_OTHER, sign, strcspn(p->at, "E"));

		value = digits->number ? cxx_new(p, CXX_OTHER, format ?: "(%a)%b", type, digits)
				       : type;
	}
	cxx_expect(p, "E");
	return value;
}

static cxx unresolved_name(struct cxx_parser *p, cxx scope)
{
	cxx name;

	if (cxx_take(p, "dn"))
		name = cxx_new(p, CXX_OTHER, "~%a",
			       isdigit(*p->at) ? cxx_source_name(p) : cxx_type(p), NULL);
	else
		name = (cxx_take(p, "on"), p->grammar->unqualified_name(p));
	return cxx_with_arguments(p, scope ? cxx_new(p, CXX_SCOPED, "%a::%b", scope, name) : name);
}

/*
 * A::x is sr1AE1x, but was sr1A1x in older compilers. Only the rest of the name can tell which it
 * is, so cxx_parse() tries each.
 */
static cxx scoped_name(struct cxx_parser *p)
{
	cxx scope = NULL;

	if (!isdigit(*p->at) || p->has_old_scopes)
		return unresolved_name(p, cxx_type(p));
	p->has_met_scope = true;
	while (!cxx_take(p, "E"))
		scope = unresolved_name(p, scope);
	return unresolved_name(p, scope);
}

static cxx function_parameter(struct cxx_parser *p)
{
	struct cxx_node *parameter = cxx_new(p, CXX_ATOM, "{parm#%n}", NULL, NULL);

	if (cxx_take(p, "fL")) {
		cxx_number(p);
		cxx_expect(p, "p");
	} else {
		cxx_expect(p, "fp");
	}
	p->at += strspn(p->at, "rVK");
	if (cxx_take(p, "T"))
		parameter->format = "this";
	else
		parameter->number = cxx_index(p) + 1;
	return parameter;
}

static cxx requirement(struct cxx_parser *p)
{
	if (cxx_take(p, "T"))
		return cxx_type(p);
	if (cxx_take(p, "Q"))
		return cxx_expression(p);
	cxx_expect(p, "X");
	cxx expression = cxx_expression(p);

	cxx_take(p, "N");
	if (cxx_take(p, "R"))
		p->grammar->name(p);
	return expression;
}

static cxx list_before_underscore(struct cxx_parser *p, cxx_rule *item)
{
	cxx list = cxx_list(p, item, "_");

	cxx_expect(p, "_");
	return list;
}

static cxx operand(struct cxx_parser *p, char letter)
{
	cxx node;

	switch (letter) {
	case 't':
		return cxx_type(p);
	case 'n':
		return cxx_source_name(p);
	case 'l':
		return cxx_closed_list(p, cxx_expression);
	case 'a':
		return cxx_closed_list(p, cxx_template_argument);
	case 'r':
		return cxx_closed_list(p, requirement);
	case 'q':
		return list_before_underscore(p, cxx_type);
	case 'f': /* what is called, without its type */
		node = cxx_expression(p);
		return node->kind == CXX_ENCODING ? node->a : node;
	case 'o': /* the operator of a fold */
		return cxx_new(p, CXX_OTHER, take_form(p, true)->name + strlen("operator"), NULL,
			       NULL);
	case 'v': /* what is converted */
		return cxx_take(p, "_") ? cxx_new(p, CXX_OTHER, "%a", operand(p, 'l'), NULL)
					: cxx_expression(p);
	case 'p': /* the placement of a new */
		node = list_before_underscore(p, cxx_expression);
		return node ? cxx_new(p, CXX_OTHER, "(%a) ", node, NULL) : NULL;
	case 'i': /* its initializer */
		if (cxx_take(p, "pi"))
			return cxx_new(p, CXX_OTHER, "(%a)", operand(p, 'l'), NULL);
		return cxx_take(p, "E") ? NULL : cxx_expression(p);
	case 's': /* a subobject's offset */
		p->at += strspn(p->at, "n0123456789_p");
		cxx_expect(p, "E");
		return NULL;
	default:
		return cxx_expression(p);
	}
}

static cxx operation(struct cxx_parser *p)
{
	const struct form *form = take_form(p, false);
	struct cxx_node *node = cxx_new(p, CXX_OTHER, form->format, NULL, NULL);
	cxx *children[] = { &node->a, &node->b, &node->c };

	for (size_t i = 0; i < COUNT_OF(children) && form->operands[i]; i++)
		*children[i] = operand(p, form->operands[i]);
	/* The address of a plain member function is shown without its parameters. */
	if (text_equals(form->code, "ad") && node->a->kind == CXX_ENCODING &&
	    node->a->a->kind == CXX_SCOPED && !node->a->b->c)
		node->a = node->a->a;
	return node;
}

static cxx expression(struct cxx_parser *p)
{
	if (*p->at == 'L')
		return cxx_literal(p);
	if (*p->at == 'T')
		return cxx_with_arguments(p, cxx_template_parameter(p));
	if (isdigit(*p->at) || text_after(p->at, "on") || text_after(p->at, "dn"))
		return unresolved_name(p, NULL);
	if (text_after(p->at, "fp") || (text_after(p->at, "fL") && isdigit(p->at[2])))
		return function_parameter(p);
	if (cxx_take(p, "sr"))
		return scoped_name(p);
	if (cxx_take(p, "sp"))
		return cxx_new(p, CXX_EXPANSION, NULL, cxx_expression(p), NULL);
	if (cxx_take(p, "sZ"))
		return cxx_new(p, CXX_PACK_SIZE, "sizeof...(%a)", cxx_expression(p), NULL);
	if (!cxx_take(p, "il") && !cxx_take(p, "tl"))
		return operation(p);
	cxx type = p->at[-2] == 't' ? cxx_type(p) : NULL;

	return cxx_new(p, CXX_ATOM, "%a{%b}", type, operand(p, 'l'));
}

cxx cxx_expression(struct cxx_parser *p)
{
	return cxx_nested(p, expression);
}
