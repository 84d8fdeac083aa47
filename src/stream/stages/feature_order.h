/* stream/stages/feature_order.h: puts the feature sections in one byte order. */
#pragma once

#include "base/notes.h"
#include "data/features.h"

/* A section whose layout is unknown is removed, with a warning, if it is in the other order. */
MUST_USE struct perch_error *feature_order_set(struct features *features, bool swap,
					       const struct notes *notes);
