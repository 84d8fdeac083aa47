/* Lays out the headers, attrs and features of files and streams. */
#include "data/framing.h"

#include "abi/tool_record.h"
#include "data/event_features.h"

#define MAGIC 0x32454c4946524550ULL		 /* "PERFILE2", when little-endian */
#define OWN_SECTION_UPDATE 0x5045524348000000ULL /* "PERCH", plus the feature's number */
#define END_MARK_UPDATE (OWN_SECTION_UPDATE + FEATURE_LIMIT)
#define RUNTIME_UPDATE 0x5045524348000300ULL

enum {
	WORD = sizeof(uint64_t),
	MISC_PROMISES_END = 1 << 8, /* on an ATTR record, whose flags other tools ignore */
	UPDATE_FIXED_SIZE = RECORD_HEADER_SIZE + 2 * WORD,
	LARGEST_UPDATE_VALUE = (RECORD_MAX_SIZE - UPDATE_FIXED_SIZE) / WORD * WORD,
};

static void put_extent(struct bytes *out, struct extent extent)
{
	bytes_put_u64(out, extent.offset);
	bytes_put_u64(out, extent.size);
}

static void put_attr(struct bytes *out, struct attr attr, uint32_t size)
{
	attr.size = size;
	attr_emit(out, &attr);
}

static void put_ids(struct bytes *out, const struct recorded_event *event)
{
	vec_for_each(id, &event->ids)
		bytes_put_u64(out, *id);
}

void framing_file_header(struct bytes *out, const struct file_plan *plan)
{
	bytes_put_u64(out, MAGIC);
	bytes_put_u64(out, FILE_HEADER_SIZE);
	bytes_put_u64(out, plan->attr_entry_size);
	put_extent(out, plan->attrs);
	put_extent(out, plan->data);
	put_extent(out, (struct extent){}); /* event types, long unused */
	for (int first = 0; first < FEATURE_LIMIT; first += 64) {
		uint64_t present = 0;

		for (int bit = 0; bit < 64; bit++)
			present |= (uint64_t)(plan->features[first + bit].offset != 0) << bit;
		bytes_put_u64(out, present);
	}
}

static void put_events(struct bytes *out, const struct recording *recording, struct file_plan *plan)
{
	uint32_t attr_size = event_features_attr_size(recording);
	struct extent ids = { .offset = out->size };

	vec_for_each(event, &recording->events)
		put_ids(out, *event);
	plan->attr_entry_size = attr_size + EXTENT_SIZE;
	plan->attrs = (struct extent){ out->size, recording->events.count * plan->attr_entry_size };
	vec_for_each(event, &recording->events) {
		ids = (struct extent){ ids.offset + ids.size, (*event)->ids.count * WORD };
		put_attr(out, (*event)->attr, attr_size);
		put_extent(out, ids);
	}
}

void framing_file_start(struct bytes *out, const struct recording *recording,
			bool with_early_features, struct file_plan *plan)
{
	uint64_t offsets[FEATURE_LIMIT] = {};

	bytes_put_zeros(out, FILE_HEADER_SIZE);
	put_events(out, recording, plan);
	if (with_early_features)
		features_emit_early(out, &recording->features, offsets);
	for (int i = 0; i < FEATURE_LIMIT; i++)
		plan->features[i] =
			(struct extent){ offsets[i], recording->features.sections[i].bytes.size };
	plan->data = (struct extent){ out->size, 0 };

	out->size = 0;
	framing_file_header(out, plan);
	out->size = plan->data.offset;
}

void framing_feature_table(struct bytes *out, const struct file_plan *plan)
{
	for (int i = 0; i < FEATURE_LIMIT; i++)
		if (plan->features[i].offset)
			put_extent(out, plan->features[i]);
}

void framing_file_end(struct bytes *out, const struct features *features, struct file_plan *plan)
{
	uint64_t offset = plan->data.offset + plan->data.size;

	for (int i = 0; i < FEATURE_LIMIT; i++)
		offset += features_has(features, i) ? EXTENT_SIZE : 0;
	for (int i = 0; i < FEATURE_LIMIT; i++) {
		size_t size = features->sections[i].bytes.size;

		plan->features[i] = (struct extent){ features_has(features, i) ? offset : 0, size };
		offset += size;
	}
	framing_feature_table(out, plan);
	for (int i = 0; i < FEATURE_LIMIT; i++)
		bytes_put(out, features->sections[i].bytes.data, features->sections[i].bytes.size);
}

static struct perch_error *put_attr_record(struct bytes *out, const struct recorded_event *event,
					   uint32_t attr_size)
{
	size_t size = RECORD_HEADER_SIZE + attr_size + event->ids.count * WORD;

	if (size > RECORD_MAX_SIZE)
		return error_new(
			"write to a file instead",
			"event '%s' has %zu counters, which is more than a stream can list",
			event->name, event->ids.count);
	record_header_emit(out, PERF_RECORD_HEADER_ATTR, MISC_PROMISES_END, size);
	put_attr(out, event->attr, attr_size);
	put_ids(out, event);
	return NULL;
}

static void put_feature_record(struct bytes *out, int feature, const struct bytes *section,
			       const struct notes *notes)
{
	/* perf would take padding for more topology, so the next feature makes up for that one. */
	size_t padding = feature == FEATURE_CPU_TOPOLOGY ? 0 : -(out->size + section->size) % WORD;
	size_t size = RECORD_HEADER_SIZE + WORD + section->size + padding;

	if (size > RECORD_MAX_SIZE) {
		note(notes, NOTE_WARNING,
		     "the %s section is left out: only a file has room for its %zu bytes",
		     feature_name(feature) ?: "private", section->size);
		return;
	}
	record_header_emit(out, PERF_RECORD_HEADER_FEATURE, 0, size);
	bytes_put_u64(out, feature);
	bytes_put(out, section->data, section->size);
	bytes_put_zeros(out, padding);
}

/* An EVENT_UPDATE. An @id of 0 stands for the first event. */
static void put_update(struct bytes *out, uint64_t kind, uint64_t id, const void *value,
		       size_t size)
{
	record_header_emit(out, PERF_RECORD_EVENT_UPDATE, 0,
			   UPDATE_FIXED_SIZE + ROUND_UP(size, WORD));
	bytes_put_u64(out, kind);
	bytes_put_u64(out, id);
	bytes_put(out, value, size);
	bytes_put_zeros(out, -size % WORD);
}

static void put_own_section(struct bytes *out, int feature, struct span section)
{
	for (size_t at = 0; at < section.size; at += LARGEST_UPDATE_VALUE)
		put_update(out, OWN_SECTION_UPDATE + feature, 0, section.data + at,
			   MIN(section.size - at, LARGEST_UPDATE_VALUE));
}

bool framing_own_section_parse(const struct record *record, enum feature *feature,
			       struct span *piece)
{
	struct cursor c = cursor_over(record->rest.data, record->rest.size, false);
	uint64_t number = cursor_u64(&c) - OWN_SECTION_UPDATE;

	cursor_u64(&c);
	*feature = number;
	*piece = (struct span){ c.pos, cursor_left(&c) };
	return record->type == PERF_RECORD_EVENT_UPDATE && !c.overrun && number >= FEATURE_PERCH &&
	       number < FEATURE_LIMIT;
}

void framing_runtime_record(struct bytes *out, struct span definitions)
{
	put_update(out, RUNTIME_UPDATE, 0, definitions.data, definitions.size);
}

bool framing_runtime_parse(const struct record *record, struct span *definitions)
{
	struct cursor c = cursor_at(record->rest, 0, false);

	if (record->type != PERF_RECORD_EVENT_UPDATE || cursor_u64(&c) != RUNTIME_UPDATE)
		return false;
	cursor_u64(&c);
	*definitions = cursor_rest(&c);
	return true;
}

/* Some of perf's commands take a stream's names from these records alone. */
static void put_name_records(struct bytes *out, const struct recording *recording)
{
	vec_for_each(each, &recording->events) {
		const struct recorded_event *event = *each;
		size_t size = strlen(event->name) + 1;

		if (event->ids.count && size <= LARGEST_UPDATE_VALUE)
			put_update(out, EVENT_UPDATE_NAME, event->ids.items[0], event->name, size);
	}
}

static void put_tracing_record(struct bytes *out, const struct bytes *section)
{
	record_header_emit(out, PERF_RECORD_HEADER_TRACING_DATA, 0, RECORD_HEADER_SIZE + WORD);
	bytes_put_u32(out, ROUND_UP(section->size, WORD));
	bytes_put_u32(out, 0);
	bytes_put(out, section->data, section->size);
	bytes_put_zeros(out, -section->size % WORD);
}

struct perch_error *framing_stream_start(struct bytes *out, const struct recording *recording,
					 const struct notes *notes)
{
	const struct features *features = &recording->features;
	struct cursor build_ids = features_cursor(features, FEATURE_BUILD_ID);
	uint32_t attr_size = event_features_attr_size(recording);

	bytes_put_u64(out, MAGIC);
	bytes_put_u64(out, STREAM_HEADER_SIZE);
	vec_for_each(event, &recording->events)
		TRY(put_attr_record(out, *event, attr_size));
	for (int i = FEATURE_BUILD_ID + 1; i < FEATURE_PERCH; i++)
		if (features_span(features, i).size ||
		    (features_has(features, i) && feature_is_mark(i)))
			put_feature_record(out, i, &features->sections[i].bytes, notes);
	for (int i = FEATURE_PERCH; i < FEATURE_LIMIT; i++)
		put_own_section(out, i, features_span(features, i));
	if (features_has(features, FEATURE_EVENT_DESC) && !recording->is_stream)
		put_name_records(out, recording); /* what was a stream brings its own */
	if (features_has(features, FEATURE_TRACING_DATA))
		put_tracing_record(out, &features->sections[FEATURE_TRACING_DATA].bytes);
	for (struct recorded_build_id entry; build_id_entry_parse(&build_ids, &entry);)
		build_id_entry_emit(out, &entry);
	return NULL;
}

void framing_stream_end(struct bytes *out)
{
	put_update(out, END_MARK_UPDATE, 0, NULL, 0);
}

bool framing_promises_end(const struct record *record)
{
	return record->type == PERF_RECORD_HEADER_ATTR && record->misc == MISC_PROMISES_END;
}

bool framing_is_end(const struct record *record)
{
	struct cursor c = cursor_over(record->rest.data, record->rest.size, false);

	return record->type == PERF_RECORD_EVENT_UPDATE && cursor_u64(&c) == END_MARK_UPDATE;
}
