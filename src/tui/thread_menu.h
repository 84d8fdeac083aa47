/* tui/thread_menu.h: a menu of the threads of the table's event, busiest first, to zoom to. */
#pragma once

#include "tui/state.h"

MUST_USE struct perch_error *thread_menu_run(struct browser *browser);
