/* output/annotation_text.h: an annotation as text, laid out as perf's --stdio is. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/report.h"

struct annotation_style {
	bool shows_samples, shows_period; /* in place of shares */
	bool is_global, counts_samples;	  /* a share is of all functions; is not of periods */
	bool with_summary, with_bytes, with_folders;
	bool folds;	  /* leaves out the instructions... */
	uint64_t context; /* ...that are further than this from any that has samples */
	bool in_colour;
};

/* @hits are those of @table's events. */
MUST_USE struct perch_error *annotation_print(struct output *out,
					      const struct annotation *annotation,
					      const struct hits *hits,
					      const struct report_table *table,
					      const struct annotation_style *style);

/*
 * What a source line's number does not tell: "vec.h:12, in grow, inlined at main.c:40". Nothing for
 * a line of the function itself, in its own file, whose text is known.
 */
void annotation_print_location(struct output *out, const struct annotation *annotation,
			       const struct annotation_line *line, bool with_folders);
