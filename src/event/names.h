/* event/names.h: helpers for the names of files in sysfs and tracefs. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

typedef VEC(const char *) name_list;

/* Adds the names in a folder, unsorted and copied to @arena. A missing folder counts as empty. */
MUST_USE PRINTF(3, 4) struct perch_error *names_in_folder(struct arena *arena, name_list *names,
							  const char *path_format, ...);
/* Numbers in names count as numbers: imc_2 comes before imc_10. */
void names_sort(name_list *names);

/* A copy made by tolower or toupper. NULL when memory runs out. */
char *name_in_case(struct arena *arena, const char *name, int (*convert)(int));
bool name_is_glob(const char *name);
/* Whether @part is one of the parts of @name between @separators. Case is ignored. */
bool name_has_part(const char *name, const char *separators, const char *part);
