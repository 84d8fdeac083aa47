#include "event/names.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"

struct perch_error *names_in_folder(struct arena *arena, name_list *names, const char *path_format,
				    ...)
{
	va_list args;
	char *formatted;

	va_start(args, path_format);
	int length = vasprintf(&formatted, path_format, args);
	va_end(args);
	if (length < 0)
		return error_no_memory();
	AUTO(memory_release) char *path = formatted;

	if (access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	AUTO(dir_release) DIR *folder = opendir(path);
	if (!folder)
		return errno == ENOTDIR ? NULL : error_os(errno, NULL, "cannot list '%s'", path);
	for (struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			TRY(vec_push(names, NEED(arena_strdup(arena, entry->d_name))));
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(name_list *names)
{
	vec_sort(names, compare_names);
}

char *name_in_case(struct arena *arena, const char *name, int (*convert)(int))
{
	char *copy = arena_strdup(arena, name);

	for (char *c = copy; c && *c; c++)
		*c = convert((uint8_t)*c);
	return copy;
}

bool name_is_glob(const char *name)
{
	return strpbrk(name, "*?[");
}

bool name_has_part(const char *name, const char *separators, const char *part)
{
	for (size_t length; *name; name += length + !!name[length]) {
		length = strcspn(name, separators);
		if (length == strlen(part) && !strncasecmp(name, part, length))
			return true;
	}
	return false;
}
