/*
 * data/output_claim.h: checks, before any work, that writing a file will destroy nothing.
 *
 * An output may not replace an input, a program or a recording, and has only one writer. The
 * exception is a new recording, which renames the older one to NAME.old; the rule then holds for
 * that name too.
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
	/* The command that it runs; any argument may name a file. */
	char *const *command;
	/* Shell commands, such as stat's --pre and --post; likewise. */
	const char *hooks[2];
	char *const *options; /* perch's own arguments, in which file://PATH names a file. */
	/* What the run writes. An older file of this kind may go, even if the command names it. */
	enum contents result;
};

struct output_claim;

/*
 * Applies the rule to @path, where "-" is standard output, and keeps other writers away until
 * @claim is dropped. Changes nothing on disk, and does not tell whether @path can be written.
 */
MUST_USE struct perch_error *output_claim_take(const char *path, enum output_kind kind,
					       const struct output_inputs *inputs,
					       struct output_claim **claim);
/*
 * Fails if standard error is redirected to a recording or a program. Do not print that error to
 * standard error.
 */
MUST_USE struct perch_error *output_check_standard_error(void);
void output_claim_drop(struct output_claim *claim);
DEFINE_RELEASE(output_claim_release, struct output_claim *, output_claim_drop)
