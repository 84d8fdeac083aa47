/* machine/cuts.h: why call chains stop short of their thread's root, and how often. */
#pragma once

#include "machine/frames.h"

/* Recordings store these numbers, so new ones go at the end. */
enum cut_cause {
	CUT_NONE,
	CUT_COPY_TOO_SMALL,
	CUT_NO_INFORMATION,
	CUT_NO_BINARY,
	CUT_NOT_COPIED,
	CUT_OTHER_STACK,
	CUT_ARCHITECTURE,
	CUT_DEPTH_LIMIT,
	CUT_NEVER_SENT, /* deferred user frames */
	CUT_SKID,
	CUT_FRAMELESS, /* a gap in a chain of frame pointers, which no recording stores */
	CUT_GO_TOO_DEEP,
	CUT_GO_NO_INFORMATION,
	CUT_GO_SWITCH,
	CUT_CAUSES,
	CUT_TOLD = CUT_CAUSES /* a gap among a runtime's frames, which brings its own texts */
};

struct cut {
	enum cut_cause cause;
	struct dso *dso;	 /* the one to blame, or NULL */
	const char *explanation; /* the cause and, after a semicolon, the remedy */
	_Atomic uint64_t count;
	frame_id frame; /* "[cut: CAUSE]" */
};

/* A zeroed table is empty. */
struct cuts {
	struct map all; /* to struct cut */
	struct arena arena;
};

/* Finds or adds the one for chains that stop in @last_dso, which may be NULL. */
MUST_USE struct perch_error *cuts_find(struct cuts *cuts, struct frames *frames,
				       enum cut_cause cause, struct dso *last_dso,
				       struct cut **cut);
/* Likewise for CUT_TOLD. The address of @explanation, which must last, tells one from another. */
MUST_USE struct perch_error *cuts_find_told(struct cuts *cuts, struct frames *frames,
					    const char *label, const char *explanation,
					    struct cut **cut);
uint64_t cuts_total(const struct cuts *cuts);
void cuts_release(struct cuts *cuts);
