/* output/thread_counts.h: report -T as text. */
#pragma once

#include "analysis/thread_counts.h"
#include "base/output.h"

/* A column for each event or, @as_list, a line for each thread and event. */
void thread_counts_print(struct output *out, const struct thread_counts *counts, bool as_list);
