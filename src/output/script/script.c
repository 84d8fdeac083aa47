#include "output/script/script.h"

#include "analysis/payload.h"
#include "arch/arch.h"
#include "data/core_kinds.h"
#include "output/record_text.h"
#include "output/script/details.h"
#include "output/script/event_files.h"
#include "output/script/lines.h"

enum {
	HELD_LIMIT = 12 << 20 /* bytes of lines; then script waits for the kernel's symbols */
};

/* All that is decided once for an event. */
struct event_layout {
	field_set fields;
	bool has_stack;
	struct frame_texts *frames;
	struct event_file *file; /* or NULL */
	struct output label;	 /* its name, lined up with the others */
};

struct script {
	const struct script_options *options;
	const struct recording *recording;
	struct machine *machine;
	struct output *out;
	struct line_queue queue;
	struct lines newest; /* of batches that have no part; they follow the queue's */
	VEC(struct event_layout) layouts;
	VEC(struct frame_texts *) frame_layouts;
	struct headings *headings[POOL_MOST_WORKERS]; /* by worker, once they are used */
	uint64_t wall_clock_offset;
	struct details details;
	struct payloads *payloads;
	struct event_files files;
	size_t name_width, names_measured;
};

/* Events that show their frames alike share their texts. */
static struct perch_error *find_frame_texts(struct script *script, struct event_layout *layout)
{
	struct frame_texts wanted = { .machine = script->machine,
				      .options = &script->options->frames,
				      .fields = layout->fields & FRAME_FIELDS,
				      .as_stack = layout->has_stack,
				      .store = output_to(OUTPUT_TO_MEMORY) };

	vec_for_each(known, &script->frame_layouts) {
		layout->frames = *known;
		if ((*known)->fields == wanted.fields && (*known)->as_stack == wanted.as_stack)
			return NULL;
	}
	TRY(vec_reserve(&script->frame_layouts, script->frame_layouts.count + 1));
	layout->frames = NEED(malloc(sizeof(wanted)));
	*layout->frames = wanted;
	return vec_push(&script->frame_layouts, layout->frames);
}

static struct perch_error *lay_out(struct script *script, const struct recorded_event *event,
				   struct event_layout *layout)
{
	const struct script_options *options = script->options;

	layout->fields = fields_of_event(&options->fields, &event->attr, !options->without_stacks);
	layout->has_stack = layout->fields & SHOW(IP) && !options->without_stacks &&
			    event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	layout->label = output_to(OUTPUT_TO_MEMORY);
	if (options->file_prefix && !attr_is_dummy(&event->attr))
		TRY(event_files_get(&script->files, options->file_prefix, event->name,
				    &layout->file));
	return find_frame_texts(script, layout);
}

/* A stream may add events at any time. */
static struct perch_error *lay_out_new_events(struct script *script)
{
	const struct recording *recording = script->recording;
	size_t first = script->layouts.count;

	TRY(vec_resize(&script->layouts, recording->events.count));
	for (size_t i = first; i < recording->events.count; i++)
		TRY(lay_out(script, event_as_shown(recording->events.items[i]),
			    &script->layouts.items[i]));
	return NULL;
}

static inline struct perch_error *layout_of(struct script *script,
					    const struct recorded_event *event,
					    struct event_layout **layout)
{
	if (unlikely(event->index >= script->layouts.count))
		TRY(lay_out_new_events(script));
	*layout = &script->layouts.items[event->index];
	return NULL;
}

/* Not before the first sample, as a stream may name its events late. */
static struct perch_error *make_label(struct script *script, const struct recorded_event *event,
				      struct output *label)
{
	const struct recording *recording = script->recording;

	while (script->names_measured < recording->events.count) {
		const struct recorded_event *other =
			event_as_shown(recording->events.items[script->names_measured++]);

		script->name_width = MAX(script->name_width, strlen(other->name));
	}
	output_name(label, event->name, (int)script->name_width);
	output_text(label, ": ");
	return output_flush(label);
}

static struct heading heading_of(const struct event_layout *layout, const struct record *record,
				 const char *comm)
{
	return (struct heading){ .fields = layout->fields,
				 .above_stack = layout->has_stack,
				 .comm = comm,
				 .pid = record->sample.pid,
				 .tid = record->sample.tid,
				 .cpu = record->sample.cpu,
				 .time = record->sample.time,
				 .record = record };
}

static inline struct perch_error *headings_of(struct script *script, size_t worker,
					      struct headings **headings)
{
	if (unlikely(!script->headings[worker])) {
		script->headings[worker] = NEED(calloc(1, sizeof(**headings)));
		script->headings[worker]->options = script->options->heading;
		script->headings[worker]->wall_clock_offset = script->wall_clock_offset;
	}
	*headings = script->headings[worker];
	return NULL;
}

static struct perch_error *print_sample(struct script *script, const struct resolved_batch *batch,
					struct event_layout *layout,
					const struct resolved_sample *sample)
{
	struct lines *lines = batch->part ?: &script->newest;
	struct output *out = &lines->text;
	const field_set fields = layout->fields;
	struct heading heading = heading_of(layout, sample->record, sample->task->comm);
	struct headings *headings;
	struct script_line *line;

	TRY(headings_of(script, batch->worker, &headings));
	TRY(lines_begin(lines, batch->part ? sample->slot : lines->all.count, &line));
	TRY(heading_print(headings, out, &heading));
	if (fields & SHOW(PERIOD)) {
		output_short_decimal(out, sample->period, 10, ' ');
		output_char(out, ' ');
	}
	if (fields & SHOW(EVENT))
		output_excerpt(out, &layout->label, 0, layout->label.size, 32);
	if (fields & SHOW(TRACE))
		TRY(payload_print(script->payloads, out, sample));
	if (fields & DETAILS_BEFORE_FRAMES)
		TRY(details_print_before_frames(&script->details, out, fields, sample));
	if (layout->has_stack)
		output_char(out, '\n');
	if (fields & SHOW(IP))
		TRY(lines_add_frames(lines, line, layout->frames, sample));
	if (fields & DETAILS_AFTER_FRAMES)
		TRY(details_print_after_frames(&script->details, out, fields, sample));
	output_char(out, '\n');
	return lines_end(lines, line);
}

/* Makes the texts that the lines so far need. Unless *@are_ready, the kernel's are missing. */
static struct perch_error *make_texts(struct script *script, bool may_hold, bool *are_ready)
{
	bool holds = may_hold && !script->options->is_live &&
		     script->queue.size + lines_size(&script->newest) < HELD_LIMIT;

	*are_ready = true;
	TRY(frame_codes_want(&script->newest.codes));
	vec_for_each(texts, &script->frame_layouts) {
		bool waits = holds && frame_texts_await_kernel(*texts);

		*are_ready &= !waits;
		TRY(frame_texts_make(*texts, !waits));
	}
	return NULL;
}

/* On this thread alone. */
static struct perch_error *print_lines(struct script *script, struct output *out, bool may_hold)
{
	bool are_ready;

	line_queue_drop_printed(&script->queue);
	TRY(make_texts(script, may_hold, &are_ready));
	if (!are_ready)
		return NULL;
	if (script->queue.count) {
		TRY(output_flush(out));
		TRY(line_queue_print(&script->queue, 0, out->fd));
	}
	lines_print(&script->newest, out);
	lines_empty(&script->newest);
	return unlikely(out->os_code) ? output_flush(out) : NULL;
}

static struct perch_error *show_sample(struct script *script, const struct resolved_batch *batch,
				       const struct resolved_sample *sample)
{
	const field_set stateful = SHOW(TRACE) | DETAILS_BEFORE_FRAMES | DETAILS_AFTER_FRAMES;
	struct event_layout *layout;

	if (unlikely(sample->event->index >= script->layouts.count))
		TRY(batch_check_alone(batch));
	TRY(layout_of(script, sample->event, &layout));
	bool needs_label = layout->fields & SHOW(EVENT) && !layout->label.size;

	if (!layout->fields)
		return NULL;
	if (needs_label || layout->fields & stateful)
		TRY(batch_check_alone(batch));
	if (unlikely(needs_label))
		TRY(make_label(script, sample->event, &layout->label));
	if (!layout->file)
		return print_sample(script, batch, layout, sample);
	layout->file->samples++;
	TRY(print_lines(script, script->out, false));
	TRY(print_sample(script, batch, layout, sample));
	return print_lines(script, &layout->file->output.out, false);
}

static bool is_shown(const struct shown_records *shown, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return shown->task;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return shown->mmap;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return shown->context_switch;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		return shown->bpf;
	case PERF_RECORD_NAMESPACES:
		return shown->namespaces;
	case PERF_RECORD_CGROUP:
		return shown->cgroup;
	case PERF_RECORD_LOST:
		return shown->lost;
	case PERF_RECORD_TEXT_POKE:
		return shown->text_poke;
	case PERF_RECORD_FINISHED_ROUND:
		return shown->round;
	default:
		return false;
	}
}

static struct perch_error *print_record_heading(struct script *script, const struct record *record,
						const struct task *task)
{
	struct event_layout *layout;
	struct headings *headings;

	TRY(headings_of(script, 0, &headings));
	TRY(layout_of(script, record->event, &layout));
	struct heading heading = heading_of(layout, record, task ? task->comm : ":-1");

	if (!record->event->attr.sample_id_all) {
		bool has_time =
			record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

		heading.pid = task ? task->pid : -1;
		heading.tid = task ? task->tid : -1;
		heading.cpu = 0;
		heading.time = has_time ? record->task.time : 0;
	}
	return heading_print(headings, &script->newest.text, &heading);
}

/* Only -C applies: whoever reads the samples that the other filters keep needs the earlier maps. */
static struct perch_error *show_record(struct script *script, const struct record *record,
				       const struct task *task)
{
	const id_list *cpus = script->options->cpus;
	int32_t cpu = record->event ? record->sample.cpu : -1;
	struct script_line *line;

	if (!is_shown(&script->options->shown, record->type) ||
	    (cpus->count && cpu >= 0 && id_list_find(cpus, cpu) < 0))
		return NULL;
	TRY(lines_begin(&script->newest, script->newest.all.count, &line));
	if (record->event)
		TRY(print_record_heading(script, record, task));
	record_text_print(&script->newest.text, record);
	return lines_end(&script->newest, line);
}

struct perch_error *script_new(const struct script_options *options,
			       const struct recording *recording, struct machine *machine,
			       struct output *out, struct script **made)
{
	AUTO(script_release) struct script *script = NEED(calloc(1, sizeof(*script)));

	script->options = options;
	script->recording = recording;
	script->machine = machine;
	script->out = out;
	script->details = (struct details){ .machine = machine,
					    .frames = &options->frames,
					    .arch = arch_from_name(features_text(
						    &recording->features, FEATURE_ARCH)) };
	TRY(field_choices_check(&options->fields, recording, options->notes));
	if (field_choices_allow(&options->fields, SHOW(TOD)))
		TRY(heading_wall_clock_offset(&recording->features, &script->wall_clock_offset));
	TRY(payloads_new(recording, machine, options->notes, &script->payloads));
	*made = TAKE(script);
	return NULL;
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct script *script = state;

	if (script->frame_layouts.count)
		resolved_for_each(sample, batch)
			frame_texts_prefetch(script->frame_layouts.items[0], sample->leaf, false);
	resolved_for_each(sample, batch)
		TRY(batch_or_decline(batch, sample, show_sample(script, batch, sample)));
	if (batch->record)
		TRY(show_record(script, batch->record, batch->task));
	return batch->part ? NULL : print_lines(script, script->out, true);
}

static bool reads_addresses(const void *state, const struct recorded_event *event)
{
	const struct script_options *options = ((const struct script *)state)->options;

	return fields_of_event(&options->fields, &event_as_shown(event)->attr,
			       !options->without_stacks) &
	       (SHOW(TRACE) | SHOW(ADDR) | BRANCH_FIELDS);
}

static void empty_part(void *lines)
{
	lines_empty(lines);
}

static void release_part(void *lines)
{
	lines_release(lines);
}

static struct perch_error *seal(void *state, struct part_list parts, size_t *count)
{
	struct script *script = state;
	bool are_ready;

	line_queue_drop_printed(&script->queue);
	TRY(line_queue_push(&script->queue, &script->newest));
	for (size_t i = 0; i < parts.count; i++)
		TRY(line_queue_push(&script->queue, (struct lines *)parts.items + i));
	TRY(make_texts(script, true, &are_ready));
	*count = are_ready ? MIN(script->queue.count, MOST_PRINTERS) : 0;
	return output_flush(script->out);
}

static struct perch_error *merge(void *state, struct part_list parts UNUSED, size_t i)
{
	struct script *script = state;

	return line_queue_print(&script->queue, i, script->out->fd);
}

static struct perch_error *finish(void *state)
{
	struct script *script = state;

	TRY(lay_out_new_events(script));
	TRY(print_lines(script, script->out, false));
	return output_flush(script->out);
}

struct analysis script_analysis(struct script *script)
{
	static const struct analysis_type type = { .add = add,
						   .finish = finish,
						   .reads_addresses = reads_addresses,
						   .part_size = sizeof(struct lines),
						   .empty_part = empty_part,
						   .release_part = release_part,
						   .seal = seal,
						   .merge = merge };
	const struct script_options *options = script->options;

	return (struct analysis){
		.type = &type,
		.state = script,
		.refuses_parts = options->file_prefix || options->heading.since_first ||
				 options->heading.since_previous,
		.wants_records = memcmp(&options->shown, &(struct shown_records){},
					sizeof(options->shown)) != 0,
	};
}

struct perch_error *script_close_files(struct script *script)
{
	return event_files_finish(&script->files, script->options->notes);
}

void script_free(struct script *script)
{
	vec_for_each(layout, &script->layouts)
		output_release(&layout->label);
	vec_for_each(texts, &script->frame_layouts) {
		frame_texts_release(*texts);
		free(*texts);
	}
	vec_release(&script->layouts);
	vec_release(&script->frame_layouts);
	line_queue_release(&script->queue);
	lines_release(&script->newest);
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++) {
		if (script->headings[i])
			headings_release(script->headings[i]);
		free(script->headings[i]);
	}
	payloads_release(&script->payloads);
	event_files_release(&script->files);
	free(script);
}
