#include "event/event.h"

#include "event/libpfm.h"
#include "event/modifiers.h"
#include "event/topdown.h"
#include "event/vendor_tables.h"

enum {
	MOST_MEMBERS = 4096
};

/* One group as it was written. The kernel may need it as several. */
struct written_group {
	const char *text;
	const struct group_syntax *syntax;
	struct modifiers modifiers;
	resolved_list members;
	bool keeps_together;
};

/* Which of the kernel's groups a member of a written group goes to. */
struct member_link {
	/* Positions among the members. @next links those with one leader, and 0 ends the list. */
	size_t leader, next;
	/* On a leader: its group has an event of the first name that was written. */
	bool has_first_text;
};

static void written_group_release(struct written_group *group)
{
	resolved_list_release(&group->members);
}

/*
 * The core or uncore PMU of @member, or NULL. The kernel cannot group the counters of two such
 * PMUs, while software events go with any.
 */
static const struct pmu *hardware_of(const struct resolved *member)
{
	const struct pmu *pmu = member->pmu;

	return pmu && (pmu->is_core || pmu->is_cpu_wide) && pmu->type != PERF_TYPE_SOFTWARE ? pmu
											    : NULL;
}

/* The position of the member that leads @member: the first that can share a group with it. */
static size_t leader_of(const struct written_group *group, const struct resolved *member,
			const struct pmu *first_hardware)
{
	const struct resolved *members = group->members.items;
	const struct pmu *own = hardware_of(member) ?: first_hardware;

	if (member->event.tool || !group->syntax->has_braces)
		return (topdown_leader(&group->members, member) ?: member) - members;
	vec_for_each(other, &group->members)
		if (!other->event.tool &&
		    (group->keeps_together || (hardware_of(other) ?: first_hardware) == own))
			return other - members;
	return member - members;
}

static void find_leaders(const struct written_group *group, struct member_link *links)
{
	const struct pmu *first_hardware = NULL;

	vec_for_each(member, &group->members)
		first_hardware = first_hardware ?: hardware_of(member);
	for (size_t i = group->members.count; i--;) {
		size_t leader = leader_of(group, &group->members.items[i], first_hardware);

		links[i].leader = leader;
		if (leader != i) {
			links[i].next = links[leader].next;
			links[leader].next = i;
		}
	}
}

/* Splitting {cycles,instructions} by kind of core keeps its meaning; other splits do not. */
static void warn_of_split(const struct event_list *list, const struct written_group *group,
			  struct member_link *links)
{
	const struct resolved *members = group->members.items, *first = NULL;

	vec_for_each(member, &group->members)
		if (!member->event.tool && (!first || member->origin < first->origin))
			first = member;
	for (size_t i = 0; first && i < group->members.count; i++)
		links[links[i].leader].has_first_text |= members[i].origin == first->origin;
	for (size_t i = 0; first && i < group->members.count; i++)
		if (!members[i].event.tool && !links[links[i].leader].has_first_text)
			note(list->notes, NOTE_WARNING,
			     "'%s' is not grouped with '%s', as a group cannot span PMUs",
			     members[i].event.name, first->event.name);
}

static struct perch_error *add_member(struct event_list *list, struct written_group *group,
				      struct resolved *member, size_t leader)
{
	bool leads = leader == list->events.count;
	struct modifiers modifiers =
		leads ? group->modifiers : modifiers_for_member(group->modifiers);

	TRY(modifiers_add(&modifiers, group->text, member->modifiers));
	modifiers_apply(modifiers, &member->event);
	member->event.leader = leader;
	member->event.group_name = leads ? group->syntax->name.text : NULL;
	TRY(vec_push(&list->events, member->event));
	member->event.cpus = (id_list){};
	return NULL;
}

static struct perch_error *add_members(struct event_list *list, struct written_group *group)
{
	struct resolved *members = group->members.items;
	size_t count = group->members.count;
	AUTO(memory_release) struct member_link *links = NEED(calloc(count, sizeof(*links)));
	/*
	 * For each origin, the position of its first event plus one. Regrouping may change which of
	 * them comes first.
	 */
	AUTO(memory_release) size_t *firsts = NEED(calloc(count, sizeof(*firsts)));

	find_leaders(group, links);
	for (size_t leader = 0; leader < count; leader++) {
		size_t start = list->events.count, i = leader;

		if (links[leader].leader != leader)
			continue;
		do {
			size_t *first = &firsts[members[i].origin];

			*first = *first ?: list->events.count + 1;
			members[i].event.first_match = *first - 1;
			TRY(add_member(list, group, &members[i], start));
		} while ((i = links[i].next));
	}
	if (group->syntax->has_braces)
		warn_of_split(list, group, links);
	return NULL;
}

static struct perch_error *add_group(struct event_list *list, const char *text,
				     const struct syntax *syntax,
				     const struct group_syntax *written)
{
	AUTO(written_group_release)
	struct written_group group = { .text = text, .syntax = written };

	TRY(modifiers_add(&group.modifiers, text, written->modifiers));
	group.keeps_together = modifiers_forbid_regrouping(group.modifiers);
	for (size_t i = 0; i < written->count; i++) {
		struct modifiers own = {};

		TRY(resolve_event(list, text, &syntax->events.items[written->first + i],
				  &group.members));
		if ((written->has_braces || written->count > 1) &&
		    group.members.count > MOST_MEMBERS)
			return error_new(NULL, "a group has more events than the limit of %d",
					 MOST_MEMBERS);
		TRY(modifiers_add(&own, text,
				  group.members.items[group.members.count - 1].modifiers));
		group.keeps_together |= modifiers_forbid_regrouping(own);
	}
	TRY(topdown_arrange(list, &group.members));
	if (list->events.count + group.members.count > MOST_LISTED_EVENTS)
		return error_new(NULL, "more events than the limit of %d", MOST_LISTED_EVENTS);
	return add_members(list, &group);
}

static bool is_loose_topdown(const struct syntax *syntax, const struct group_syntax *group)
{
	return !group->has_braces && topdown_may_be(&syntax->events.items[group->first]);
}

static struct perch_error *add_all(struct event_list *list, const char *text)
{
	AUTO(syntax_release) struct syntax syntax = {};

	TRY(syntax_parse(text, &list->arena, &syntax));
	for (size_t i = 0; i < syntax.groups.count; i++) {
		struct group_syntax group = syntax.groups.items[i];

		/* Adjacent top-down events go together, so that one slots event leads them. */
		while (is_loose_topdown(&syntax, &group) && i + 1 < syntax.groups.count &&
		       is_loose_topdown(&syntax, &syntax.groups.items[i + 1])) {
			group.count++;
			i++;
		}
		TRY(add_group(list, text, &syntax, &group));
	}
	return NULL;
}

size_t event_list_group_end(const struct event_list *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->events.count && list->events.items[end].leader == leader)
		end++;
	return end;
}

bool event_list_group_is_cpu_wide(const struct event_list *list, size_t leader)
{
	for (size_t i = leader, end = event_list_group_end(list, leader); i < end; i++)
		if (list->events.items[i].is_cpu_wide)
			return true;
	return false;
}

void event_list_truncate(struct event_list *list, size_t count)
{
	while (list->events.count > count)
		vec_release(&list->events.items[--list->events.count].cpus);
}

struct perch_error *event_list_parse(struct event_list *list, const char *text)
{
	size_t before = list->events.count;
	struct perch_error *error = add_all(list, text);

	if (error)
		event_list_truncate(list, before);
	else
		list->last_added = before;
	return error;
}

struct perch_error *event_list_set_filter(struct event_list *list, const char *filter)
{
	static const char remedy[] = "put it after an -e that names only tracepoints";

	if (list->last_added >= list->events.count)
		return error_new(remedy, "--filter has no event to apply to");
	for (size_t i = list->last_added; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			return error_new(remedy, "--filter cannot apply to '%s'", event->name);
		event->filter = NEED(event->filter ? arena_printf(&list->arena, "(%s) && (%s)",
								  event->filter, filter)
						   : arena_strdup(&list->arena, filter));
	}
	return NULL;
}

void event_list_release(struct event_list *list)
{
	event_list_truncate(list, 0);
	vec_release(&list->events);
	arena_release(&list->arena);
	if (list->pmus) {
		vendor_tables_free(list->pmus->tables);
		libpfm_free(list->pmus->libpfm);
		pmu_set_free(TAKE(list->pmus));
	}
	list->last_added = 0;
}
