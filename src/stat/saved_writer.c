/* Writes readings as perf 6.1 does, which every later perf reads too. */
#include <endian.h>

#include "abi/stat_records.h"
#include "abi/tool_record.h"
#include "stat/saved.h"
#include "stat/saved_details.h"

enum {
	CPU_MAP_LIST = 0
};

static void keep_warning(void *context, enum note_level level, const char *text)
{
	struct saved_writer *saved = context;

	if (level == NOTE_WARNING)
		bytes_put(&saved->warnings, text, strlen(text) + 1);
	note(saved->shown_to, level, "%s", text);
}

struct perch_error *saved_writer_open(struct saved_writer *saved, const char *path,
				      char *const *whole_argv, const struct notes *notes)
{
	/* A command that cannot be run must not push an older recording out. */
	const struct writer_options options = { .path = path,
						.placement = WRITER_AS_IT_GROWS,
						.waits_for_name = true,
						.notes = notes };

	saved->notes = (struct notes){ .verbosity = notes->verbosity,
				       .show = keep_warning,
				       .context = saved };
	saved->shown_to = notes;
	TRY(writer_open(&options, &saved->writer));
	TRY(features_describe_host(&saved->recording.features, whole_argv));
	return features_set(&saved->recording.features, FEATURE_STAT, (struct span){}, false);
}

/* Starts a record, whose body the caller then adds. */
static struct bytes *open_record(struct saved_writer *saved, uint32_t type)
{
	saved->records.size = 0;
	record_header_emit(&saved->records, type, 0, 0);
	return &saved->records;
}

static struct perch_error *close_record(struct saved_writer *saved)
{
	struct bytes *record = &saved->records;

	bytes_put_zeros(record, -record->size % sizeof(uint64_t));
	if (record->size > RECORD_MAX_SIZE)
		return error_new("count fewer of them",
				 "there are more threads or CPUs than perf.data can list");
	bytes_set_u16(record, RECORD_HEADER_SIZE - sizeof(uint16_t), record->size);
	TRY(bytes_check(record));
	return writer_add(saved->writer, bytes_span(record));
}

/* One id serves all of an event's counters, as each STAT names its CPU and thread. */
static uint64_t id_of(size_t event)
{
	return event + 1;
}

static struct perch_error *add_event(struct recording *recording, const struct event *event)
{
	struct attr attr = event->attr;
	struct recorded_event *added;

	if (event->tool) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	}
	TRY(recording_add_event(recording, &attr, event->name, &added));
	added->leader = event->leader;
	added->group_name = event->group_name;
	return recording_add_id(recording, added, id_of(added->index));
}

static struct perch_error *write_update(struct saved_writer *saved, size_t event, uint64_t kind,
					const void *value, size_t size)
{
	struct bytes *out = open_record(saved, PERF_RECORD_EVENT_UPDATE);

	bytes_put_u64(out, kind);
	bytes_put_u64(out, id_of(event));
	bytes_put(out, value, size);
	return close_record(saved);
}

/* The CPUs of the meters from @first up to @end. */
static struct perch_error *make_cpu_map(struct bytes *out, const struct readings *readings,
					size_t first, size_t end)
{
	AUTO(vec_release) id_list cpus = {};

	for (size_t i = first; i < end; i++)
		TRY(id_list_add(&cpus, readings->meters.items[i].cpu));
	if (!cpus.count)
		TRY(id_list_add(&cpus, -1));
	bytes_put_u16(out, CPU_MAP_LIST);
	bytes_put_u16(out, cpus.count);
	vec_for_each(cpu, &cpus)
		bytes_put_u16(out, *cpu);
	return bytes_check(out);
}

static struct perch_error *write_event(struct saved_writer *saved, const struct readings *readings,
				       size_t i, size_t first_meter, size_t end_meter)
{
	const struct event *event = &readings->list->events.items[i];
	AUTO(bytes_release) struct bytes cpus = {};

	if (writer_is_stream(saved->writer))
		TRY(write_update(saved, i, EVENT_UPDATE_NAME, event->name,
				 strlen(event->name) + 1));
	if (*event->unit)
		TRY(write_update(saved, i, EVENT_UPDATE_UNIT, event->unit,
				 strlen(event->unit) + 1));
	if (event->scale != 1)
		TRY(write_update(saved, i, EVENT_UPDATE_SCALE, &event->scale,
				 sizeof(event->scale)));
	if (!event->cpus.count && !readings->list->events.items[event->leader].cpus.count)
		return NULL;
	TRY(make_cpu_map(&cpus, readings, first_meter, end_meter));
	return write_update(saved, i, EVENT_UPDATE_CPUS, cpus.data, cpus.size);
}

static struct perch_error *write_threads(struct saved_writer *saved,
					 const struct readings *readings)
{
	struct bytes *out = open_record(saved, PERF_RECORD_THREAD_MAP);

	bytes_put_u64(out, MAX(readings->threads.count, 1));
	if (!readings->threads.count)
		thread_map_entry_emit(out, &(struct thread_map_entry){ .tid = -1 });
	vec_for_each(thread, &readings->threads)
		thread_map_entry_emit(out, thread);
	return close_record(saved);
}

static struct perch_error *write_settings(struct saved_writer *saved,
					  const struct sums_options *options, uint64_t interval_ms)
{
	struct bytes *out = open_record(saved, PERF_RECORD_STAT_CONFIG);
	const uint64_t values[] = {
		[STAT_SETTING_MODE] = saved_scope_number(options->mode.scope),
		[STAT_SETTING_INTERVAL] = interval_ms,
		[STAT_SETTING_SCALE] = !options->no_scale,
	};

	bytes_put_u64(out, COUNT_OF(values));
	for (size_t setting = 0; setting < COUNT_OF(values); setting++) {
		bytes_put_u64(out, setting);
		bytes_put_u64(out, values[setting]);
	}
	return close_record(saved);
}

struct perch_error *saved_writer_begin(struct saved_writer *saved, struct readings *readings,
				       const struct sums *sums, uint64_t interval_ms)
{
	static const enum bucket_scope scopes[] = { SCOPE_CORE, SCOPE_CACHE, SCOPE_NODE };

	if (!readings->list->events.count)
		return error_new("leave out -n", "there is no event to record");
	/* What cannot be read stays unknown, which is an error for the report that needs it. */
	for (size_t i = 0; i < COUNT_OF(scopes) && !readings->threads.count; i++)
		TRY(error_pass_over(topology_read(&readings->topology, scopes[i])));
	TRY(saved_details_store(&saved->recording.features, readings, &sums->options));
	vec_for_each(event, &readings->list->events)
		TRY(add_event(&saved->recording, event));
	TRY(writer_begin(saved->writer, &saved->recording));
	for (size_t i = 0, first = 0, end = 0; i < readings->list->events.count; i++, first = end) {
		while (end < readings->meters.count && readings->meters.items[end].event == i)
			end++;
		TRY(write_event(saved, readings, i, first, end));
	}
	TRY(write_threads(saved, readings));
	TRY(make_cpu_map(open_record(saved, PERF_RECORD_CPU_MAP), readings, 0,
			 readings->threads.count ? 0 : readings->meters.count));
	TRY(close_record(saved));
	return write_settings(saved, &sums->options, interval_ms);
}

static struct perch_error *write_warnings(struct saved_writer *saved)
{
	TRY(bytes_check(&saved->warnings));
	for (size_t at = 0, size; at < saved->warnings.size; at += size) {
		const char *text = (const char *)saved->warnings.data + at;

		size = strlen(text) + 1;
		TRY(write_update(saved, 0, EVENT_UPDATE_WARNING, text, size));
	}
	saved->warnings.size = 0;
	return NULL;
}

struct perch_error *saved_writer_add(struct saved_writer *saved, const struct readings *readings,
				     const struct sums *sums, bool is_final)
{
	const struct record_stat_round round = { .is_final = is_final,
						 .elapsed_ns = readings->elapsed_ns };
	const uint64_t measured_ns = htole64(readings->measured_ns);

	TRY(write_warnings(saved));
	if (saved->can_pause)
		TRY(write_update(saved, 0, EVENT_UPDATE_MEASURED, &measured_ns,
				 sizeof(measured_ns)));
	for (size_t i = 0; i < readings->meters.count; i++) {
		const struct meter *meter = &readings->meters.items[i];
		struct count total = meter->total;

		if (!sums_uses_meter(sums, i))
			continue;
		if (meter->is_unknown) /* as if it had waited for a counter all along */
			total = (struct count){ .enabled_ns = readings->elapsed_ns };
		record_stat_emit(open_record(saved, PERF_RECORD_STAT),
				 &(struct record_stat){ .id = id_of(meter->event),
							.cpu = meter->cpu,
							.thread = MAX(meter->thread, 0),
							.value = total.value,
							.enabled_ns = total.enabled_ns,
							.running_ns = total.running_ns });
		TRY(close_record(saved));
	}
	record_stat_round_emit(open_record(saved, PERF_RECORD_STAT_ROUND), &round);
	TRY(close_record(saved));
	TRY(writer_flush(saved->writer));
	return writer_take_name(saved->writer);
}

struct perch_error *saved_writer_finish(struct saved_writer *saved)
{
	TRY(write_warnings(saved));
	return writer_finish(saved->writer);
}

void saved_writer_release(struct saved_writer *saved)
{
	writer_release(&saved->writer);
	recording_release(&saved->recording);
	bytes_release(&saved->records);
	bytes_release(&saved->warnings);
	*saved = (struct saved_writer){};
}
