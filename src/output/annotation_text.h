/* output/annotation_text.h: an annotation as text, laid out as perf's --stdio is. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/report.h"

struct annotation_style {
	bool shows_samples, shows_period; /* each line's count, in place of its percentage */
	bool is_global;			  /* percentages are of all functions, not of this one */
	bool counts_samples;		  /* percentages are of samples, not of periods */
	bool with_summary;		  /* -l: first list the hottest source lines */
	bool with_bytes;		  /* --asm-raw */
	bool with_folders;		  /* -P: files by their whole paths */
	bool folds;	  /* --context: leave out the instructions that are far from any sample */
	uint64_t context; /* how far, in instructions */
	bool in_colour;
};

/* @hits are the samples of @table's events, by instruction. */
MUST_USE struct perch_error *annotation_print(struct output *out,
					      const struct annotation *annotation,
					      const struct hits *hits,
					      const struct report_table *table,
					      const struct annotation_style *style);

/*
 * Where a source line is: "vec.h:12, in grow, inlined at main.c:40". Prints nothing if its number
 * says enough: for a line of the function itself, in its own file, whose text is known.
 */
void annotation_print_location(struct output *out, const struct annotation *annotation,
			       const struct annotation_line *line, bool with_folders);
