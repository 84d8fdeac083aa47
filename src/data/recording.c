/* data/recording.c: a recording's events, and the ids that lead to them. */
#include "data/recording.h"

#include "abi/attr_name.h"
#include "base/text.h"

struct perch_error *recording_name_event(struct recording *recording, struct recorded_event *event,
					 const char *name)
{
	if (strlen(name) > RECORDING_MAX_EVENT_NAME)
		return error_new(NULL, "the name of event '%.40s...' passes the limit of %d bytes",
				 name, RECORDING_MAX_EVENT_NAME);
	event->name = NEED(arena_strdup(&recording->arena, name));
	event->is_wait =
		text_equals(name, OFF_CPU_EVENT_NAME) || text_after(name, OFF_CPU_EVENT_NAME ":");
	return NULL;
}

bool recording_has_waits(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->is_wait)
			return true;
	return false;
}

bool recording_has_switches(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.context_switch)
			return true;
	return false;
}

struct perch_error *recording_add_event(struct recording *recording, const struct attr *attr,
					const char *name, struct recorded_event **added)
{
	struct arena *arena = &recording->arena;
	struct recorded_event *event = NEED(arena_new(arena, struct recorded_event, 1));

	if (recording->events.count == RECORDING_MAX_EVENTS)
		return error_new(NULL, "the recording passes the limit of %d events",
				 RECORDING_MAX_EVENTS);
	event->attr = *attr;
	if (attr->tail.size)
		event->attr.tail.data = NEED(arena_copy(arena, attr->tail.data, attr->tail.size));
	event->index = event->leader = recording->events.count;
	TRY(recording_name_event(recording, event, name ?: NEED(attr_name(attr, arena))));
	event->scale = 1;
	TRY(vec_push(&recording->events, event));
	if (added)
		*added = event;
	return NULL;
}

struct perch_error *recording_add_id(struct recording *recording, struct recorded_event *event,
				     uint64_t id)
{
	struct map_entry *entry = NEED(map_entry(&recording->event_of_id, id));

	if (entry->pointer == event)
		return NULL;
	entry->pointer = event;
	return vec_push(&event->ids, id);
}

struct recorded_event *recording_event_of_id(const struct recording *recording, uint64_t id)
{
	return map_pointer(&recording->event_of_id, id);
}

void recording_release(struct recording *recording)
{
	vec_for_each(event, &recording->events)
		vec_release(&(*event)->ids);
	vec_release(&recording->events);
	features_release(&recording->features);
	map_release(&recording->event_of_id);
	map_release(&recording->name_of_config);
	arena_release(&recording->arena);
	memset(recording, 0, sizeof(*recording));
}

struct perch_error *recording_copy(struct recording *copy, const struct recording *original)
{
	copy->is_stream = original->is_stream;
	vec_for_each(each, &original->events) {
		const struct recorded_event *event = *each;
		struct recorded_event *added;

		TRY(recording_add_event(copy, &event->attr, event->name, &added));
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an error is never NULL */
		added->leader = event->leader;
		added->group_name = event->group_name;
		vec_for_each(id, &event->ids)
			TRY(recording_add_id(copy, added, *id));
	}
	for (int i = 0; i < FEATURE_LIMIT; i++)
		if (features_has(&original->features, i))
			TRY(features_copy(&copy->features, &original->features, i));
	return NULL;
}
