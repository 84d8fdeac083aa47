/* base/optional.h: heavy libraries that few runs need, loaded on first use. */
#pragma once

#include <dlfcn.h>

#include "base/error.h"

enum optional_library {
	OPTIONAL_CAPSTONE,
	OPTIONAL_DEBUGINFOD,
	OPTIONAL_LIBBPF,
	OPTIONAL_LIBPFM,
	OPTIONAL_NCURSES,
};

/*
 * optional_open() gives NULL if the library is not there. It is never unloaded, as others in the
 * process may share its state. OPTIONAL_FUNCTION() then gives a function's address, or NULL.
 */
#ifdef PERCH_STATIC
/* All but libdebuginfod, which needs a whole HTTP stack, are linked in. */
#define optional_open(library) ((void *)((library) == OPTIONAL_DEBUGINFOD ? NULL : ""))
#define OPTIONAL_FUNCTION(handle, name) ((handle) ? name : NULL)
#else
void *optional_open(enum optional_library library);
#define OPTIONAL_FUNCTION(handle, name) ((handle) ? (__typeof__(name) *)dlsym(handle, #name) : NULL)
#endif

/*
 * Explains why optional_open() or OPTIONAL_FUNCTION() has just returned NULL. The os_code is ENOENT
 * if the library is not installed.
 */
NEW_ERROR struct perch_error *optional_missing(enum optional_library library, const char *purpose);
