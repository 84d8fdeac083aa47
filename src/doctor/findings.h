/* doctor/findings.h: what came of trying something on this machine. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

enum finding_status {
	FINDING_FACT, /* neither good nor bad */
	FINDING_WORKS,
	FINDING_LIMITED,
	FINDING_FAILS,
	FINDING_SKIPPED,
};

struct finding {
	const char *name; /* scripts rely on it */
	enum finding_status status;
	const char *detail;
	const char *remedy; /* or NULL */
};

/* A zeroed set is empty. */
struct findings {
	VEC(struct finding) all;
	struct arena arena;
};

/* Starts a finding, which is skipped until one of the next two concludes it. */
MUST_USE struct perch_error *findings_begin(struct findings *findings, const char *name);
/* @remedy may be NULL. */
MUST_USE PRINTF(4, 5) struct perch_error *findings_conclude(struct findings *findings,
							    enum finding_status status,
							    const char *remedy, const char *format,
							    ...);
/* From the message of an error or a note: "CAUSE; REMEDY". */
MUST_USE struct perch_error *findings_quote(struct findings *findings, enum finding_status status,
					    const char *message);
/* Consumes @error, if there is one, as a failure. A lack of memory is no verdict, and comes back.
 */
MUST_USE struct perch_error *findings_blame(struct findings *findings, struct perch_error *error);
size_t findings_count(const struct findings *findings, enum finding_status status);
void findings_release(struct findings *findings);
