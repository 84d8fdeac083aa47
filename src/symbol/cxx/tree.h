/*
 * symbol/cxx/tree.h: a C++ name, parsed from the Itanium ABI's mangling.
 *
 * A substitution is a second pointer to an earlier node, so a small tree can stand for terabytes.
 */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

enum {
	CXX_DEEPEST = 512 /* of recursion, in the parser and the printer */
};

enum cxx_kind {
	/* These are printed by their format. */
	CXX_OTHER,
	CXX_NAME,      /* like the next two, an operand that needs no parentheses */
	CXX_SCOPED,    /* @a::@b */
	CXX_ATOM,      /* a function's parameter, or a list in braces */
	CXX_LOCAL,     /* @b, inside the function @a */
	CXX_TAGGED,    /* @a, with an ABI tag */
	CXX_NO_RESULT, /* a constructor, destructor or conversion */
	CXX_MODULE,
	CXX_EXPLICIT_THIS, /* as a function's qualifier */

	CXX_LIST,      /* @a, and then the list @b */
	CXX_PACK,      /* a template argument that is the list @a */
	CXX_EXPANSION, /* @a, once for each item of the packs in it */
	CXX_PACK_SIZE, /* of the pack in @a */
	CXX_TEMPLATE,  /* @a with the arguments @b */
	CXX_PARAMETER, /* the argument at @number of the template function that it is in */
	CXX_LAMBDA,    /* by its format; @a has its template parameters, and @b its parameters */
	CXX_DECLARED,  /* one of those template parameters, by its format; @text is its name */
	CXX_ENCODING,  /* the function @a, of the type @b */

	/* Types that wrap the type @a, and are printed around it. */
	CXX_QUALIFIED,
	CXX_POINTER,
	CXX_REFERENCE,
	CXX_RVALUE_REFERENCE,
	CXX_MEMBER_POINTER, /* of the class @b */
	CXX_ARRAY,	    /* of the length @b */
	CXX_FUNCTION	    /* with the parameters @b and the qualifiers @c; @a may be NULL */
};

struct cxx_node {
	enum cxx_kind kind;
	uint32_t number;
	/*
	 * %a, %b and %c print a child, and %A, %B and %C do so as an operand. %n prints @number,
	 * and %s prints that many bytes of @text.
	 */
	const char *format, *text;
	const struct cxx_node *a, *b, *c;
};

/* @name follows the _Z. NULL if it is not valid, or if memory runs out, which sets errno. */
const struct cxx_node *cxx_parse(const char *name, struct arena *arena);
/* In the style of c++filt. False if the tree makes no sense, or needs more than @limit bytes. */
bool cxx_print(const struct cxx_node *tree, size_t limit, struct bytes *text);
