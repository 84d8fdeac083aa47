/*
 * capture/clock_probe.h: reads the kernel's perf clock, which stamps samples and which no system
 * call returns.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads the perf clock and CLOCK_REALTIME at the same moment. False if the kernel refuses. */
bool clock_probe(uint64_t *sample_ns, uint64_t *wall_ns);
