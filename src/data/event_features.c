/* The EVENT_DESC and GROUP_DESC sections. */
#include "data/event_features.h"

#include "base/text.h"

#define STORED_UNNAMED_GROUP "{anon_group}"

static struct perch_error *load_names(struct recording *recording)
{
	struct cursor c = features_cursor(&recording->features, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&c), attr_size = cursor_u32(&c);

	for (uint32_t i = 0; i < count && c.pos; i++) {
		cursor_take(&c, attr_size, 1);
		uint64_t id_count = cursor_u32(&c);
		const char *name = feature_string_parse(&c);
		struct cursor ids = cursor_split(&c, id_count * sizeof(uint64_t));
		struct recorded_event *event = NULL;

		if (c.overrun)
			break;
		if (cursor_left(&ids))
			event = recording_event_of_id(recording, cursor_u64(&ids));
		if (!event && count == recording->events.count)
			event = recording->events.items[i];
		if (event && *name)
			TRY(recording_name_event(recording, event, name));
	}
	return NULL;
}

static struct perch_error *load_groups(struct recording *recording)
{
	struct cursor c = features_cursor(&recording->features, FEATURE_GROUP_DESC);
	uint64_t next_free = 0;

	for (uint32_t left = cursor_u32(&c); left; left--) {
		const char *name = feature_string_parse(&c);
		uint64_t leader = cursor_u32(&c), size = cursor_u32(&c);

		if (c.overrun || leader < next_free || leader + size > recording->events.count)
			break;
		next_free = leader + size;
		if (size < 2)
			continue;
		recording->events.items[leader]->group_name =
			text_equals(name, STORED_UNNAMED_GROUP)
				? UNNAMED_GROUP
				: NEED(arena_strdup(&recording->arena, name));
		for (uint64_t i = leader; i < next_free; i++)
			recording->events.items[i]->leader = leader;
	}
	return NULL;
}

struct perch_error *event_features_load(struct recording *recording)
{
	TRY(load_names(recording));
	return load_groups(recording);
}

uint32_t event_features_attr_size(const struct recording *recording)
{
	uint32_t size = PERF_ATTR_SIZE_VER0;

	vec_for_each(event, &recording->events)
		size = MAX(size, (*event)->attr.size ?: attr_needed_size(&(*event)->attr));
	return size;
}

static struct perch_error *store_names(struct recording *recording)
{
	uint32_t attr_size = event_features_attr_size(recording);
	struct bytes section = {};

	bytes_put_u32(&section, recording->events.count);
	bytes_put_u32(&section, attr_size);
	vec_for_each(event, &recording->events) {
		struct attr attr = (*event)->attr;

		attr.size = attr_size;
		attr_emit(&section, &attr);
		bytes_put_u32(&section, (*event)->ids.count);
		feature_string_emit(&section, (*event)->name);
		vec_for_each(id, &(*event)->ids)
			bytes_put_u64(&section, *id);
	}
	return features_take(&recording->features, FEATURE_EVENT_DESC, &section);
}

size_t event_group_size(const struct recording *recording, size_t leader)
{
	size_t end = leader + 1;

	while (end < recording->events.count && recording->events.items[end]->leader == leader)
		end++;
	return end - leader;
}

static struct perch_error *store_groups(struct recording *recording)
{
	AUTO(bytes_release) struct bytes section = {};

	for (size_t i = 0; i < recording->events.count; i++) {
		const char *name = recording->events.items[i]->group_name ?: UNNAMED_GROUP;
		size_t size = event_group_size(recording, i);

		if (size < 2)
			continue;
		feature_string_emit(feature_list_add(&section),
				    text_equals(name, UNNAMED_GROUP) ? STORED_UNNAMED_GROUP : name);
		bytes_put_u32(&section, i);
		bytes_put_u32(&section, size);
	}
	features_remove(&recording->features, FEATURE_GROUP_DESC);
	return features_take_list(&recording->features, FEATURE_GROUP_DESC, &section);
}

struct perch_error *event_features_store(struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			TRY(features_set(&recording->features, FEATURE_BRANCH_STACK,
					 (struct span){}, false));
	TRY(store_names(recording));
	return store_groups(recording);
}
