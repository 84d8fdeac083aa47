#include "event/topdown.h"

enum {
	SLOTS = 0x0400,
	METRIC_MASK = 0xf8ff,
	METRIC = 0x8000, /* event 0, with a umask of 0x80 to 0x87 */
};

bool topdown_may_be(const struct event_syntax *syntax)
{
	return strcasestr(syntax->text, "topdown") || strcasestr(syntax->text, "slots");
}

bool topdown_is_metric(const struct attr *attr)
{
	return (attr->config & METRIC_MASK) == METRIC;
}

static bool is_on_core(const struct resolved *member)
{
	return member->pmu && member->pmu->is_core && member->event.attr.type == member->pmu->type;
}

static bool needs_slots(const struct resolved *member)
{
	return is_on_core(member) && topdown_is_metric(&member->event.attr) &&
	       pmu_has_file(member->pmu, "events/", "slots", "");
}

const struct resolved *topdown_leader(const resolved_list *members, const struct resolved *member)
{
	if (!needs_slots(member))
		return NULL;
	vec_for_each(other, members)
		if (other->pmu == member->pmu && is_on_core(other) &&
		    other->event.attr.config == SLOTS)
			return other;
	return NULL;
}

/* It counts the same privilege levels as @follower. */
static struct perch_error *add_slots(struct event_list *list, resolved_list *members,
				     struct resolved follower)
{
	const char *text = NEED(
		arena_printf(&list->arena, "%s/event=0,umask=4,name=slots/", follower.pmu->name));
	AUTO(syntax_release) struct syntax syntax = {};

	TRY(syntax_parse(text, &list->arena, &syntax));
	TRY(resolve_event(list, text, syntax.events.items, members));
	struct resolved *slots = &members->items[members->count - 1];

	slots->modifiers = follower.modifiers;
	slots->event.text = "slots";
	return NULL;
}

struct perch_error *topdown_arrange(struct event_list *list, resolved_list *members)
{
	for (size_t i = 0; i < members->count; i++) {
		if (!needs_slots(&members->items[i]))
			continue;
		if (!topdown_leader(members, &members->items[i]))
			TRY(add_slots(list, members, members->items[i]));
		const struct resolved *found = topdown_leader(members, &members->items[i]);

		if (!found)
			return error_new(NULL,
					 "'%s' needs the slots event, which cannot be encoded",
					 members->items[i].event.name);
		struct resolved slots = *found;

		slots.event.only_counts = members->items[i].event.only_counts = true;
		memmove(members->items + 1, members->items,
			(found - members->items) * sizeof(slots));
		members->items[0] = slots;
	}
	return NULL;
}
