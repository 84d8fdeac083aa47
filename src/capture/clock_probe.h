/* capture/clock_probe.h: reads the clock that stamps samples, which no system call gives. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One moment, by that clock and by the time of day. False if the kernel refuses. */
bool clock_probe(uint64_t *sample_ns, uint64_t *wall_ns);
