/* view/text_keys.h: the sort keys whose values are the words that script prints. */
#pragma once

#include "profile/keys.h"

/* Ends with {}. The scope's context is a struct payloads. */
extern const struct key text_keys[];
