/* symbol/cxx/types.c: types, and the arguments and parameters of templates. */
#include "symbol/cxx/parser.h"

static cxx builtin_type(struct cxx_parser *p)
{
	static const char *const plain[26] = {
		"signed char",
		"bool",
		"char",
		"double",
		"long double",
		"float",
		"__float128",
		"unsigned char",
		"int",
		"unsigned int",
		NULL,
		"long",
		"unsigned long",
		"__int128",
		"unsigned __int128",
		NULL,
		NULL,
		NULL,
		"short",
		"unsigned short",
		NULL,
		"void",
		"wchar_t",
		"long long",
		"unsigned long long",
		"...",
	};
	static const char *const after_d[26] = {
		['a' - 'a'] = "auto",	   ['c' - 'a'] = "decltype(auto)",
		['d' - 'a'] = "decimal64", ['e' - 'a'] = "decimal128",
		['f' - 'a'] = "decimal32", ['h' - 'a'] = "half",
		['i' - 'a'] = "char32_t",  ['n' - 'a'] = "decltype(nullptr)",
		['s' - 'a'] = "char16_t",  ['u' - 'a'] = "char8_t",
	};
	bool has_d = *p->at == 'D';
	unsigned letter = p->at[has_d] - 'a';
	const char *name = letter < 26 ? (has_d ? after_d : plain)[letter] : NULL;

	if (name)
		return cxx_text(p, CXX_OTHER, name, 1 + has_d);
	if (cxx_take(p, "DF16b"))
		return cxx_new(p, CXX_OTHER, "std::bfloat16_t", NULL, NULL);
	if (!cxx_take(p, "DF"))
		return NULL;
	struct cxx_node *type = cxx_new(p, CXX_OTHER, "_Float%n", NULL, NULL);

	type->number = cxx_number(p);
	if (cxx_take(p, "x"))
		type->format = "_Float%nx";
	else
		cxx_expect(p, "_");
	return type;
}

cxx cxx_template_parameter(struct cxx_parser *p)
{
	struct cxx_node *parameter = cxx_new(p, CXX_PARAMETER, NULL, NULL, NULL);

	cxx_expect(p, "T");
	if (cxx_take(p, "L")) { /* of an inner template, whose arguments the name does not have */
		cxx_index(p);
		parameter->kind = CXX_NAME;
		parameter->format = "auto";
	}
	parameter->number = cxx_index(p);
	return parameter;
}

static cxx inner_parameter(struct cxx_parser *p)
{
	if (cxx_take(p, "Q"))
		return cxx_new(p, CXX_OTHER, "", p->grammar->expression(p), NULL);
	struct cxx_node *parameter = cxx_declared_parameter(p);

	if (!parameter)
		cxx_fail(p);
	parameter->kind = CXX_OTHER; /* shown without its name */
	return parameter;
}

struct cxx_node *cxx_declared_parameter(struct cxx_parser *p)
{
	if (p->at[0] != 'T' || !p->at[1] || !strchr("ykntp", p->at[1]))
		return NULL;
	struct cxx_node *parameter = cxx_new(p, CXX_DECLARED, "%a", NULL, NULL);

	parameter->text = "$T";
	p->at += 2;
	switch (p->at[-1]) {
	case 'y':
		parameter->format = "typename";
		break;
	case 'k':
		parameter->a = cxx_nested(p, p->grammar->name);
		break;
	case 'n':
		parameter->text = "$N";
		parameter->a = cxx_type(p);
		break;
	case 't':
		parameter->text = "$TT";
		parameter->format = "template<%a> class";
		parameter->a = cxx_closed_list(p, inner_parameter);
		break;
	default:
		parameter->format = "%a...";
		parameter->a = cxx_nested(p, inner_parameter);
		parameter->text = parameter->a->text ?: "";
	}
	return parameter;
}

cxx cxx_template_argument(struct cxx_parser *p)
{
	while (cxx_declared_parameter(p))
		; /* it tells overloads apart, and is not shown */
	if (cxx_take(p, "X")) {
		cxx value = p->grammar->expression(p);

		cxx_expect(p, "E");
		return value;
	}
	if (cxx_take(p, "J") || cxx_take(p, "I"))
		return cxx_new(p, CXX_PACK, NULL, cxx_closed_list(p, cxx_template_argument), NULL);
	return *p->at == 'L' ? p->grammar->literal(p) : cxx_type(p);
}

/* Its parameters may be those of enclosing classes, which would be misread, so it is not shown. */
static void skip_constraint(struct cxx_parser *p)
{
	if (cxx_take(p, "Q"))
		p->grammar->expression(p);
}

cxx cxx_with_arguments(struct cxx_parser *p, cxx name)
{
	if (!cxx_take(p, "I"))
		return name;
	cxx last_name = p->last_name;
	bool in_conversion = p->in_conversion;

	p->in_conversion = false;
	name = cxx_new(p, CXX_TEMPLATE, NULL, name, cxx_list(p, cxx_template_argument, "EQ"));
	skip_constraint(p);
	cxx_expect(p, "E");
	p->last_name = last_name;
	p->in_conversion = in_conversion;
	return name;
}

/* A lone R or O before the end of a function's type qualifies the function. */
static cxx parameter_type(struct cxx_parser *p)
{
	if (cxx_take(p, "RE") || cxx_take(p, "OE")) {
		p->at--;
		return NULL;
	}
	return cxx_type(p);
}

cxx cxx_parameters(struct cxx_parser *p)
{
	const char *start = p->at;
	bool is_void = cxx_take(p, "v");
	cxx list = cxx_list(p, parameter_type, "EQ.@");

	if (p->at == start || (is_void && list && list->a))
		cxx_fail(p);
	skip_constraint(p);
	return list;
}

cxx cxx_function_qualifiers(struct cxx_parser *p)
{
	static const char *const words[][2] = { { "r", " restrict" },
						{ "V", " volatile" },
						{ "K", " const" },
						{ "Do", " noexcept" },
						{ "Dx", " transaction_safe" } };
	cxx all = NULL;

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		cxx one = NULL;

		if (cxx_take(p, words[i][0])) {
			one = cxx_new(p, CXX_OTHER, words[i][1], NULL, NULL);
		} else if (i == 3 && cxx_take(p, "DO")) {
			one = cxx_new(p, CXX_OTHER, " noexcept(%a)",
				      cxx_closed_list(p, p->grammar->expression), NULL);
		} else if (i == 3 && cxx_take(p, "Dw")) {
			one = cxx_new(p, CXX_OTHER, " throw(%a)", cxx_closed_list(p, cxx_type),
				      NULL);
		}
		if (one)
			all = cxx_new(p, CXX_OTHER, "%a%b", one, all);
	}
	return all;
}

static bool starts_function_type(const char *at)
{
	at += strspn(at, "rVK");
	return at[0] == 'F' || (at[0] == 'D' && at[1] && strchr("oOwx", at[1]));
}

static cxx function_type(struct cxx_parser *p)
{
	struct cxx_node *type = cxx_new(p, CXX_FUNCTION, NULL, NULL, NULL);

	type->c = cxx_function_qualifiers(p);
	cxx_expect(p, "F");
	cxx_take(p, "Y"); /* extern "C" */
	type->a = cxx_type(p);
	type->b = cxx_parameters(p);
	for (cxx item = type->b; item; item = item->b)
		if (!item->a)
			type->c = cxx_new(p, CXX_OTHER, p->at[-1] == 'R' ? "%a &" : "%a &&",
					  type->c, NULL);
	cxx_expect(p, "E");
	return type;
}

/* All of its qualifiers together make one substitution. */
static cxx qualified_type(struct cxx_parser *p)
{
	const char *format = cxx_take(p, "r")	? " restrict"
			     : cxx_take(p, "V") ? " volatile"
			     : cxx_take(p, "K") ? " const"
						: NULL;

	return format ? cxx_new(p, CXX_QUALIFIED, format, cxx_nested(p, qualified_type), NULL)
		      : cxx_type(p);
}

/* Of an array, a vector or a _BitInt; NULL if it has none. */
static cxx length(struct cxx_parser *p)
{
	size_t digits = strspn(p->at, "0123456789");
	cxx value = digits	    ? cxx_text(p, CXX_NAME, "%s", digits)
		    : *p->at == '_' ? NULL
				    : p->grammar->expression(p);

	cxx_expect(p, "_");
	return value;
}

/* One in which @first is mangled before the type that it applies to. */
static cxx type_after(struct cxx_parser *p, enum cxx_kind kind, const char *format, cxx_rule *first)
{
	cxx b = first(p);

	return cxx_new(p, kind, format, cxx_type(p), b);
}

static cxx vendor_name(struct cxx_parser *p)
{
	return cxx_with_arguments(p, cxx_source_name(p));
}

static cxx type_after_d(struct cxx_parser *p)
{
	if (cxx_take(p, "Dp"))
		return cxx_new(p, CXX_EXPANSION, NULL, cxx_type(p), NULL);
	if (cxx_take(p, "DT") || cxx_take(p, "Dt"))
		return cxx_new(p, CXX_OTHER, "decltype (%a)",
			       cxx_closed_list(p, p->grammar->expression), NULL);
	if (cxx_take(p, "Dv_") || cxx_take(p, "Dv"))
		return type_after(p, CXX_OTHER, "%a __vector(%b)", length);
	if (cxx_take(p, "DB"))
		return cxx_new(p, CXX_OTHER, "_BitInt(%a)", length(p), NULL);
	if (cxx_take(p, "DU"))
		return cxx_new(p, CXX_OTHER, "unsigned _BitInt(%a)", length(p), NULL);
	if (cxx_take(p, "Dk"))
		return cxx_new(p, CXX_OTHER, "%a auto", p->grammar->name(p), NULL);
	cxx_expect(p, "DK");
	return cxx_new(p, CXX_OTHER, "%a decltype(auto)", p->grammar->name(p), NULL);
}

static cxx type_after_t(struct cxx_parser *p)
{
	if (cxx_take(p, "Ts") || cxx_take(p, "Tu") || cxx_take(p, "Te")) /* struct, union or enum */
		return p->grammar->name(p);
	cxx parameter = cxx_template_parameter(p);

	if (*p->at != 'I' || p->in_conversion)
		return parameter;
	return cxx_with_arguments(p, cxx_remember(p, parameter));
}

static cxx compound_type(struct cxx_parser *p)
{
	if (starts_function_type(p->at))
		return function_type(p);
	switch (*p->at++) {
	case 'P':
		return cxx_new(p, CXX_POINTER, "*", cxx_type(p), NULL);
	case 'R':
		return cxx_new(p, CXX_REFERENCE, "&", cxx_type(p), NULL);
	case 'O':
		return cxx_new(p, CXX_RVALUE_REFERENCE, "&&", cxx_type(p), NULL);
	case 'C':
		return cxx_new(p, CXX_QUALIFIED, " _Complex", cxx_type(p), NULL);
	case 'G':
		return cxx_new(p, CXX_QUALIFIED, " _Imaginary", cxx_type(p), NULL);
	case 'A':
		return type_after(p, CXX_ARRAY, NULL, length);
	case 'M':
		return type_after(p, CXX_MEMBER_POINTER, "%b::*", cxx_type);
	case 'U':
		return type_after(p, CXX_OTHER, "%a %b", vendor_name);
	case 'u':
		return vendor_name(p);
	default:
		p->at--;
	}
	if (*p->at == 'r' || *p->at == 'V' || *p->at == 'K')
		return qualified_type(p);
	return *p->at == 'D'   ? type_after_d(p)
	       : *p->at == 'T' ? type_after_t(p)
			       : p->grammar->name(p);
}

static cxx type(struct cxx_parser *p)
{
	const char *start = p->at;
	cxx known = builtin_type(p);

	if (known)
		return known;
	if (p->at[0] == 'S' && p->at[1] != 't') {
		known = cxx_substitution(p);
		if (known->kind != CXX_MODULE)
			return *p->at == 'I' ? cxx_remember(p, cxx_with_arguments(p, known))
					     : known;
		p->at = start;
	}
	return cxx_remember(p, compound_type(p));
}

cxx cxx_type(struct cxx_parser *p)
{
	return cxx_nested(p, type);
}
