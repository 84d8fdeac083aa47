/* symbol/debuginfod.h: fetching files by build id from the servers in $DEBUGINFOD_URLS. */
#pragma once

#include <pthread.h>

#include "base/build_id.h"
#include "base/notes.h"

/*
 * Initialize @lock, and zero the rest. libdebuginfod is slow to start, so it is loaded on first
 * use.
 */
struct debuginfod {
	pthread_mutex_t lock;
	bool has_started;
	struct debuginfod_client *client;
};

struct debuginfod_request {
	const struct build_id *id;
	bool wants_debug;    /* otherwise the binary */
	const char *subject; /* for notes */
	const struct notes *notes;
};

/*
 * The file's path in the client's cache, to free(); NULL if no server has it. Safe on any thread.
 */
char *debuginfod_fetch(struct debuginfod *debuginfod, const struct debuginfod_request *request);
void debuginfod_release(struct debuginfod *debuginfod);
