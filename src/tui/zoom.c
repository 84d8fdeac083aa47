#include "tui/zoom.h"

#include "base/text.h"

static struct perch_error *replace(char **text, const char *with)
{
	char *copy = with ? NEED(strdup(with)) : NULL;

	free(*text);
	*text = copy;
	return NULL;
}

struct perch_error *zoom_set_threads(struct zoom *zoom, enum zoom_scope scope,
				     const struct task *task)
{
	TRY(replace(&zoom->comm, scope ? task->comm : NULL));
	zoom->scope = scope;
	zoom->id = !scope ? 0 : scope == ZOOM_PROCESS ? task->pid : task->tid;
	zoom->dso_is_newer = false;
	return NULL;
}

struct perch_error *zoom_set_dso(struct zoom *zoom, const char *name)
{
	zoom->dso_is_newer = true;
	return replace(&zoom->dso, name);
}

bool zoom_out(struct zoom *zoom)
{
	bool is_zoomed = zoom->scope || zoom->dso;

	if (zoom->dso && (zoom->dso_is_newer || !zoom->scope))
		free(TAKE(zoom->dso));
	else
		zoom->scope = ZOOM_ALL_THREADS;
	return is_zoomed;
}

void zoom_release(struct zoom *zoom)
{
	free(zoom->comm);
	free(zoom->dso);
}

const char *zoom_scope_name(enum zoom_scope scope)
{
	return scope == ZOOM_COMMAND ? "command" : scope == ZOOM_PROCESS ? "process" : "thread";
}

static bool admits_task(const struct zoom *zoom, const struct task *task)
{
	switch (zoom->scope) {
	case ZOOM_COMMAND:
		return text_equals(task->comm, zoom->comm);
	case ZOOM_PROCESS:
		return task->pid == zoom->id;
	case ZOOM_THREAD:
		return task->tid == zoom->id;
	default:
		return true;
	}
}

const char *zoom_dso_name(const struct frame *frame)
{
	return frame->dso ? frame->dso->short_name : "[unknown]";
}

static ptrdiff_t position_of(const struct key_list *keys, const char *name)
{
	for (size_t i = 0; i < keys->count; i++)
		if (text_equals(keys->keys[i]->name, name))
			return (ptrdiff_t)i;
	return -1;
}

enum zoom_scope zoom_scope_of_row(const struct rows *rows, const struct row *row,
				  const struct task **task)
{
	static const char *const keys[] = {
		[ZOOM_COMMAND] = "comm", [ZOOM_PROCESS] = "tgid", [ZOOM_THREAD] = "pid"
	};

	for (enum zoom_scope scope = ZOOM_THREAD; scope; scope--) {
		ptrdiff_t position = position_of(&rows->options.keys, keys[scope]);

		if (position >= 0) {
			*task = row->values[position]->first.task;
			return scope;
		}
	}
	return ZOOM_ALL_THREADS;
}

static bool admits(void *context, const struct histogram_entry *entry)
{
	const struct zoom *zoom = context;
	const struct report *report = zoom->report;

	return admits_task(zoom, report->histogram.contexts.items[entry->context].task) &&
	       (!zoom->by_leaf ||
		text_equals(zoom_dso_name(report->sites.all.items[entry->leaf].frame), zoom->dso));
}

static void keep_rows_of_dso(struct rows *rows, size_t position, const char *name)
{
	size_t kept = 0;

	memset(rows->sums, 0, rows->options.event_count * sizeof(*rows->sums));
	vec_for_each(row, &rows->all) {
		const char *text = row->values[position]->text;

		if (!text_equals(text, name) && !text_equals(basename(text), name))
			continue;
		for (size_t event = 0; event < rows->options.event_count; event++)
			row_totals_add(&rows->sums[event], &row->totals[event]);
		rows->all.items[kept++] = *row;
	}
	rows->all.count = kept;
}

/* A dso's functions keep the time of their callees in other dsos, if the rows allow. */
struct perch_error *zoom_rows(struct zoom *zoom, const struct report *report,
			      struct rows_options options, bool is_hierarchy, struct rows *rows)
{
	ptrdiff_t position = position_of(&options.keys, "dso");
	bool by_row = zoom->dso && options.with_children && position >= 0 && !is_hierarchy;

	zoom->report = report;
	zoom->by_leaf = zoom->dso && !by_row;
	options.admits = zoom->scope || zoom->by_leaf ? admits : NULL;
	options.context = zoom;
	TRY(report_rows(report, &options, rows));
	if (by_row)
		keep_rows_of_dso(rows, position, zoom->dso);
	return NULL;
}
