/* symbol/go.h: a Go program's names and lines, from the table that its own runtime uses. */
#pragma once

#include "gotable/table.h"
#include "symbol/symbols.h"

/* Never NULL: with no binary, its status is GO_NOT_GO. Safe on any thread. */
MUST_USE struct perch_error *dso_go_table(struct dso *dso, const struct go_table **table);
