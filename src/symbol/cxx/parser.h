/* symbol/cxx/parser.h: what the parsers of names, types and expressions share. */
#pragma once

#include <ctype.h>
#include <setjmp.h>

#include "base/text.h"
#include "symbol/cxx/tree.h"

typedef const struct cxx_node *cxx;

struct cxx_parser;
typedef cxx cxx_rule(struct cxx_parser *p);

/*
 * The grammar is recursive: a type can hold a name or an expression, and those hold types. Each
 * file calls only those declared before it below, and reaches the later ones through this table.
 */
struct cxx_grammar {
	cxx_rule *expression, *literal;
	cxx_rule *encoding, *name, *unqualified_name;
};

struct cxx_parser {
	const struct cxx_grammar *grammar;
	const char *at, *end;
	struct arena *arena;
	cxx *substitutions;
	size_t most_substitutions, substitution_count, depth;
	cxx last_name;	    /* a constructor is named after it */
	bool in_conversion; /* in `operator T<...>`, the arguments are the operator's */
	bool has_old_scopes, has_met_scope; /* see scoped_name() in expressions.c */
	jmp_buf invalid;		    /* for cxx_fail(); only the arena needs release */
};

/* parser.c */
__attribute__((noreturn)) void cxx_fail(struct cxx_parser *p);
struct cxx_node *cxx_new(struct cxx_parser *p, enum cxx_kind kind, const char *format, cxx a,
			 cxx b);
/* Moves past @code if that comes next. */
bool cxx_take(struct cxx_parser *p, const char *code);
void cxx_expect(struct cxx_parser *p, const char *code);
/* A node with, as its text, the next @length bytes. */
struct cxx_node *cxx_text(struct cxx_parser *p, enum cxx_kind kind, const char *format,
			  size_t length);
uint32_t cxx_number(struct cxx_parser *p);
/* _ is 0, 0_ is 1, and so on. */
uint32_t cxx_index(struct cxx_parser *p);
/* Applies @rule within the limit of depth. Each cycle in the grammar passes through this. */
cxx cxx_nested(struct cxx_parser *p, cxx_rule *rule);
/* Items up to one of the bytes in @ends, which is not taken. */
cxx cxx_list(struct cxx_parser *p, cxx_rule *item, const char *ends);
/* Items up to an E, which is taken. */
cxx cxx_closed_list(struct cxx_parser *p, cxx_rule *item);
/* Makes @node the next substitution, and gives it back. */
cxx cxx_remember(struct cxx_parser *p, cxx node);
/* A name that is printed as @text. */
cxx cxx_word(struct cxx_parser *p, const char *text);
/* @name, with its ABI tags if they follow. */
cxx cxx_with_tags(struct cxx_parser *p, cxx name);
cxx_rule cxx_source_name, cxx_substitution;

/* types.c */
cxx_rule cxx_type, cxx_template_parameter, cxx_template_argument, cxx_parameters;
/* @name, with its template arguments if they follow. */
cxx cxx_with_arguments(struct cxx_parser *p, cxx name);
/* The qualifiers of a member function; NULL if it has none. */
cxx_rule cxx_function_qualifiers;
/* NULL unless the declaration of a template parameter comes next. */
struct cxx_node *cxx_declared_parameter(struct cxx_parser *p);

/* expressions.c */
cxx_rule cxx_expression, cxx_literal, cxx_operator_name;

/* names.c */
cxx_rule cxx_encoding, cxx_name, cxx_unqualified_name;
