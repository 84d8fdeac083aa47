/* data/header_records.c: events, names and features that come as records. */
#include "data/header_records.h"

#include "abi/attr_name.h"
#include "abi/tool_record.h"
#include "base/text.h"
#include "data/event_features.h"
#include "data/framing.h"
#include "tracefmt/tracing.h"

enum {
	SIMPLEPERF_TRACING_DATA = 32777, /* a 32-bit size, then the data */
	OLD_NAME_SIZE = 64,
};

/* Keys and values, each ended by a NUL. */
static const enum feature simpleperf_meta_info = 129;

static struct perch_error *name_tracepoints(struct recording *recording)
{
	AUTO(tracing_release) struct tracing tracing = {};
	struct span data = features_span(&recording->features, FEATURE_TRACING_DATA);

	vec_for_each(each, &recording->events) {
		struct recorded_event *event = *each;
		const char *old = map_pointer(&recording->name_of_config, event->attr.config);

		if (event->attr.type != PERF_TYPE_TRACEPOINT ||
		    !text_equals(event->name, UNKNOWN_TRACEPOINT))
			continue;
		if (old) {
			event->name = old;
			continue;
		}
		/* Damage is reported by whoever needs the formats for more than a name. */
		TRY(error_pass_over(tracing_load(&tracing, data)));
		const struct trace_format *format = tracing_find(&tracing, event->attr.config);

		if (format)
			TRY(recording_name_event(recording, event,
						 NEED(arena_printf(&tracing.arena, "%s:%s",
								   format->system, format->name))));
	}
	return NULL;
}

/* hiperf calls generic events "hw-cpu-cycles" and the like, which no other tool takes. */
static struct perch_error *respell(struct recording *recording, struct recorded_event *event)
{
	const char *generic = text_after(event->name, "hw-") ?: text_after(event->name, "sw-");
	struct attr named = {};

	if (generic && attr_from_name(generic, &named) && named.type == event->attr.type &&
	    named.config == event->attr.config)
		event->name = NEED(attr_name(&event->attr, &recording->arena));
	return NULL;
}

/* Gives the events of @type that have no name the one that simpleperf lists for that config. */
static struct perch_error *name_as_listed(struct recording *recording, const char *name,
					  uint64_t type, uint64_t config)
{
	/* As cs-etm is, whose config holds only options. */
	bool is_whole_pmu = type >= PERF_TYPE_MAX && !config && !strchr(name, '/');

	vec_for_each(each, &recording->events) {
		struct recorded_event *event = *each;

		if (event->attr.type != type || !text_after(event->name, "unknown "))
			continue;
		if (event->attr.config == config || is_whole_pmu)
			TRY(recording_name_event(recording, event,
						 NEED(arena_printf(&recording->arena, "%s%s", name,
								   strchrnul(event->name, ':')))));
	}
	return NULL;
}

/* simpleperf writes no EVENT_DESC, but a line of NAME,TYPE,CONFIG for each event. */
static struct perch_error *name_simpleperf_events(struct recording *recording)
{
	struct cursor c = features_cursor(&recording->features, simpleperf_meta_info);
	size_t left = RECORDING_MAX_EVENTS;
	uint64_t type, config;

	while (cursor_left(&c) && !c.overrun && !text_equals(cursor_string(&c), "event_type_info"))
		cursor_string(&c);
	if (!cursor_left(&c))
		return NULL;
	AUTO(memory_release) char *list = NEED(strdup(cursor_string(&c)));

	for (char *rest = list, *line; left-- && (line = text_next_line(&rest));) {
		const char *name = strsep(&line, ","), *type_text = strsep(&line, ",");

		if (*name && line && text_to_u64(type_text, &type) && text_to_u64(line, &config))
			TRY(name_as_listed(recording, name, type, config));
	}
	return NULL;
}

struct perch_error *header_name_events(struct recording *recording)
{
	TRY(event_features_load(recording));
	vec_for_each(event, &recording->events)
		TRY(respell(recording, *event));
	TRY(name_tracepoints(recording));
	return name_simpleperf_events(recording);
}

static struct perch_error *add_event(struct recording *recording, struct cursor *c)
{
	struct recorded_event *event;
	struct attr attr;

	attr_parse(c, &attr);
	if (c->overrun)
		return error_new(
			NULL,
			"an event's size is not between %d and %d bytes, or passes its record",
			PERF_ATTR_SIZE_VER0, ATTR_MAX_SIZE);
	TRY(recording_add_event(recording, &attr, NULL, &event));
	while (cursor_left(c) >= sizeof(uint64_t))
		TRY(recording_add_id(recording, event, cursor_u64(c)));
	return NULL;
}

/* Old streams name events by their config, which only tells tracepoints apart. */
static struct perch_error *name_config(struct recording *recording, struct cursor *c)
{
	struct map_entry *entry = NEED(map_entry(&recording->name_of_config, cursor_u64(c)));

	if (cursor_left(c) && !entry->pointer)
		entry->pointer = NEED(arena_strndup(&recording->arena, (const char *)c->pos,
						    MIN(cursor_left(c), OLD_NAME_SIZE)));
	return NULL;
}

static struct perch_error *update_event(struct recording *recording, struct cursor *c)
{
	uint64_t update = cursor_u64(c);
	struct recorded_event *event = recording_event_of_id(recording, cursor_u64(c));
	const char *text;

	if (!event)
		return NULL;
	if (update == EVENT_UPDATE_SCALE && cursor_left(c) >= sizeof(event->scale))
		memcpy(&event->scale, c->pos, sizeof(event->scale));
	text = cursor_string(c);
	if (update == EVENT_UPDATE_UNIT && *text)
		event->unit = NEED(arena_strdup(&recording->arena, text));
	if (update == EVENT_UPDATE_NAME && *text)
		TRY(recording_name_event(recording, event, text));
	return NULL;
}

static struct perch_error *set_feature(struct recording *recording, uint64_t feature,
				       struct span bytes)
{
	/*
	 * An empty section, unless it is a flag, ends perf's list. Of two, the first stays, as it
	 * may be in use.
	 */
	if (feature >= FEATURE_LIMIT || (!bytes.size && !feature_is_mark(feature)) ||
	    features_has(&recording->features, feature))
		return NULL;
	return features_set(&recording->features, feature, bytes, recording->is_foreign);
}

static struct perch_error *add_build_id(struct recording *recording, struct span record)
{
	struct cursor c = cursor_over(record.data, record.size, false);
	struct recorded_build_id entry;

	return build_id_entry_parse(&c, &entry)
		       ? features_add_build_id(&recording->features, &entry)
		       : NULL;
}

static struct perch_error *add_piece(struct feature_section *section, struct span piece)
{
	section->present = true;
	bytes_put(&section->bytes, piece.data, piece.size);
	return bytes_check(&section->bytes);
}

struct perch_error *header_record_apply(struct recording *recording, const struct record *record)
{
	struct cursor c =
		cursor_over(record->rest.data, record->rest.size, record->is_still_foreign);
	enum feature feature;
	struct span piece;
	uint64_t number;

	switch (record->type) {
	case PERF_RECORD_HEADER_ATTR:
		return recording->is_stream ? add_event(recording, &c) : NULL;
	case PERF_RECORD_HEADER_EVENT_TYPE:
		return name_config(recording, &c);
	case PERF_RECORD_EVENT_UPDATE:
		if (framing_own_section_parse(record, &feature, &piece))
			return add_piece(&recording->features.sections[feature], piece);
		return update_event(recording, &c);
	case PERF_RECORD_HEADER_BUILD_ID:
		return add_build_id(recording, record->bytes);
	case PERF_RECORD_HEADER_TRACING_DATA:
		return set_feature(recording, FEATURE_TRACING_DATA, record->payload);
	case PERF_RECORD_HEADER_FEATURE:
		number = cursor_u64(&c);
		return set_feature(recording, number, (struct span){ c.pos, cursor_left(&c) });
	case SIMPLEPERF_TRACING_DATA:
		number = cursor_u32(&c);
		return set_feature(recording, FEATURE_TRACING_DATA,
				   (struct span){ c.pos, MIN(number, cursor_left(&c)) });
	default:
		return NULL;
	}
}
