/* base/id_list.h: sets of CPU, process or thread numbers, as in "0,2-5". */
#pragma once

#include "base/vec.h"

/* Sorted, with no repeats. Zeroed is empty; vec_release() frees it. */
typedef VEC(int) id_list;

MUST_USE struct perch_error *id_list_add(id_list *list, int id);
/* Adds the numbers and ranges of @text, which may be empty. */
MUST_USE struct perch_error *id_list_parse(id_list *list, const char *text);
/* The position of @id, or -1. */
ptrdiff_t id_list_find(const id_list *list, int id);

/* Adds the CPUs that sysfs lists as @state: "online", "possible" or "present". */
MUST_USE struct perch_error *id_list_add_cpus(id_list *list, const char *state);
