/* event/syntax.h: the text of -e cut into its parts. Knows nothing of what they name. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* A part of the text. */
struct event_token {
	const char *text; /* NULL if it is absent */
	size_t at;	  /* where it starts */
};

/* NAME[=VALUE] */
struct event_term {
	struct event_token name, value;
};

struct event_terms {
	struct event_term *items;
	size_t count;
};

/*
 * NAME[:SUFFIX][/TERMS/][:]MODIFIERS, where only this machine can tell whether a lone suffix is a
 * tracepoint or modifiers; or mem:ADDRESS[/LENGTH][:ACCESS], followed likewise.
 */
struct event_syntax {
	const char *text;
	struct event_token name, suffix, modifiers;
	struct event_token address, length, access;
	struct event_token term_text; /* all that is between the slashes */
	struct event_terms terms;
};

/* [NAME]{EVENT,...}[:MODIFIERS], or an event on its own. */
struct group_syntax {
	struct event_token name, modifiers;
	size_t first, count; /* in the events */
	bool has_braces;
};

struct syntax {
	VEC(struct event_syntax) events;
	VEC(struct group_syntax) groups;
};

/* The words are in @arena. */
MUST_USE struct perch_error *syntax_parse(const char *text, struct arena *arena,
					  struct syntax *syntax);
MUST_USE struct perch_error *syntax_parse_terms(const char *text, struct arena *arena,
						struct event_terms *terms);
void syntax_release(struct syntax *syntax);

/* Adds the column of @at and a picture of it in @text to @error, if any. No os_code becomes EINVAL.
 */
MUST_USE struct perch_error *syntax_point(struct perch_error *error, const char *text, size_t at);
/* Whether @error is the fault of the text, and not of a damaged file or a lack of rights. */
bool syntax_error_is_in_text(const struct perch_error *error);
