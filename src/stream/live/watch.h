/*
 * stream/live/watch.h: a sink that makes a profile of a live session, on a thread of its own.
 *
 * It opens each mapped file as soon as its record arrives, so that names do not depend on the file
 * still being there.
 */
#pragma once

#include "machine/machine.h"
#include "stream/live/mapped_file.h"
#include "stream/live/ordered.h"
#include "stream/live/relay.h"

/* As in a sink, but for take(). It and pause() run on the watch's thread. */
struct watcher {
	struct perch_error *(*begin)(void *context, struct recording *recording);
	/* Each record, in time order: pass it to watch_feed(), or to machine_unwind(). */
	struct perch_error *(*take)(void *context, const struct record *record);
	struct perch_error *(*pause)(void *context, bool ends_round, enum sink_wish *wish);
	struct perch_error *(*finish)(void *context);
	void *context;
};

/* A zeroed one is closed. */
struct watch {
	struct symbols_options naming; /* where the user wants names from; set it after opening */
	/* From the first begin() on. */
	struct symbols *symbols;
	struct machine *machine;

	struct watcher watcher;
	struct machine_options options;
	const struct recording *recording;
	struct mapped_files files;
	struct bytes trimmed;
	struct relay relay;
	struct sink to_relay;
	struct ordered ordered;
	uint32_t dsos_met;
};

void watch_open(struct watch *watch, const struct machine_options *options,
		const struct watcher *watcher, struct sink *sink);
/* machine_feed(), with the files that were opened. */
MUST_USE struct perch_error *watch_feed(struct watch *watch, const struct record *record,
					const struct machine_sink *sink);
void watch_release(struct watch *watch);
