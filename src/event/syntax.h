/* event/syntax.h: the text of -e cut into its parts. Knows nothing of what they name. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* A piece of the text, with its position for error messages. */
struct event_token {
	const char *text; /* NULL if it is absent */
	size_t at;	  /* its offset in the whole text */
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
	size_t first, count; /* its range of syntax.events */
	bool has_braces;
};

struct syntax {
	VEC(struct event_syntax) events;
	VEC(struct group_syntax) groups;
};

/* The tokens' texts are allocated in @arena. */
MUST_USE struct perch_error *syntax_parse(const char *text, struct arena *arena,
					  struct syntax *syntax);
MUST_USE struct perch_error *syntax_parse_terms(const char *text, struct arena *arena,
						struct event_terms *terms);
void syntax_release(struct syntax *syntax);

/*
 * Takes @error, which may be NULL, and adds the column of offset @at and a line of @text with a
 * caret under it. An os_code of 0 becomes EINVAL.
 */
MUST_USE struct perch_error *syntax_point(struct perch_error *error, const char *text, size_t at);
/* Whether @error is the fault of the text, and not of a damaged file or a lack of rights. */
bool syntax_error_is_in_text(const struct perch_error *error);
