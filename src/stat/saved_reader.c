/* Reads the readings of a file that `stat record` wrote, perch's or perf's. */
#include <inttypes.h>
#include <math.h>

#include "stat/saved.h"
#include "stat/saved_details.h"

static const uint32_t perf_tool_type =
	0xfffffffe; /* of duration_time and the like, in newer files */

static struct perch_error *add_event(struct saved_reader *saved,
				     const struct recorded_event *recorded)
{
	bool has_scale = recorded->scale > 0 && isfinite(recorded->scale);
	struct event event = {
		.text = recorded->name,
		.name = recorded->name,
		.attr = recorded->attr,
		.leader = recorded->leader,
		.first_match = recorded->index,
		.scale = has_scale ? recorded->scale : 1,
		.unit = recorded->unit ?: "",
	};

	if (event.attr.type != perf_tool_type)
		event.tool = tool_from_name(event.name);
	else if (event.attr.config < TOOL_COUNT)
		event.tool = event.attr.config;
	if (event.tool) {
		event.text = event.name = tool_names[event.tool].name;
		event.unit = "ns";
	}
	TRY(vec_push(&saved->list.events, event));
	return vec_push(&saved->readings.states, event.tool ? EVENT_REFUSED : EVENT_UNSUPPORTED);
}

/* At the end of the first round, when a stream too has said all that it will. */
static struct perch_error *describe_events(struct saved_reader *saved)
{
	const struct recording *recording = reader_recording(saved->reader);
	struct readings *readings = &saved->readings;

	if (recording->events.count > MOST_LISTED_EVENTS)
		return error_new(NULL, "it has more events than the limit of %d",
				 MOST_LISTED_EVENTS);
	readings->list = &saved->list;
	vec_for_each(recorded, &recording->events)
		TRY(add_event(saved, *recorded));
	vec_for_each(meter, &readings->meters)
		readings->states.items[meter->event] = EVENT_COUNTING;
	for (uint32_t i = 0; i < saved->list.events.count && readings->meters.count; i++) {
		struct meter clock = readings->meters.items[0];

		if (saved->list.events.items[i].tool != TOOL_DURATION_TIME ||
		    readings->states.items[i] == EVENT_COUNTING)
			continue;
		clock.event = i;
		TRY(vec_push(&readings->meters, clock));
		readings->states.items[i] = EVENT_COUNTING;
	}
	return saved_details_load(&recording->features, &saved->list, readings, &saved->options);
}

static struct perch_error *take_threads(struct saved_reader *saved, struct cursor *c)
{
	struct thread_map_entry thread;

	if (saved->readings.threads.count)
		return NULL;
	for (uint64_t left = cursor_u64(c); left && !c->overrun; left--) {
		thread_map_entry_parse(c, &thread);
		TRY(vec_push(&saved->readings.threads, thread));
	}
	return NULL;
}

static void take_settings(struct saved_reader *saved, struct cursor *c)
{
	uint64_t mode = saved_scope_number(SCOPE_GLOBAL);
	bool has_cache_level = false;

	for (uint64_t left = cursor_u64(c); left && !c->overrun; left--) {
		uint64_t setting = cursor_u64(c), value = cursor_u64(c);

		if (setting == STAT_SETTING_MODE)
			mode = value;
		if (setting == STAT_SETTING_SCALE)
			saved->options.no_scale = !value;
		if (setting == STAT_SETTING_CACHE_LEVEL) /* perf gives 5 for the last */
			saved->options.mode.cache_level = value < 5 ? (int)value : 0;
		has_cache_level |= setting == STAT_SETTING_CACHE_LEVEL;
	}
	saved->options.mode.scope = saved_scope(mode, has_cache_level);
}

static struct perch_error *take_count(struct saved_reader *saved, struct cursor *c)
{
	struct readings *readings = &saved->readings;
	struct record_stat stat;

	record_stat_parse(c, &stat);
	if (c->overrun || !stat.id) /* newer perfs give no id to the times that need no counter */
		return NULL;
	const struct recorded_event *event =
		recording_event_of_id(reader_recording(saved->reader), stat.id);

	if (!event || stat.thread >= readings->threads.count || stat.cpu < -1 ||
	    stat.cpu >= TOPOLOGY_MAX_CPUS)
		return error_new(NULL, "a count is of an unknown event, thread or CPU");
	struct map_entry *entry = NEED(map_entry(
		&saved->meter_of_counter,
		(uint64_t)event->index << 36 | (uint64_t)(stat.cpu + 1) << 16 | stat.thread));
	int thread = readings->threads.items[stat.thread].tid < 0 ? -1 : (int)stat.thread;

	if (!entry->number && saved->round_count)
		return error_new(NULL, "a counter of '%s' is not in the first round", event->name);
	if (!entry->number && readings->meters.count == SUMS_MAX_COUNTS)
		return error_new(NULL, "it has more counters than the limit of %d",
				 SUMS_MAX_COUNTS);
	if (!entry->number) {
		TRY(vec_push(&readings->meters, (struct meter){ .event = event->index,
								.cpu = stat.cpu,
								.thread = thread }));
		TRY(vec_resize(&saved->latest, readings->meters.count));
		entry->number = readings->meters.count;
	}
	saved->latest.items[entry->number - 1] =
		(struct saved_count){ .total = { .value = stat.value,
						 .enabled_ns = stat.enabled_ns,
						 .running_ns = stat.running_ns },
				      .is_in_round = true };
	saved->is_in_round = true;
	return NULL;
}

static void take_update(struct saved_reader *saved, struct cursor *c)
{
	uint64_t kind = cursor_u64(c);

	cursor_u64(c); /* the event */
	if (kind == EVENT_UPDATE_WARNING)
		note(saved->notes, NOTE_WARNING, "while it was recorded: %s", cursor_string(c));
	if (kind == EVENT_UPDATE_MEASURED) {
		c->swap = HOST_IS_BIG_ENDIAN;
		saved->measured_ns = cursor_u64(c);
		saved->has_measured_time = true;
	}
}

/* The readings change only now, so that a round that is cut short is in no total. */
static struct perch_error *end_round(struct saved_reader *saved, struct record_stat_round round)
{
	struct readings *readings = &saved->readings;
	const struct saved_count clock = { .total = { .value = round.elapsed_ns,
						      .enabled_ns = round.elapsed_ns,
						      .running_ns = round.elapsed_ns },
					   true };

	if (!saved->round_count++)
		TRY(describe_events(saved));
	saved->is_final = round.is_final;
	saved->is_in_round = false;
	readings->elapsed_ns = round.elapsed_ns;
	readings->measured_ns = saved->has_measured_time ? saved->measured_ns : round.elapsed_ns;
	for (size_t i = 0; i < readings->meters.count; i++) {
		struct saved_count count = i < saved->latest.count ? saved->latest.items[i] : clock;

		readings->meters.items[i].total = count.total;
		readings->meters.items[i].is_unknown = !count.is_in_round;
		if (!count.is_in_round && !saved->has_gap)
			note(saved->notes, NOTE_WARNING,
			     "round %zu of the file lacks a count of %s", saved->round_count,
			     saved->list.events.items[readings->meters.items[i].event].name);
		saved->has_gap |= !count.is_in_round;
	}
	vec_for_each(count, &saved->latest)
		count->is_in_round = false;
	return NULL;
}

static struct perch_error *take_record(struct saved_reader *saved, const struct record *record,
				       struct record_stat_round *round)
{
	struct cursor c = cursor_over(record->rest.data, record->rest.size, false);

	if (record->type == PERF_RECORD_THREAD_MAP)
		TRY(take_threads(saved, &c));
	else if (record->type == PERF_RECORD_STAT_CONFIG && !saved->round_count)
		take_settings(saved, &c);
	else if (record->type == PERF_RECORD_STAT)
		TRY(take_count(saved, &c));
	else if (record->type == PERF_RECORD_STAT_ROUND)
		record_stat_round_parse(&c, round);
	else if (record->type == PERF_RECORD_EVENT_UPDATE)
		take_update(saved, &c);
	else if (record->type == PERF_RECORD_SAMPLE)
		return error_new("'perch report' shows those", "it holds samples, not counts");
	return c.overrun
		       ? error_new(NULL, "a %s record is cut short", record_type_name(record->type))
		       : NULL;
}

struct perch_error *saved_reader_next(struct saved_reader *saved, bool *has_round)
{
	const char *path = reader_path(saved->reader);
	const struct record *record;
	struct record_stat_round round = {};
	struct perch_error *error;

	do {
		struct batch batch; /* one record, as a sample is an error */

		TRY(reader_next(saved->reader, &batch));
		record = batch.count ? batch.records : NULL;
		if (record && (error = take_record(saved, record, &round)))
			return error_wrap(error, "cannot report '%s', at byte %" PRIu64, path,
					  record->offset);
	} while (record && record->type != PERF_RECORD_STAT_ROUND);
	*has_round = record;
	if (record && (error = end_round(saved, round)))
		return error_wrap(error, "cannot report '%s'", path);
	if (saved->is_in_round && saved->round_count)
		note(saved->notes, NOTE_WARNING, "'%s' ends within an interval, which is left out",
		     path);
	return saved->round_count ? NULL
				  : error_new("'perch stat record' makes such a file",
					      "'%s' holds no whole set of counts", path);
}

void saved_reader_release(struct saved_reader *saved)
{
	event_list_release(&saved->list);
	readings_release(&saved->readings);
	map_release(&saved->meter_of_counter);
	vec_release(&saved->latest);
}
