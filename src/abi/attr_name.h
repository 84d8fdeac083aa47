/* abi/attr_name.h: the names of the kernel's generic events. */
#pragma once

#include "abi/attr.h"
#include "base/arena.h"

/* Sets type and config from a hardware, software or cache event's name or alias, in any case. */
bool attr_from_name(const char *name, struct attr *attr);
/* A name made up from the attr alone, modifiers included. NULL when memory runs out. */
const char *attr_name(const struct attr *attr, struct arena *arena);
