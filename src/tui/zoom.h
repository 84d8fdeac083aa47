/* tui/zoom.h: narrowing a report to some threads, or to one dso. */
#pragma once

#include "analysis/report.h"

enum zoom_scope {
	ZOOM_ALL_THREADS,
	ZOOM_COMMAND,
	ZOOM_PROCESS,
	ZOOM_THREAD
};

/* Holds copies of names and ids, so it outlasts a live refresh. A zeroed one admits everything. */
struct zoom {
	enum zoom_scope scope;
	int32_t id; /* of the process or thread */
	char *comm;
	char *dso;		     /* its short name; or NULL */
	bool dso_is_newer;	     /* than the zoom to threads, so zoom_out() undoes it first */
	const struct report *report; /* set by zoom_rows() */
	bool by_leaf;		     /* samples are kept by the dso of their ip */
};

/* @task may be NULL with ZOOM_ALL_THREADS. */
MUST_USE struct perch_error *zoom_set_threads(struct zoom *zoom, enum zoom_scope scope,
					      const struct task *task);
MUST_USE struct perch_error *zoom_set_dso(struct zoom *zoom, const char *name);
/* Undoes the last zoom. False if there is none. */
bool zoom_out(struct zoom *zoom);
void zoom_release(struct zoom *zoom);

const char *zoom_scope_name(enum zoom_scope scope);
const char *zoom_dso_name(const struct frame *frame);
/* The narrowest scope that holds all of a row's samples, and one of its tasks. */
enum zoom_scope zoom_scope_of_row(const struct rows *rows, const struct row *row,
				  const struct task **task);

/* report_rows(), of only what @zoom admits. @zoom must outlive the rows. */
MUST_USE struct perch_error *zoom_rows(struct zoom *zoom, const struct report *report,
				       struct rows_options options, bool is_hierarchy,
				       struct rows *rows);
