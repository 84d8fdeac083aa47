/* metric/operand.h: what an event's name tells, for matching it to a metric's operand. */
#pragma once

#include "base/macros.h"

/* duration_time, user_time or system_time. */
bool operand_is_tool(const char *name);
/* Where the modifiers start, their colon included; the name's end if it has none. */
const char *operand_modifiers(const char *name);
