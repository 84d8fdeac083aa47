/* metric/literal.h: the facts about this machine that an expression names with '#'. */
#pragma once

#include "base/error.h"

/* @name is in any case, without its '#'. A fact that this machine does not tell is NAN. */
MUST_USE struct perch_error *literal_value(const char *name, bool is_cpu_wide, double *value);
