/* Takes stat's readings to its output. */
#include "cli/stat_display.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "base/path.h"
#include "base/text.h"

struct perch_error *stat_display_choose_metrics(struct stat_display *display, bool is_cpu_wide)
{
	display->metrics.is_cpu_wide = is_cpu_wide;
	vec_for_each(text, &display->args->metrics.texts)
		TRY(metric_list_parse(&display->metrics, *text));
	return NULL;
}

struct perch_error *stat_display_flush(struct stat_display *display)
{
	struct perch_error *error = output_flush(&display->out);

	if (!error || !display->owns_fd || error->os_code == ENOMEM)
		return error;
	error_free(error);
	return error_os(display->out.os_code, NULL, "cannot write '%s'", display->args->path);
}

struct perch_error *stat_display_replace_older(struct stat_display *display)
{
	bool must_empty = display->holds_older && !display->args->append;

	display->holds_older = false;
	if (must_empty && ftruncate(display->out.fd, 0) < 0)
		return error_os(errno, NULL, "cannot write '%s'", display->args->path);
	return NULL;
}

/*
 * The file is written in place, so that intervals can be followed as they come. An older file is
 * left alone until there is a count to put in it.
 */
static struct perch_error *open_file(struct stat_display *display,
				     const struct output_inputs *inputs)
{
	const struct display_args *args = display->args;
	int own_fd = path_descriptor(args->path, STDOUT_FILENO);
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (args->append ? O_APPEND : 0);
	time_t now = time(NULL);
	struct stat older;
	char date[32];

	TRY(output_claim_take(args->path, args->append ? OUTPUT_APPENDS : OUTPUT_REPLACES, inputs,
			      &display->claim));
	/* Opening /dev/stdout anew would empty a log that the shell appends to. */
	int fd = own_fd >= 0 ? fcntl(own_fd, F_DUPFD_CLOEXEC, 0) : open(args->path, flags, 0666);

	if (fd < 0)
		return error_os(errno, NULL, "cannot write '%s'", args->path);
	display->out = output_to(fd);
	display->owns_fd = true;
	display->holds_older =
		own_fd < 0 && fstat(fd, &older) == 0 && S_ISREG(older.st_mode) && older.st_size;
	if (args->style.format != COUNTS_JSON)
		output_printf(&display->out, "# started on %s\n", ctime_r(&now, date));
	/* Flushing now finds a full disk before the command runs. */
	return display->holds_older ? NULL : stat_display_flush(display);
}

struct perch_error *stat_display_open(struct stat_display *display,
				      const struct output_inputs *inputs)
{
	const struct display_args *args = display->args;
	struct counts_view *view = &display->view;

	display->sums.options = args->sums;
	display->out = output_to(STDERR_FILENO);
	*view = (struct counts_view){ .out = &display->out,
				      .style = args->style,
				      .sums = &display->sums,
				      .metrics = &display->derived };
	view->style.is_summary = args->summary && !args->style.metric_only;
	if (display->is_silent)
		return NULL;
	if (args->style.format == COUNTS_TEXT)
		view->style.locale = newlocale(LC_NUMERIC_MASK, "", NULL);
	if (args->path && !text_equals(args->path, "-"))
		return open_file(display, inputs);
	if (args->log_fd < 0)
		return NULL;
	int flags = fcntl((int)MIN(args->log_fd, INT32_MAX), F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return error_new(NULL, "the descriptor of --log-fd, %lld, is not open for writing",
				 (long long)args->log_fd);
	char path[32];

	snprintf(path, sizeof(path), "/dev/fd/%d", (int)args->log_fd);
	display->out = output_to((int)args->log_fd);
	return output_claim_take(path, OUTPUT_APPENDS, inputs, &display->claim);
}

struct perch_error *stat_display_begin(struct stat_display *display,
				       const struct readings *readings, bool with_builtins)
{
	bool only_metrics = display->args->style.metric_only;

	TRY(sums_begin(&display->sums, readings));
	if (display->sums.runs.elapsed.count || display->is_silent)
		return NULL;
	TRY(derived_plan(&display->derived, &display->sums, &display->metrics,
			 with_builtins && !(only_metrics && display->metrics.metrics.count),
			 display->notes));
	if (only_metrics && !display->derived.all.count)
		return error_new("choose some with -M, or count their operands",
				 "--metric-only has no metric to show");
	return NULL;
}

struct perch_error *stat_display_interval(struct stat_display *display,
					  const struct readings *readings)
{
	sums_interval(&display->sums, readings);
	TRY(stat_display_replace_older(display));
	if (!display->is_silent)
		TRY(counts_print_interval(&display->view, readings->elapsed_ns));
	return stat_display_flush(display);
}

struct perch_error *stat_display_total(struct stat_display *display, const struct counts_run *run)
{
	if (display->is_silent || (display->view.intervals_printed && !display->args->summary))
		return NULL;
	TRY(stat_display_replace_older(display));
	TRY(counts_print_total(&display->view, run));
	return stat_display_flush(display);
}

void stat_display_reset(struct stat_display *display)
{
	derived_release(&display->derived);
	sums_release(&display->sums);
}

void stat_display_release(struct stat_display *display)
{
	stat_display_reset(display);
	metric_list_release(&display->metrics);
	if (display->view.style.locale)
		freelocale(display->view.style.locale);
	if (display->owns_fd)
		close(display->out.fd);
	output_release(&display->out);
	output_claim_release(&display->claim);
}
