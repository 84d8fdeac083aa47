/* doctor/findings.h: the results of `perch doctor` and `perch test`, one for each thing tried. */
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
	const char *name; /* stable: scripts rely on it */
	enum finding_status status;
	const char *detail;
	const char *remedy; /* or NULL */
};

/* A zeroed set is empty. */
struct findings {
	VEC(struct finding) all;
	struct arena arena;
};

/* Appends a finding. It is FINDING_SKIPPED until one of the next three functions concludes it. */
MUST_USE struct perch_error *findings_begin(struct findings *findings, const char *name);
/* @remedy may be NULL. */
MUST_USE PRINTF(4, 5) struct perch_error *findings_conclude(struct findings *findings,
							    enum finding_status status,
							    const char *remedy, const char *format,
							    ...);
/* Concludes it from the message of an error or a note, split as "CAUSE; REMEDY". */
MUST_USE struct perch_error *findings_quote(struct findings *findings, enum finding_status status,
					    const char *message);
/*
 * Concludes it with @status if there is an @error, which is consumed. Running out of memory says
 * nothing of the machine, so that error is returned instead.
 */
MUST_USE struct perch_error *findings_blame(struct findings *findings, enum finding_status status,
					    struct perch_error *error);
size_t findings_count(const struct findings *findings, enum finding_status status);
void findings_release(struct findings *findings);
