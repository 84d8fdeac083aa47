#include "stream/live/session.h"

#include <inttypes.h>
#include <stdio.h>

#include "capture/clock_probe.h"
#include "capture/privilege.h"
#include "capture/proc.h"
#include "capture/replug.h"
#include "capture/ring_fit.h"
#include "data/clock_reference.h"
#include "event/tracing_data.h"
#include "stream/live/hook_plan.h"
#include "stream/live/session_attrs.h"
#include "stream/live/synthesize.h"

enum {
	PROCESSES_BETWEEN_DRAINS = 32
};

static struct perch_error *add_ids(struct session *session, struct recorded_event *recorded,
				   size_t index)
{
	vec_for_each(counter, &session->counters.events.items[index].counters)
		TRY(recording_add_id(&session->recording, recorded, counter->id));
	return NULL;
}

/* The tracker's ids go to the first event. Listed, it would be an empty event for users to pick. */
static struct perch_error *list_events(struct session *session)
{
	struct recording *recording = &session->recording;
	const struct event *events = session->list->events.items;
	struct recorded_event *recorded;

	for (size_t i = 0; i < tracker_index(session); i++) {
		TRY(recording_add_event(recording, &events[i].attr, events[i].name, &recorded));
		recorded->leader = events[i].leader;
		recorded->group_name = events[i].group_name;
		TRY(add_ids(session, recorded, i));
	}
	recorded = recording->events.items[0];
	sampling_merge_tracker(&recorded->attr, tracker_attr(session));
	return add_ids(session, recorded, tracker_index(session));
}

static struct perch_error *add_features(struct session *session)
{
	struct features *features = &session->recording.features;
	AUTO(bytes_release) struct bytes formats = {};

	TRY(tracing_data_collect(session->list, &formats));
	if (formats.size)
		TRY(features_take(features, FEATURE_TRACING_DATA, &formats));
	if (session->options.sampling.branch_filter)
		TRY(features_set(features, FEATURE_BRANCH_STACK, (struct span){}, false));
	return NULL;
}

/* Before the rings are made, as they may take all the memory that this user can lock. */
static struct perch_error *add_clock(struct session *session)
{
	struct features *features = &session->recording.features;
	const struct attr *first = &session->list->events.items[0].attr;
	uint64_t sample_ns, wall_ns;

	if (first->use_clockid)
		return features_set_clock(features, first->clockid);
	return clock_probe(&sample_ns, &wall_ns)
		       ? features_set_default_clock(features, sample_ns, wall_ns)
		       : NULL;
}

/* As in perf, what this machine lacks is no error while something else is left to sample. */
static struct perch_error *check_refusals(struct session *session, size_t *unsupported)
{
	struct opened_event *opened = session->counters.events.items;

	*unsupported = 0;
	for (size_t i = 0; i <= tracker_index(session); i++) {
		bool is_absent = opened[i].is_unsupported || opened[i].is_elsewhere;

		if (opened[i].open_error && (!is_absent || i == tracker_index(session)))
			return TAKE(opened[i].open_error);
		*unsupported += is_absent;
	}
	return *unsupported == tracker_index(session) ? TAKE(opened[0].open_error) : NULL;
}

/* Whether the same name gave an event that did open, on another PMU or kind of core. */
static bool has_open_sibling(const struct session *session, size_t index)
{
	const struct event *events = session->list->events.items;

	for (size_t i = 0; i < tracker_index(session); i++)
		if (events[i].first_match == events[index].first_match &&
		    !session->counters.events.items[i].open_error)
			return true;
	return false;
}

static void note_refused_events(const struct session *session)
{
	for (size_t i = 0; i < tracker_index(session); i++) {
		const struct opened_event *opened = &session->counters.events.items[i];

		if (opened->open_error)
			note(session->options.notes,
			     opened->is_elsewhere && has_open_sibling(session, i) ? NOTE_DETAIL
										  : NOTE_WARNING,
			     "%s is left out: %s", session->list->events.items[i].name,
			     opened->open_error->message);
	}
}

/* The tracker goes too. A refused leader's members are refused with it. */
static void remove_refused_events(struct session *session)
{
	struct event *events = session->list->events.items;
	size_t kept = 0, leader = 0;

	for (size_t i = 0; i < tracker_index(session); i++) {
		if (session->counters.events.items[i].open_error) {
			vec_release(&events[i].cpus);
			continue;
		}
		if (events[i].leader == i)
			leader = kept;
		events[kept] = events[i];
		events[kept].first_match = kept;
		events[kept++].leader = leader;
	}
	session->list->events.count = kept;
}

static struct perch_error *resume_cpu(void *context, int cpu)
{
	struct session *session = context;

	return replug_cpu(&session->counters, &session->rings, session->list, cpu,
			  session->coverage.is_on);
}

static struct perch_error *open_counters(struct session *session, bool default_event)
{
	const struct sampling_options *sampling = &session->options.sampling;
	const struct counters_options opening = {
		.per_cpu = sampling_is_per_cpu(sampling, &session->target),
		.sampling = true,
		.default_event = default_event,
		.last_tracks_tasks = true,
		.keeps_file_limit = session->options.keeps_file_limit,
		.hook = &session->hook,
		.notes = session->options.notes,
	};

	if (session->target.is_cpu_wide)
		session->hotplug.resume = resume_cpu;
	else if (opening.per_cpu)
		TRY(hotplug_add_spare_cpus(&session->target, session->list));
	session->hotplug.context = session;
	TRY(hotplug_start(&session->hotplug, &session->target, opening.per_cpu));
	for (size_t unsupported;;) {
		TRY(sampling_add_tracker(session->list, &session->target, sampling));
		TRY(counters_open(&session->counters, session->list, &session->target, &opening));
		TRY(check_refusals(session, &unsupported));
		if (!unsupported)
			return NULL;
		note_refused_events(session);
		remove_refused_events(session);
		counters_release(&session->counters);
	}
}

/* How large the rings may be shows only once there are counters to map. */
static struct perch_error *open_rings(struct session *session, bool default_event)
{
	const struct session_options *options = &session->options;
	struct rings *rings = &session->rings;

	TRY(rings_open(rings, &session->counters, session->list, options->buffer_size,
		       options->notes));
	if (!rings->is_limited ||
	    !ring_fit_events(session->list, rings, &options->sampling, options->notes))
		return NULL;
	rings_release(rings);
	counters_release(&session->counters);
	vec_release(&session->list->events.items[--session->list->events.count].cpus);
	TRY(open_counters(session, default_event));
	return rings_open(rings, &session->counters, session->list, options->buffer_size, NULL);
}

struct perch_error *session_open(struct session *session, struct event_list *list,
				 const struct session_options *options)
{
	bool default_event = !list->events.count;
	/* A precise event would have its ip from one moment and its stack from another. */
	bool copies_stacks = options->sampling.call_graph.method == CALL_GRAPH_DWARF;

	session->options = *options;
	session->list = list;
	if (default_event)
		TRY(event_list_parse(list, copies_stacks ? "cycles" : "cycles:P"));
	session->workload.output_to_stderr = options->command_output_to_stderr;
	if (options->command)
		TRY(workload_prepare(&session->workload, options->command));
	TRY(target_resolve(&options->target, session->workload.pid, &session->target));
	TRY(sampling_configure(list, &session->target, &options->sampling, options->notes));
	TRY(hook_plan_open(session));
	TRY(open_counters(session, default_event));
	TRY(add_clock(session));
	TRY(open_rings(session, default_event));
	TRY(target_note_descendants(&session->target, options->notes));
	TRY(list_events(session));
	TRY(add_features(session));
	session->loss_counts.follows_children = tracker_attr(session)->inherit;
	TRY(locator_update(&session->loss_counts.locator, &session->recording));
	TRY(coverage_open(session));
	session->gaps = (struct map_gaps){ .locator = &session->loss_counts.locator,
					   .without_maps = options->omit.maps };
	session->stamps.locator = &session->loss_counts.locator;
	file_stamps_begin_drain(&session->stamps);
	if (session->target.workload)
		return NULL;
	/* From now on, so that nothing falls between /proc and the kernel's own records. */
	return opened_event_enable(&session->counters.events.items[tracker_index(session)], true);
}

void session_release(struct session *session)
{
	workload_release(&session->workload);
	coverage_release(&session->coverage);
	time_used_release(&session->time_used);
	escapes_release(&session->escapes);
	rings_release(&session->rings);
	counters_release(&session->counters);
	sample_hook_release(&session->hook);
	target_release(&session->target);
	recording_release(&session->recording);
	loss_counts_release(&session->loss_counts);
	map_gaps_release(&session->gaps);
	file_stamps_release(&session->stamps);
	hotplug_release(&session->hotplug);
	bytes_release(&session->relabelled);
	bytes_release(&session->early_records);
}

struct delivery {
	struct session *session;
	struct record_queue *queue; /* until there is one, session->early_records has them */
};

static struct perch_error *append(struct bytes *bytes, struct span records)
{
	bytes_put(bytes, records.data, records.size);
	return bytes_check(bytes);
}

/* See capture/replug.h. */
static struct perch_error *relabel(struct session *session, struct span *records)
{
	const struct locator *locator = &session->loss_counts.locator;
	struct bytes *out = &session->relabelled;

	out->size = 0;
	for (struct live_record live; live_record_next(records, &live);) {
		const struct map_entry *listed =
			map_find(&session->counters.listed_of_id,
				 locator_field(locator, locator->id, live.header.type, live.bytes));
		uint8_t *copy = memcpy(NEED(bytes_extend(out, live.bytes.size)), live.bytes.data,
				       live.bytes.size);

		if (listed)
			memcpy(live.header.type == PERF_RECORD_SAMPLE
				       ? copy + locator->id.in_sample
				       : copy + live.bytes.size + locator->id.in_trailer,
			       &listed->number, sizeof(listed->number));
	}
	*records = bytes_span(out);
	return NULL;
}

static struct perch_error *deliver(void *context, enum ring_kind kind, struct span records)
{
	const struct delivery *delivery = context;
	struct session *session = delivery->session;

	if (unlikely(session->counters.listed_of_id.entries.count))
		TRY(relabel(session, &records));
	TRY(loss_counts_see(&session->loss_counts, kind, &records));
	if (kind == RING_TRACKING && !session->target.is_cpu_wide)
		TRY(escapes_see(&session->escapes, &session->loss_counts.locator, records));
	TRY(coverage_see(&session->coverage, &session->loss_counts.locator, records));
	TRY(map_gaps_take(&session->gaps, kind, &records));
	if (kind == RING_TRACKING || !(tracker_attr(session)->sample_type & PERF_SAMPLE_TIME))
		TRY(file_stamps_take(&session->stamps, &records));
	return delivery->queue ? record_queue_add(delivery->queue, records)
			       : append(&session->early_records, records);
}

static void end_tracking(void *context, bool was_full)
{
	map_gaps_end_ring(&((struct delivery *)context)->session->gaps, was_full);
}

static struct perch_error *drain(struct session *session, enum ring_kind kind,
				 struct record_queue *queue)
{
	struct delivery delivery = { session, queue };

	if (kind == RING_TRACKING)
		file_stamps_begin_drain(&session->stamps);
	return rings_drain(&session->rings, kind,
			   &(struct ring_reader){ .take = deliver,
						  .context = &delivery,
						  .end_tracking = end_tracking });
}

static struct perch_error *drain_tracking(void *context)
{
	const struct delivery *delivery = context;

	return drain(delivery->session, RING_TRACKING, delivery->queue);
}

static struct perch_error *list_processes(const struct session *session, id_list *pids)
{
	if (session->target.is_cpu_wide)
		return proc_list_processes(pids);
	vec_for_each(thread, &session->target.threads)
		TRY(id_list_add(pids, thread->pid));
	return loss_counts_list_children(&session->loss_counts, pids);
}

/* The rings that were full may have lost more until they were emptied, so they are read again. */
static struct perch_error *close_gap(struct delivery *delivery, struct bytes *records)
{
	struct session *session = delivery->session;
	AUTO(vec_release) id_list pids = {};

	if (!session->gaps.start)
		return NULL;
	TRY(drain_tracking(delivery));
	if (!session->target.is_cpu_wide)
		TRY(list_processes(session, &pids));
	return map_gaps_close(&session->gaps, &pids, records);
}

static struct perch_error *mend_gaps(struct session *session, struct record_queue *queue)
{
	struct delivery delivery = { session, queue };
	AUTO(bytes_release) struct bytes records = {};

	TRY(close_gap(&delivery, &records));
	TRY(map_gaps_recover(&session->gaps, &(struct gap_drainer){ drain_tracking, &delivery },
			     &records));
	TRY(close_gap(&delivery, &records));
	return records.size ? record_queue_add(queue, bytes_span(&records)) : NULL;
}

static struct perch_error *drain_forward(struct session *session, struct record_queue *queue)
{
	TRY(drain(session, RING_TRACKING, queue));
	escapes_end_drain(&session->escapes);
	TRY(drain(session, RING_SAMPLES, queue));
	return mend_gaps(session, queue);
}

struct perch_error *session_drain(struct session *session, struct record_queue *queue)
{
	hook_plan_tend(session);
	TRY(hotplug_check(&session->hotplug, false, session->options.notes));
	TRY(coverage_read(session, false));
	TRY(drain_forward(session, queue));
	return coverage_fill(session, queue);
}

struct perch_error *session_settle(struct session *session, struct record_queue *queue,
				   bool is_last)
{
	AUTO(bytes_release) struct bytes counts = {};

	TRY(rings_poll(&session->rings));
	enum sampling_state end =
		rings_have_ended(&session->rings) ? SAMPLING_ALL_ENDED : SAMPLING_STOPPED;

	TRY(coverage_read(session, true));
	TRY(drain_forward(session, queue));
	TRY(drain_forward(session, queue)); /* for the exits of the first */
	TRY(drain(session, RING_OVERWRITTEN, queue));
	TRY(hotplug_check(&session->hotplug, true, session->options.notes));
	TRY(loss_counts_read(&session->loss_counts, &session->counters, session->list,
			     &session->target, is_last ? end : SAMPLING_MIDWAY, &counts));
	TRY(coverage_fill(session, queue));
	return record_queue_add(queue, bytes_span(&counts));
}

static struct perch_error *describe_processes(struct session *session,
					      struct synthesizer *synthesizer)
{
	const struct target *target = &session->target;
	const id_list *tids = target->tids.count && !target->pids.count ? &target->tids : NULL;
	AUTO(vec_release) id_list pids = {};

	if (target->workload && !session->workload.has_started)
		return synthesize_add(synthesizer,
				      (struct record){ .type = PERF_RECORD_COMM,
						       .comm = { .pid = target->workload,
								 .tid = target->workload,
								 .name = "perch-exec" } });
	TRY(list_processes(session, &pids));
	for (size_t i = 0; i < pids.count; i++) {
		TRY(synthesize_process(synthesizer, pids.items[i], tids));
		/* A large machine takes long enough for the rings to fill meanwhile. */
		if (!session->has_described && (i + 1) % PROCESSES_BETWEEN_DRAINS == 0)
			TRY(drain(session, RING_TRACKING, NULL));
	}
	TRY(append(&synthesizer->records, bytes_span(&session->early_records)));
	bytes_release(&session->early_records);
	return NULL;
}

static bool samples_kernel(const struct session *session)
{
	vec_for_each(event, &session->list->events)
		if (!event->attr.exclude_kernel)
			return true;
	return false;
}

struct perch_error *session_describe(struct session *session, struct bytes *records)
{
	const struct session_options *options = &session->options;
	const struct notes *notes = session->has_described ? NULL : options->notes;
	AUTO(synthesizer_release)
	struct synthesizer synthesizer = {
		.attr = &session->recording.events.items[0]->attr,
		.without_maps = options->omit.maps,
	};
	bool is_hidden;

	TRY(synthesize_kernel(&synthesizer, &is_hidden));
	if (is_hidden && samples_kernel(session))
		note(notes, NOTE_WARNING,
		     "kernel functions will have no names, as their addresses are hidden; to get "
		     "them, %s",
		     privilege_kallsyms_remedy());
	if (synthesizer.attr->cgroup && !options->omit.cgroups)
		TRY(synthesize_cgroups(&synthesizer));
	if (!options->omit.tasks)
		TRY(describe_processes(session, &synthesizer));
	if (synthesizer.unreadable_processes)
		note(notes, NOTE_WARNING,
		     "the functions of %zu processes will have no names, as their maps cannot be "
		     "read; to get them, %s",
		     synthesizer.unreadable_processes, PRIVILEGE_REMEDY("SYS_PTRACE"));
	session->has_described = true;
	return append(records, bytes_span(&synthesizer.records));
}

struct perch_error *session_enable(struct session *session, bool on)
{
	if (on && session->coverage.boost.period_ns)
		return NULL;
	TRY(coverage_switch(session, on));
	return counters_enable(&session->counters, on);
}

struct perch_error *session_start(struct session *session)
{
	if (!session->target.workload && !session->options.sampling.starts_later)
		TRY(session_enable(session, true));
	if (session->target.workload)
		file_stamps_begin_drain(&session->stamps);
	return session->workload.pid ? workload_start(&session->workload) : NULL;
}

bool session_has_rounds(const struct session *session)
{
	return !rings_have_kind(&session->rings, RING_OVERWRITTEN);
}

bool session_has_ended(struct session *session)
{
	const struct workload *workload = &session->workload;

	if (workload_reap(&session->workload, false))
		return true;
	if (!rings_have_ended(&session->rings) || session->has_lost_command)
		return false;
	if (!session->target.workload)
		return true;
	session->has_lost_command = true;
	session->has_warned_of_command = !proc_is_exiting(workload->pid);
	if (session->has_warned_of_command)
		note(session->options.notes, NOTE_WARNING,
		     "'%s' runs on, but the kernel has stopped sampling it, as it does with a "
		     "setuid program; attach to it with -p as root, or use -a",
		     workload->program);
	return false;
}

/* Only a fallback leaves the tracker following new threads that an event does not. */
static const struct event *event_left_behind(const struct session *session)
{
	const struct event *events = session->list->events.items;

	vec_for_each(event, &session->list->events)
		if (tracker_attr(session)->inherit && !event->attr.inherit && event->sample_read &&
		    events[event->leader].overrides.inherit >= 0)
			return event;
	return NULL;
}

void session_report_gaps(const struct session *session, uint64_t samples)
{
	const struct notes *notes = session->options.notes;
	const struct event *left_behind = event_left_behind(session);
	struct lost_records losses = loss_counts_total(&session->loss_counts);
	const struct rings *rings = &session->rings;
	struct ring_remedy for_tasks = rings->remedy;
	const char *at_least = losses.is_exact ? "" : "at least ";

	if (losses.samples)
		note(notes, NOTE_WARNING,
		     "lost %s%" PRIu64 " samples (%.2f%%), as %s; %s%ssample less often", at_least,
		     losses.samples, 100.0 * losses.samples / (losses.samples + samples),
		     rings->has_been_full ? "the buffers were full"
					  : "the kernel or the CPU fell behind",
		     rings->has_been_full ? rings->remedy.text : "",
		     rings->has_been_full ? ", or " : "");
	if (!rings->is_limited) /* their rings grow only with a large -m */
		snprintf(for_tasks.text, sizeof(for_tasks.text), "give -m %" PRIu64 "M",
			 rings_size_for_more_tracking(rings) >> 20);
	if (losses.task_records)
		note(notes, NOTE_WARNING,
		     "lost %s%" PRIu64 " records of threads and maps, so the samples of that time "
		     "have no names; %s",
		     at_least, losses.task_records, for_tasks.text);
	if (losses.throttlings)
		note(notes, NOTE_WARNING,
		     "the kernel throttled sampling %" PRIu64
		     " time%s, and took no samples meanwhile; sample less often, or raise "
		     "kernel.perf_event_max_sample_rate",
		     losses.throttlings, losses.throttlings == 1 ? "" : "s");
	if (session->escapes.count > session->has_warned_of_command && !losses.task_records)
		note(notes, NOTE_WARNING,
		     "the kernel stopped sampling %" PRIu64
		     " process%s that ran a setuid or unreadable program; use -a as root",
		     session->escapes.count, session->escapes.count == 1 ? "" : "es");
	if (session->loss_counts.evicted)
		note(notes, NOTE_WARNING,
		     "%s is pinned and found no free counter, so it took no samples from then on; "
		     "leave out :D, or pin fewer events",
		     session->loss_counts.evicted);
	if (session->loss_counts.lacks_thread_counts)
		note(notes, NOTE_WARNING,
		     "-s has no counts for %s; 'perch report --sort pid --show-total-period' "
		     "estimates them from the samples",
		     rings_have_ended(&session->rings)
			     ? "any thread, as this kernel does not report them when threads end"
			     : "the first threads, nor for those that still run");
	if (left_behind && session->loss_counts.new_threads)
		note(notes, NOTE_WARNING,
		     "%" PRIu64
		     " threads or processes started during the recording, and %s did not "
		     "measure them",
		     session->loss_counts.new_threads, left_behind->name);
}
