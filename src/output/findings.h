/* output/findings.h: what doctor and test found, as text and as JSON. */
#pragma once

#include "base/output.h"
#include "doctor/findings.h"

struct findings_style {
	const char *words[FINDING_SKIPPED + 1]; /* what to call each enum finding_status */
	bool has_colour;
};

/* A line, and another for its remedy. */
void finding_print(struct output *out, const struct finding *finding,
		   const struct findings_style *style);
/* An array with an object for each finding. */
void findings_print_json(struct output *out, const struct findings *findings,
			 const struct findings_style *style);
