/* metric/operand.h: what an event's name tells, for matching it to a metric's operand. */
#pragma once

#include "base/macros.h"

/* Where the modifiers start, their colon included; the name's end if it has none. */
const char *operand_modifiers(const char *name);
/* Whether @operand means @event: by any of its aliases and, if it has no modifiers, with any. */
bool operand_names(const char *operand, const char *event);
