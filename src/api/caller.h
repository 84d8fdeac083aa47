/* api/caller.h: what every handle has from its caller: options, and a place for warnings. */
#pragma once

#include <perch/error.h>
#include <pthread.h>

#include "base/bytes.h"
#include "base/notes.h"
#include "event/event.h"

/*
 * Fills @ours, of @size bytes, from a caller's options, which may be NULL, older or newer. Flags
 * other than @known_flags are refused.
 */
MUST_USE struct perch_error *caller_options(void *ours, size_t size, const void *given,
					    uint64_t known_flags);
/* An error with the code EINVAL, unless @is_there. */
MUST_USE struct perch_error *caller_must_give(bool is_there, const char *what);

/* event_list_parse(), whatever the caller's locale. */
MUST_USE struct perch_error *caller_events(struct event_list *list, const char *text);

/* Holds warnings from any thread until a call returns. It must not move once it is open. */
struct warnings {
	struct notes notes;
	perch_warning_fn *hear;
	void *context;
	pthread_mutex_t lock;
	struct bytes waiting; /* one string after another */
};

/* @options are any that caller_options() has filled. */
void warnings_open(struct warnings *warnings, const void *options);
/* Passes the warnings on. Returns @error or else, if there is no callback, the first warning. */
MUST_USE struct perch_error *warnings_deliver(struct warnings *warnings, struct perch_error *error);
void warnings_release(struct warnings *warnings);
