/* analysis/annotate/annotation.h: a function's source and instructions, with their samples. */
#pragma once

#include "analysis/annotate/hits.h"
#include "analysis/annotate/source_files.h"
#include "arch/shape.h"

/* Keeps the disassembler and the source files from one function to the next. */
struct annotator;

struct annotator_options {
	bool without_source; /* no lines are looked up, and no source file is read */
	bool intel_syntax;
	struct source_roots roots;
	bool shows_changed_source; /* even if it is newer than the binary; a caveat either way */
	const char *arch_name;	   /* of the recording, as uname(2) names it; or NULL */
};

enum annotation_kind {
	ANNOTATION_SOURCE, /* heads the instructions that follow it */
	ANNOTATION_INSTRUCTION
};

/* No text holds a control character or a tab, but names and paths may. */
struct annotation_line {
	enum annotation_kind kind;
	const char *text; /* "" for source that cannot be read */
	/* The first is the line itself, then come its inliners. Empty for code with no line. */
	struct source_locations locations;

	/* Of an instruction: */
	struct hit_count *counts; /* for each event; NULL if it has no samples */
	uint64_t address;	  /* as objdump has it */
	uint64_t offset;	  /* from the function's start */
	struct span bytes;
	enum flow flow;
	ptrdiff_t target_line;	     /* where it leads within the function, or -1 */
	const struct symbol *target; /* the other function of this dso that it leads to */
	bool is_target;		     /* a jump leads here */
};

/* All the samples of one line of source, wherever its instructions are. */
struct annotation_sum {
	const struct source_location *location; /* NULL for the instructions that have no line */
	const char *text;
	struct hit_count *counts;
};

/* The hottest first. */
typedef VEC(struct annotation_sum) annotation_sums;
typedef VEC(struct annotation_line) annotation_lines;

/* A zeroed one is empty. */
struct annotation {
	struct dso *dso;
	const struct symbol *symbol;
	size_t event_count;
	struct hit_count *counts; /* the function's: exactly the sum over its lines */
	uint64_t address;	  /* of its start */
	const char *home;	  /* the source file of its first line, or "" */
	annotation_lines lines;
	annotation_sums sums;	   /* empty with no debug information */
	annotation_sums call_sums; /* inlined code counts at its call; empty if none has samples */
	/* Cause and remedy, or NULL. If it is set, the lines are just the sampled addresses. */
	const char *why_no_code;
	VEC(const char *) caveats; /* whatever else is missing or doubtful: show each */
	struct arena arena;
};

/* Fails if the disassembler is not installed. The options' strings must outlive it. */
MUST_USE struct perch_error *annotator_new(const struct annotator_options *options,
					   struct annotator **annotator);
void annotator_free(struct annotator *annotator);
DEFINE_RELEASE(annotator_release, struct annotator *, annotator_free)

/*
 * @symbol need have no samples. The result borrows from @annotator and the symbols, but not from
 * @hits. Release it even after a failure.
 */
MUST_USE struct perch_error *annotation_build(struct annotation *annotation,
					      struct annotator *annotator, const struct hits *hits,
					      struct dso *dso, const struct symbol *symbol);
void annotation_release(struct annotation *annotation);
