/* event/libpfm_errata.h: the names that libpfm4 encodes otherwise than Intel does. */
#pragma once

#include "base/macros.h"

/*
 * Corrects the @config and @config1 that the library gave for @name on its PMU @model. False if
 * they may be wrong and the right ones are unknown.
 */
bool libpfm_correct(const char *model, const char *name, uint64_t *config, uint64_t *config1);
