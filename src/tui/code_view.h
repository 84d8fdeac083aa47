/* tui/code_view.h: draws the annotation of one function, and holds the state of that screen. */
#pragma once

#include "tui/state.h"

/* What the left-hand columns show. */
enum code_figure {
	CODE_SHARE_OF_FUNCTION,
	CODE_SHARE_OF_ALL,
	CODE_SAMPLES,
	CODE_PERIOD
};

/* What lasts as the user follows calls from one function to the next. */
struct code_session {
	struct browser *browser;
	struct annotator *annotator;
	struct hits hits;
	enum code_figure figure;
	bool hides_source, shows_addresses, hides_jumps, shows_locations;
	char search[SEARCH_SIZE];
	unsigned refreshes; /* how often the hits were collected */
	unsigned depth;	    /* of the calls followed */
};

struct code_view {
	struct code_session *session;
	struct annotation annotation;
	VEC(const struct annotation_line *) shown;
	struct scroll scroll;
	unsigned refreshes; /* the session's, when it was built */
	bool is_done;
};

/* The position of @line among those shown, or of the next that is. */
size_t code_view_position(const struct code_view *view, const struct annotation_line *line);
void code_view_draw(struct code_view *view);
