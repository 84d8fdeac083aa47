#include "data/core_kinds.h"

#include "abi/attr_name.h"

static bool is_generic(const struct attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/*
 * A number that differs between kinds of core; 0 for an event that belongs to none. If the name has
 * no PMU prefix, the PMU's type is used, which a generic event has in config's top half.
 */
static uint64_t kind_of(const struct recording *recording, const struct recorded_event *event)
{
	const struct attr *attr = &event->attr;
	size_t length = core_pmu_length(event->name);

	if (length)
		return hash_bytes(event->name, length);
	if (is_generic(attr))
		return attr->config >> 32;
	if (attr->type != PERF_TYPE_RAW && attr->type < PERF_TYPE_MAX)
		return 0;
	return features_has(&recording->features, FEATURE_HYBRID_TOPOLOGY) ? attr->type : 0;
}

/* Its name on a CPU with one kind of core: "cpu_atom/cycles/P" gives "cycles:P". */
static const char *plain_name(const char *name, struct arena *arena)
{
	const char *body = name + core_pmu_length(name), *end = strrchr(body, '/');

	if (body == name || !end)
		return name;
	int length = (int)(end - body), word = (int)strcspn(body, ",=/");

	if (body[word] == '=')
		return arena_printf(arena, "cpu/%s", body);
	if (body[word] == ',')
		return arena_printf(arena, "%.*s/%s", word, body, body + word + 1);
	return arena_printf(arena, "%.*s%s%s", length, body,
			    end[1] && !memchr(body, ':', length) ? ":" : "", end + 1);
}

static struct perch_error *join(struct recording *recording, struct recorded_event *first,
				struct recorded_event *later, const char *name)
{
	if (!first->joined) {
		struct recorded_event *joined =
			NEED(arena_copy(&recording->arena, first, sizeof(*first)));

		joined->name = name;
		if (is_generic(&joined->attr))
			joined->attr.config = (uint32_t)joined->attr.config;
		first->joined = joined;
	}
	later->joined = first->joined;
	return NULL;
}

/* An event may have been recorded twice, so each kind's Nth of a name joins the others' Nth. */
struct perch_error *core_kinds_join(struct recording *recording)
{
	AUTO(map_release) struct map uses = {}, firsts = {};

	vec_for_each(each, &recording->events) {
		struct recorded_event *event = *each;
		uint64_t kind = kind_of(recording, event);

		if (!kind)
			continue;
		const char *name = NEED(plain_name(event->name, &recording->arena));
		uint64_t hash = hash_bytes(name, strlen(name));
		uint64_t use = NEED(map_entry(&uses, hash_mix(hash, kind)))->number++;
		struct map_entry *first = NEED(map_entry(&firsts, hash_mix(hash, use)));

		if (first->pointer)
			TRY(join(recording, first->pointer, event, name));
		else
			first->pointer = event;
	}
	return NULL;
}
