/* metric/operand.h: matches event names to a metric's operands, by aliases and modifiers. */
#pragma once

#include "base/macros.h"

/* Where the modifiers start, their colon included; the name's end if it has none. */
const char *operand_modifiers(const char *name);
/* Whether @operand means @event: by any of its aliases and, if it has no modifiers, with any. */
bool operand_names(const char *operand, const char *event);
