/* perch flame */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "analysis/flame/collect.h"
#include "analysis/flame/compare.h"
#include "analysis/flame/tree.h"
#include "base/text.h"
#include "cli/flame_options.h"
#include "cli/record_run.h"
#include "output/duration.h"
#include "output/flame/page.h"
#include "output/flame/svg.h"
#include "output/health.h"
#include "output/output_file.h"

struct drawing {
	struct invocation *invocation;
	struct flame_args args;
	struct flame_graph graph;
	struct output_file file;
	struct record_run recording;
	int scratch_fd; /* holds a recording that is not kept */
	char scratch_path[32];
	struct notes usual_notes;
	pthread_mutex_t lock; /* of the warnings */
	struct arena texts;
	struct perch_error *lost_warning; /* why one could not be kept */
	const char *subject; /* which of two recordings the notes are about, as a prefix */
};

static void drawing_release(struct drawing *drawing)
{
	drawing->invocation->notes = drawing->usual_notes;
	flame_graph_release(&drawing->graph);
	output_file_release(&drawing->file);
	source_args_release(&drawing->args.source);
	fd_release(&drawing->scratch_fd);
	arena_release(&drawing->texts);
	error_release(&drawing->lost_warning);
}

static struct perch_error *keep_warning(struct drawing *drawing, const char *text)
{
	return vec_push(&drawing->graph.warnings,
			NEED(arena_printf(&drawing->texts, "%s%s", drawing->subject, text)));
}

/* The graph is looked at long after the terminal has gone, so it carries every warning. */
static void show_and_keep(void *context, enum note_level level, const char *text)
{
	struct drawing *drawing = context;

	pthread_mutex_lock(&drawing->lock);
	drawing->usual_notes.verbosity = drawing->invocation->notes.verbosity;
	note(&drawing->usual_notes, level, "%s%s", drawing->subject, text);
	if (level == NOTE_WARNING && !drawing->lost_warning)
		drawing->lost_warning = keep_warning(drawing, text);
	pthread_mutex_unlock(&drawing->lock);
}

static struct perch_error *record(struct drawing *drawing)
{
	const char *path = drawing->args.kept_recording;

	if (!path) {
		drawing->scratch_fd = memfd_create("perf.data", MFD_CLOEXEC);
		if (drawing->scratch_fd < 0)
			return error_os(errno, "name a file with --keep",
					"cannot hold the recording");
		snprintf(drawing->scratch_path, sizeof(drawing->scratch_path), "/proc/self/fd/%d",
			 drawing->scratch_fd);
		path = drawing->scratch_path;
	}
	drawing->args.source.input.path = drawing->recording.file.path = path;
	drawing->recording.is_read_at_once = true;
	drawing->recording.times_waits = drawing->args.is_wall;
	return record_run(&drawing->recording, &drawing->args.source.record, drawing->invocation);
}

/* Moves @text, which is in memory, to the graph. */
static struct perch_error *keep_text(struct drawing *drawing, struct output *text,
				     const char **kept)
{
	output_char(text, '\0');
	TRY(output_flush(text));
	*kept = NEED(flame_text(&drawing->graph, text->data));
	return NULL;
}

/* A page is passed around, and arguments may hold passwords. */
static struct perch_error *keep_command(struct drawing *drawing, const struct recording *recording)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);
	struct cursor words = features_cursor(&recording->features, FEATURE_CMDLINE);

	if (!drawing->args.with_arguments)
		return NULL;
	for (uint32_t i = 0, count = cursor_u32(&words); i < count && !words.overrun; i++) {
		const char *word = feature_string_parse(&words);

		output_printf(&text, "%s%s", i ? " " : "", i ? word : basename(word));
	}
	return keep_text(drawing, &text, &drawing->graph.command);
}

static struct perch_error *keep_health(struct drawing *drawing, struct machine *machine)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);
	AUTO(health_release) struct health health = {};

	TRY(health_examine(machine, &health));
	if (drawing->graph.is_comparison)
		output_printf(&text, "%s%s\n", drawing->graph.health ?: "", drawing->subject);
	health_print(&text, &health);
	return keep_text(drawing, &text, &drawing->graph.health);
}

static struct perch_error *check_samples(struct drawing *drawing,
					 const struct flame_collector *collector,
					 const struct recording *recording)
{
	const struct notes *notes = &drawing->invocation->notes;

	if (drawing->graph.is_wall && !recording_has_waits(recording))
		return error_new("record with --off-cpu, or use 'perch flame --wall COMMAND'",
				 "%sthe recording holds no time off the CPU", drawing->subject);
	if (drawing->graph.is_wall && collector->met_other_event && !collector->wall_event)
		return error_new("record with --off-cpu -e cpu-clock",
				 "%stime on the CPU was not sampled with a clock",
				 drawing->subject);
	if (!collector->sample_count)
		return error_new(filter_args_choose(&drawing->args.filter)
					 ? "widen or drop the filters"
					 : "record for longer, or with a higher -F",
				 "%sthere are no samples to draw", drawing->subject);
	if (!collector->met_call_chain)
		note(notes, NOTE_WARNING,
		     "the recording has no call stacks, so the graph is flat; record with "
		     "--call-graph dwarf");
	return NULL;
}

static struct perch_error *collect(struct drawing *drawing, const char *path, bool is_base)
{
	const struct flame_args *args = &drawing->args;
	const struct filter_args *chosen = &args->filter;
	struct input_args input_args = args->source.input;
	struct naming_args naming = args->naming;
	AUTO(input_release) struct input input = {};
	AUTO(filter_release) struct filter filter = {};
	AUTO(flame_collector_release)
	struct flame_collector collector = { .graph = &drawing->graph,
					     .with_inlines = args->inlines.on,
					     .is_base = is_base };

	input_args.path = path;
	drawing->subject = !args->base ? "" : is_base ? "before: " : "after: ";
	TRY(input_open(&input, drawing->invocation, &input_args, false));
	if (filter_args_choose(chosen)) {
		TRY(filter_find_times(chosen, &input));
		TRY(filter_init(&filter, chosen, input.recording));
		input.selection.options.filter = &filter;
	}
	/* A page keeps the frames for its switch, unless a filter goes by the innermost. */
	naming.hides_interpreter &=
		args->is_svg || filter.dsos.names.strings.count || filter_needs_symbols(&filter);
	TRY(input_start_machine(
		&input, &naming,
		(struct machine_options){ .callchains = CALLCHAIN_FROM_LEAF,
					  .loads_lines_ahead = collector.with_inlines }));
	collector.machine = input.machine;
	TRY(input_analyze(&input, flame_analysis(&collector)));
	if (!collector.sample_count && filter_args_choose(chosen) &&
	    filter_asks_for_python(&filter))
		filter_warn_none_passed(&filter, &drawing->invocation->notes);
	TRY(check_samples(drawing, &collector, input.recording));
	input_warn(&input);
	if (!is_base)
		TRY(keep_command(drawing, input.recording));
	return keep_health(drawing, input.machine);
}

static void announce(const struct flame_graph *graph, const char *path, const struct notes *notes)
{
	const struct flame_event *event = &graph->events.items[graph->shown_event];
	uint64_t total = (uint64_t)(event->sides[0].periods + event->sides[1].periods);

	if (event->is_time && !graph->is_comparison)
		note(notes, NOTE_INFO, "wrote %s (%" PRIu64 " samples, %s of %s)", path,
		     graph->sample_count, duration_text(total, " ").text, event->name);
	else
		note(notes, NOTE_INFO, "wrote %s (%" PRIu64 " samples)", path, graph->sample_count);
}

static struct perch_error *draw(struct drawing *drawing)
{
	const struct notes *notes = &drawing->invocation->notes;
	const struct flame_args *args = &drawing->args;
	struct output_file *file = &drawing->file;

	drawing->subject = "";
	if (args->base) {
		flame_keep_common_modes(&drawing->graph, notes);
		TRY(flame_join_unmatched(&drawing->graph, notes));
	}
	TRY(TAKE(drawing->lost_warning));
	TRY(flame_choose_event(&drawing->graph, args->event));
	TRY(flame_choose_title(&drawing->graph));
	drawing->graph.compares_shares = args->shares.on;
	if (args->base && !args->shares.given)
		TRY(flame_choose_measure(&drawing->graph));
	TRY(flame_grow_tree(&drawing->graph, !args->is_svg));
	TRY(output_file_open(file, 0666));
	TRY(args->is_svg ? flame_write_svg(&file->out, &drawing->graph)
			 : flame_write_page(&file->out, &drawing->graph, args->page_limit, notes));
	TRY(output_file_publish(file));
	if (args->is_svg && drawing->graph.events.count > 1 && !args->event)
		note(notes, NOTE_INFO, "a picture has one event, here %s; --show chooses another",
		     drawing->graph.events.items[drawing->graph.shown_event].name);
	if (!text_equals(args->output, "-"))
		announce(&drawing->graph, args->output, notes);
	return NULL;
}

/* Whatever can fail does so before the command runs. */
static struct perch_error *check_files(struct drawing *drawing)
{
	const struct flame_args *args = &drawing->args;
	const struct output_inputs inputs = {
		.paths = { args->source.input.path, args->base, args->naming.kallsyms },
		.command = drawing->invocation->argv,
		.options = drawing->invocation->whole_argv,
		.result = HOLDS_PAGE,
	};

	if (args->base && !text_equals(args->base, "-") && access(args->base, R_OK) < 0)
		return error_os(errno, NULL, "cannot read the base '%s'", args->base);
	drawing->recording.inputs = inputs;
	return output_file_claim(&drawing->file, args->output, &inputs);
}

static struct perch_error *run_flame(struct invocation *invocation)
{
	AUTO(drawing_release)
	struct drawing drawing = { .invocation = invocation,
				   .scratch_fd = -1,
				   .subject = "",
				   .usual_notes = invocation->notes,
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	const struct flame_args *args = &drawing.args;

	invocation->notes.show = show_and_keep;
	invocation->notes.context = &drawing;
	TRY(flame_args_parse(&drawing.args, invocation));
	TRY(check_files(&drawing));
	drawing.graph.title = args->title;
	drawing.graph.is_comparison = args->base;
	drawing.graph.is_summed = args->base || args->is_svg;
	drawing.graph.is_wall = args->is_wall;
	drawing.graph.is_inverted = args->is_inverted;
	drawing.graph.hides_interpreter = args->naming.hides_interpreter;
	TRY(flame_graph_init(&drawing.graph));
	if (args->source.is_live)
		TRY(record(&drawing));
	TRY(collect(&drawing, args->source.input.path, false));
	if (args->base)
		TRY(collect(&drawing, args->base, true));
	TRY(draw(&drawing));
	record_run_pass_on_signal(&drawing.recording);
	return NULL;
}

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a flame graph of a command or a recording, as a page or a picture",
	.usage = "[OPTIONS] [-i FILE | [--] COMMAND...]",
	.examples = "  perch flame ./program                    record it, and write flame.html\n"
		    "  perch flame -i perf.data -o flame.svg    a static picture of a recording\n"
		    "  perch flame --diff old.data ./program    what has changed since then\n"
		    "  perch flame --wall ./program             time spent blocked as well\n",
	.options = flame_options,
	.runs_operands = true,
	.run = run_flame,
};
