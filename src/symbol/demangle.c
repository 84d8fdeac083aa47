/* symbol/demangle.c: chooses the demangler by a name's prefix, and keeps it within bounds. */
#include "symbol/demangle.h"

#include <ctype.h>
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora, RHEL and Alpine put it */
#endif

#include "base/bytes.h"
#include "base/text.h"
#include "elf/limits.h"
#include "symbol/cxx/tree.h"

/* A part of a name may stand for earlier ones, so a short name can stand for terabytes. */
enum {
	LONGEST_D_NAME = 1024, /* its demangler recurses with no limit */
	MOST_STEPS = 1 << 20
};

/* camlList__map_123 is List.map_123, and $2b is a plus sign. */
static char *demangle_ocaml(const char *name)
{
	char *plain = malloc(strlen(name) + 1), *out = plain;

	if (!plain)
		return NULL;
	while (*name) {
		if (text_after(name, "__")) {
			*out++ = '.';
			name += 2;
		} else if (name[0] == '$' && isxdigit(name[1]) && isxdigit(name[2])) {
			*out++ = (char)strtol((char[]){ name[1], name[2], 0 }, NULL, 16);
			name += 3;
		} else {
			*out++ = *name++;
		}
	}
	*out = '\0';
	return plain;
}

/* Gives what follows the class's semicolon, or NULL. */
static const char *put_java_class(FILE *out, const char *name)
{
	const char *end = strchr(name, ';');

	for (; end && name < end; name++)
		fputc(*name == '/' ? '.' : *name, out);
	return end ? end + 1 : NULL;
}

/* Gives what follows the type, or NULL. */
static const char *put_java_type(FILE *out, const char *type)
{
	static const char codes[] = "BCDFIJSZ";
	static const char *const primitives[] = { "byte", "char", "double", "float",
						  "int",  "long", "short",  "boolean" };
	size_t dimensions = strspn(type, "[");
	char code = type[dimensions];
	const char *rest = type + dimensions + 1;

	if (code == 'L')
		rest = put_java_class(out, rest);
	else if (code && strchr(codes, code))
		fputs(primitives[strchr(codes, code) - codes], out);
	else
		return NULL;
	while (dimensions--)
		fputs("[]", out);
	return rest;
}

/* Ljava/lang/String;charAt(I)C is java.lang.String.charAt(int). */
static char *demangle_java(const char *name)
{
	AUTO(memory_release) char *plain = NULL;
	size_t size;
	FILE *out = open_memstream(&plain, &size);

	if (!out)
		return NULL;
	const char *method = put_java_class(out, name + 1), *rest = strchr(method, '(');
	if (rest)
		fprintf(out, ".%.*s", (int)(++rest - method), method);
	while (rest && *rest != ')' && (rest = put_java_type(out, rest)))
		fputs(*rest == ')' ? "" : ", ", out);
	fputc(')', out);
	return fclose(out) == 0 && rest ? TAKE(plain) : NULL;
}

struct growing_name {
	struct bytes *text;
	jmp_buf too_long;
};

static void append(const char *piece, size_t size, void *context)
{
	struct growing_name *name = context;
	bool is_ascii = true;

	bytes_put(name->text, piece, size);
	if (name->text->size <= LONGEST_NAME && !name->text->failed)
		return;
	for (size_t i = 0; i < size; i++)
		is_ascii &= isascii(piece[i]);
	/* Jumping out leaks nothing, except while Rust's demangler hands over non-ASCII text. */
	if (is_ascii || name->text->size > MOST_STEPS)
		longjmp(name->too_long, 1);
}

typedef int demangler(const char *name, int options, demangle_callbackref put, void *context);

static bool run_into(struct bytes *text, demangler *run, const char *name, int options)
{
	struct growing_name growing = { .text = text };

	if (setjmp(growing.too_long))
		return false;
	return run(name, options, append, &growing);
}

static char *run_demangler(demangler *run, const char *name, int options)
{
	AUTO(bytes_release) struct bytes text = {};

	if (!run_into(&text, run, name, options) || text.size > LONGEST_NAME)
		return NULL;
	bytes_put_u8(&text, '\0');
	return text.failed ? NULL : (char *)TAKE(text.data);
}

static char *demangle_cxx(const char *name)
{
	AUTO(arena_release) struct arena nodes = {};
	AUTO(bytes_release) struct bytes text = {};
	const struct cxx_node *tree = cxx_parse(name + strlen("_Z"), &nodes);

	if (!tree || !cxx_print(tree, LONGEST_NAME, &text))
		return NULL;
	bytes_put_u8(&text, '\0');
	return text.failed ? NULL : (char *)TAKE(text.data);
}

/*
 * D's demangler cannot be stopped, and exits if memory runs out, so its work is bounded first. A
 * back reference, which is Q and a distance in base 26, repeats what starts that far back. Unless
 * that is a plain identifier, it costs at most as much as everything since then.
 */
static char *demangle_d(const char *name)
{
	size_t length = strlen(name), steps_before[LONGEST_D_NAME + 1] = {};

	for (size_t i = 0; i < length; i++) {
		size_t steps = 1, back = 0;

		if (i == LONGEST_D_NAME || steps_before[i] > MOST_STEPS)
			return NULL;
		for (const char *digit = name + i + 1;
		     name[i] == 'Q' && isalpha(*digit) && back <= i; digit++) {
			back = back * 26 + (tolower(*digit) - 'a');
			if (islower(*digit))
				break;
		}
		if (back && back <= i && !isdigit(name[i - back]))
			steps += steps_before[i] - steps_before[i - back];
		steps_before[i + 1] = steps_before[i] + steps;
	}
	return dlang_demangle(name, DMGL_NO_OPTS);
}

char *demangle(const char *name)
{
	const char *ocaml = text_after(name, "caml");

	errno = 0;
	if (strnlen(name, LONGEST_NAME) == LONGEST_NAME)
		return NULL;
	if (ocaml && isupper(*ocaml))
		return demangle_ocaml(ocaml);
	if (name[0] == 'L' && strchr(name, ';'))
		return demangle_java(name);
	if (text_after(name, "_R"))
		return run_demangler(rust_demangle_callback, name, DMGL_NO_OPTS);
	if (text_after(name, "_D") && isdigit(name[2]))
		return demangle_d(name);
	/* Rust's older scheme is a subset of C++'s, with a hash as the last of its names. */
	if (text_after(name, "_Z") && !strstr(name, "17h"))
		return demangle_cxx(name);
	if (text_after(name, "_Z"))
		return run_demangler(rust_demangle_callback, name, DMGL_NO_OPTS)
			       ?: errno == ENOMEM ? NULL
						  : demangle_cxx(name);
	return NULL;
}

struct perch_error *demangle_or_fail(const char *name, char **plain)
{
	*plain = demangle(name);
	return !*plain && errno == ENOMEM ? error_no_memory() : NULL;
}
