/* output/health.h: report --health: all that is missing from a profile, with each cause. */
#pragma once

#include "base/output.h"
#include "machine/health.h"

void health_print(struct output *out, const struct health *health);
void health_print_json(struct output *out, const struct health *health);
