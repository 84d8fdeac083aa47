/* data/same_host.h: whether a recording comes from a machine like this one. */
#pragma once

#include "data/features.h"

/* Sets *@differs if @features tell of another model of CPU, or another number of them. */
MUST_USE struct perch_error *host_differs(const struct features *features, bool *differs);
