/*
 * data/output_claim.h: the one rule for every file that perch writes, checked before any work.
 *
 * An output may not take the place of an input, a program or a recording, and has one writer.
 * A recording may replace another, which is kept as NAME.old; the rule then holds for that name
 * too.
 */
#pragma once

#include "base/error.h"
#include "data/contents.h"

enum output_kind {
	OUTPUT_REPLACES,
	OUTPUT_APPENDS, /* may share its file with others of this kind */
	OUTPUT_RECORDING,
};

/* What a run reads, besides standard input. Any of them may be NULL. */
struct output_inputs {
	const char *paths[4]; /* a folder stands for the files in it */
	char *const *command; /* that it runs; any word may name a file */
	const char *hooks[2]; /* lines for the shell; likewise */
	char *const *options; /* perch's own, in which file://PATH names one */
	enum contents
		result; /* what it writes: an older one is its own, even if the command names it */
};

struct output_claim;

/*
 * Applies the rule to @path, where "-" is standard output, and keeps other writers away until
 * @claim is dropped. Changes nothing on disk, and does not tell whether @path can be written.
 */
MUST_USE struct perch_error *output_claim_take(const char *path, enum output_kind kind,
					       const struct output_inputs *inputs,
					       struct output_claim **claim);
/* Fails if standard error is added to a recording or a program. Do not print the error there. */
MUST_USE struct perch_error *output_check_standard_error(void);
void output_claim_drop(struct output_claim *claim);
DEFINE_RELEASE(output_claim_release, struct output_claim *, output_claim_drop)
