/* symbol/demangle.c: chooses the demangler by a name's prefix. */
#include "symbol/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdio.h>

#include "base/text.h"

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

char *demangle(const char *name)
{
	const char *ocaml = text_after(name, "caml");

	if (ocaml && isupper(*ocaml))
		return demangle_ocaml(ocaml);
	if (name[0] == 'L' && strchr(name, ';'))
		return demangle_java(name);
	if (text_after(name, "_R"))
		return rust_demangle(name, DMGL_NO_OPTS);
	if (text_after(name, "_D") && isdigit(name[2]))
		return dlang_demangle(name, DMGL_NO_OPTS);
	/* Rust's older scheme is a subset of C++'s. */
	if (text_after(name, "_Z"))
		return rust_demangle(name, DMGL_NO_OPTS) ?: cplus_demangle_v3(name, DMGL_PARAMS);
	return NULL;
}
