/* symbol/demangle.c: chooses the demangler by a name's prefix. */
#include "symbol/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>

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

char *demangle(const char *name)
{
	const char *ocaml = text_after(name, "caml");

	if (ocaml && isupper(*ocaml))
		return demangle_ocaml(ocaml);
	if (text_after(name, "_R"))
		return rust_demangle(name, DMGL_NO_OPTS);
	if (text_after(name, "_D") && isdigit(name[2]))
		return dlang_demangle(name, DMGL_NO_OPTS);
	/* Rust's older scheme is a subset of C++'s. */
	if (text_after(name, "_Z"))
		return rust_demangle(name, DMGL_NO_OPTS) ?: cplus_demangle_v3(name, DMGL_PARAMS);
	return NULL;
}
