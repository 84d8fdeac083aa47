/* runtime/runtimes.h: follows which runtimes each process has, and reads them for one machine. */
#pragma once

#include "capture/sample_hook.h"
#include "machine/runtime_reader.h"

struct runtimes;

/* @hook must outlive them, and they must not outlive the machine. */
MUST_USE struct perch_error *runtimes_new(struct sample_hook *hook, const struct notes *notes,
					  struct runtimes **runtimes);
void runtimes_free(struct runtimes *runtimes);

struct runtime_reader *runtimes_reader(struct runtimes *runtimes);
/* Before the records of each pass over the rings. */
MUST_USE struct perch_error *runtimes_begin_round(struct runtimes *runtimes);
/* Whether a sample has lately needed a read of its process, so that samples should not wait. From
 * any thread. */
bool runtimes_are_busy(const struct runtimes *runtimes);
/* A thread that is seen to be asleep: see runtime_type.look. */
MUST_USE struct perch_error *runtimes_look(struct runtimes *runtimes, int32_t pid, int32_t tid);
