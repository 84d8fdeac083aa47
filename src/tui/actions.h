/* tui/actions.h: what each key does in the report's table, and the help and menu that list them. */
#pragma once

#include "tui/state.h"

MUST_USE struct perch_error *browser_act(struct browser *browser, int key);
