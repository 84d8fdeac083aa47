#include "base/optional.h"

#include <errno.h>
#include <string.h>

static const struct {
	const char *file, *package;
} libraries[] = {
	[OPTIONAL_CAPSTONE] = { "libcapstone.so." PERCH_CAPSTONE_MAJOR,
				"libcapstone" PERCH_CAPSTONE_MAJOR },
	[OPTIONAL_DEBUGINFOD] = { "libdebuginfod.so.1", "libdebuginfod1" },
	[OPTIONAL_LIBBPF] = { "libbpf.so.1", "libbpf1" },
	[OPTIONAL_LIBPFM] = { "libpfm.so.4", "libpfm4" },
	[OPTIONAL_NCURSES] = { "libncursesw.so.6", "libncursesw6" },
};

#ifdef PERCH_STATIC
#define WHY_MISSING "this static build lacks; use a build that is linked to"
#else
#define WHY_MISSING "is not installed; Debian's package is"

void *optional_open(enum optional_library library)
{
	return dlopen(libraries[library].file, RTLD_NOW | RTLD_NODELETE);
}
#endif

struct perch_error *optional_missing(enum optional_library library, const char *purpose)
{
	const char *file = libraries[library].file, *cause = dlerror();

	if (cause && !strstr(cause, strerror(ENOENT)))
		return error_new(NULL, "%s needs %s, which cannot be loaded: %s", purpose, file,
				 cause);
	return error_with_code(ENOENT, error_new(NULL, "%s needs %s, which " WHY_MISSING " %s",
						 purpose, file, libraries[library].package));
}
