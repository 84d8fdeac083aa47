/* analysis/annotate/choice.h: which functions a name that the user typed stands for. */
#pragma once

#include "analysis/annotate/hits.h"

/* A worse fit counts only if no function has a better one. */
enum fit {
	FIT_NONE,
	FIT_ADDRESS, /* ADDRESS or BINARY+ADDRESS, in hexadecimal, lies in it */
	FIT_SHORT,   /* equal, ignoring scopes, template arguments, parameters and version */
	FIT_WHOLE    /* equal, ignoring the suffix of a clone or a cold part */
};

enum fit choice_fit(const char *typed, const struct hit_function *function);
/* Finds the functions' addresses if @typed may be one. Call it before the others. */
MUST_USE struct perch_error *choice_prepare(const char *typed, struct hits *hits);
/* The best fit of any function. */
enum fit choice_best_fit(const char *typed, const struct hits *hits);
/* The function that was probably meant, if none fits; or NULL. */
const char *choice_suggest(const char *typed, const struct hits *hits);
/* A suffix of @typed that appears verbatim in every name with such a @fit, for a quick filter. */
const char *choice_sure_part(const char *typed, enum fit fit);
