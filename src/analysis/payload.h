/* analysis/payload.h: a tracepoint's payload as text, by the format that the recording carries. */
#pragma once

#include "base/output.h"
#include "machine/machine.h"

struct payloads;

/* Reads nothing until the first payload. @machine names the kernel's functions. */
MUST_USE struct perch_error *payloads_new(const struct recording *recording,
					  struct machine *machine, const struct notes *notes,
					  struct payloads **payloads);
void payloads_free(struct payloads *payloads);
DEFINE_RELEASE(payloads_release, struct payloads *, payloads_free)

/*
 * "prev_comm=sh prev_pid=12 ...", safe for a terminal, with no newline after it. Nothing if the
 * sample has no payload; nothing and one warning if it cannot be read.
 */
MUST_USE struct perch_error *payload_print(struct payloads *payloads, struct output *out,
					   const struct resolved_sample *sample);
