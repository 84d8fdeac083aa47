/* The mode, the events' traits and the topology, to and from a file's feature sections. */
#include "stat/saved_details.h"

enum {
	DETAILS_VERSION = 1,
	TRAIT_SNAPSHOT = 1,
	TRAIT_PER_CORE = 2,
	MOST_MENTIONS = 16 * TOPOLOGY_MAX_CPUS, /* a CPU has one node and a few caches */
	LOCATION_IDS = sizeof(struct cpu_location) / sizeof(int),
};

static const enum bucket_scope old_scopes[] = {
	SCOPE_CPU,  SCOPE_GLOBAL, SCOPE_SOCKET, SCOPE_DIE,
	SCOPE_CORE, SCOPE_THREAD, SCOPE_GLOBAL, SCOPE_NODE
};
static const enum bucket_scope new_scopes[] = { SCOPE_CPU,  SCOPE_GLOBAL,  SCOPE_SOCKET,
						SCOPE_DIE,  SCOPE_CLUSTER, SCOPE_CACHE,
						SCOPE_CORE, SCOPE_THREAD,  SCOPE_GLOBAL,
						SCOPE_NODE };

enum bucket_scope saved_scope(uint64_t number, bool has_cache_level)
{
	if (has_cache_level)
		return number < COUNT_OF(new_scopes) ? new_scopes[number] : SCOPE_GLOBAL;
	return number < COUNT_OF(old_scopes) ? old_scopes[number] : SCOPE_GLOBAL;
}

uint64_t saved_scope_number(enum bucket_scope scope)
{
	for (size_t i = 0; i < COUNT_OF(old_scopes); i++)
		if (old_scopes[i] == scope)
			return i;
	return saved_scope_number(SCOPE_GLOBAL);
}

/* The section is little-endian in any file, so that no tool that converts one has to know it. */
struct perch_error *saved_details_store(struct features *features, const struct readings *readings,
					const struct sums_options *options)
{
	AUTO(bytes_release) struct bytes out = { .swap = HOST_IS_BIG_ENDIAN };
	int ids[LOCATION_IDS];

	bytes_put_u32(&out, DETAILS_VERSION);
	bytes_put_u8(&out, options->mode.scope);
	bytes_put_u8(&out, options->mode.cache_level);
	bytes_put_u8(&out, options->no_merge);
	bytes_put_u8(&out, options->core_for_threads);
	for (size_t i = 0; i < readings->list->events.count; i++) {
		const struct event *event = &readings->list->events.items[i];

		bytes_put_u32(&out, event->first_match);
		bytes_put_u8(&out, readings->states.items[i]);
		bytes_put_u8(&out, event->tool);
		bytes_put_u16(&out,
			      event->snapshot * TRAIT_SNAPSHOT | event->per_core * TRAIT_PER_CORE);
		feature_string_emit(&out, event->cgroup ?: "");
		feature_string_emit(&out, event->name_on_pmu ?: "");
	}
	bytes_put_u32(&out, readings->topology.cpus.count);
	vec_for_each(location, &readings->topology.cpus) {
		memcpy(ids, location, sizeof(ids));
		for (size_t i = 0; i < LOCATION_IDS; i++)
			bytes_put_u32(&out, ids[i]);
	}
	TRY(bytes_check(&out));
	return features_set(features, FEATURE_PERCH_STAT, bytes_span(&out), false);
}

/* A number that must be less than @limit. */
static uint32_t take_below(struct cursor *c, uint32_t value, size_t limit)
{
	if (value >= limit)
		cursor_fail(c);
	return c->overrun ? 0 : value;
}

static struct perch_error *take_text(struct cursor *c, struct arena *arena, const char **text)
{
	const char *stored = feature_string_parse(c);

	*text = *stored ? NEED(arena_strdup(arena, stored)) : NULL;
	return NULL;
}

/* A feature section, and where in it the entry that is being read starts. */
struct section {
	enum feature feature;
	struct cursor c;
	size_t size, entry_at;
};

static struct section section_of(const struct features *features, enum feature feature)
{
	struct cursor c = features_cursor(features, feature);

	return (struct section){ .feature = feature, .c = c, .size = cursor_left(&c) };
}

static bool start_entry(struct section *s)
{
	if (!s->c.overrun)
		s->entry_at = s->size - cursor_left(&s->c);
	return !s->c.overrun;
}

static struct perch_error *point_at(const struct section *s, struct perch_error *error)
{
	return error ? error_wrap(error, "at byte %zu of feature section %d", s->entry_at,
				  s->feature)
		     : NULL;
}

static struct perch_error *load_own(struct section *s, struct event_list *list,
				    struct readings *readings, struct sums_options *options)
{
	struct cursor *c = &s->c;
	int ids[LOCATION_IDS];

	options->mode.scope = take_below(c, cursor_u8(c), SCOPE_COUNT);
	options->mode.cache_level = take_below(c, cursor_u8(c), CACHE_LEVEL_LIMIT);
	options->no_merge = cursor_u8(c);
	options->core_for_threads = cursor_u8(c);
	for (size_t i = 0; i < list->events.count && start_entry(s); i++) {
		struct event *event = &list->events.items[i];

		event->first_match = take_below(c, cursor_u32(c), i + 1);
		readings->states.items[i] = take_below(c, cursor_u8(c), EVENT_BLIND + 1);
		event->tool = take_below(c, cursor_u8(c), TOOL_COUNT);
		uint16_t traits = cursor_u16(c);

		event->snapshot = traits & TRAIT_SNAPSHOT;
		event->per_core = traits & TRAIT_PER_CORE;
		TRY(take_text(c, &list->arena, &event->cgroup));
		TRY(take_text(c, &list->arena, &event->name_on_pmu));
	}
	start_entry(s);
	for (uint32_t cpu = 0, count = cursor_u32(c); cpu < count && start_entry(s); cpu++) {
		for (size_t i = 0; i < LOCATION_IDS; i++)
			ids[i] = (int)cursor_u32(c);
		TRY(topology_add(&readings->topology, cpu));
		struct cpu_location *location = &readings->topology.cpus.items[cpu];

		memcpy(location, ids, sizeof(ids));
	}
	return c->overrun ? error_new(NULL, "the description of the counts is damaged") : NULL;
}

static struct perch_error *load_cpus(const struct features *features, struct topology *topology)
{
	struct cpu_topology stored;

	if (!features_cpu_topology(features, &stored))
		return NULL;
	for (int cpu = 0; cursor_left(&stored.core_socket_ids); cpu++) {
		int die =
			(int)cursor_u32(&stored.die_ids); /* 0 if the file is too old to have it */

		TRY(topology_add(topology, cpu));
		struct cpu_location *location = &topology->cpus.items[cpu];

		location->core = (int)cursor_u32(&stored.core_socket_ids);
		location->socket = (int)cursor_u32(&stored.core_socket_ids);
		location->die = MAX(die, 0);
	}
	return NULL;
}

static struct perch_error *check_mentions(const struct topology *topology)
{
	if (topology->mentions <= MOST_MENTIONS)
		return NULL;
	return error_new(NULL, "its nodes and caches list more CPUs than the limit of %d",
			 MOST_MENTIONS);
}

static struct perch_error *load_nodes(struct section *s, struct topology *topology)
{
	struct cursor *c = &s->c;

	for (uint32_t left = cursor_u32(c); left && start_entry(s); left--) {
		int node = (int)cursor_u32(c);

		cursor_take(c, 2, sizeof(uint64_t)); /* its memory */
		TRY(topology_set_node(topology, node, feature_string_parse(c)));
		TRY(check_mentions(topology));
	}
	return NULL;
}

static struct perch_error *load_caches(struct section *s, struct topology *topology)
{
	struct cursor *c = &s->c;

	if (cursor_u32(c) != 1) /* the version */
		return NULL;
	for (uint32_t left = cursor_u32(c); left && start_entry(s); left--) {
		uint32_t level = cursor_u32(c);

		cursor_take(c, 3, sizeof(uint32_t)); /* line size, sets and ways */
		feature_string_parse(c);	     /* kind */
		feature_string_parse(c);	     /* size */
		TRY(topology_set_cache(topology, level, feature_string_parse(c)));
		TRY(check_mentions(topology));
	}
	return NULL;
}

struct perch_error *saved_details_load(const struct features *features, struct event_list *list,
				       struct readings *readings, struct sums_options *options)
{
	struct section own = section_of(features, FEATURE_PERCH_STAT);
	struct section nodes = section_of(features, FEATURE_NUMA_TOPOLOGY);
	struct section caches = section_of(features, FEATURE_CACHE);

	own.c.swap = HOST_IS_BIG_ENDIAN;
	if (cursor_u32(&own.c) == DETAILS_VERSION)
		return point_at(&own, load_own(&own, list, readings, options));
	TRY(load_cpus(features, &readings->topology));
	TRY(point_at(&nodes, load_nodes(&nodes, &readings->topology)));
	return point_at(&caches, load_caches(&caches, &readings->topology));
}
