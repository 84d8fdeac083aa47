/* event/event.h: events as the user names them, resolved to attrs. */
#pragma once

#include "abi/attr.h"
#include "base/arena.h"
#include "base/id_list.h"
#include "base/notes.h"

enum {
	MOST_LISTED_EVENTS = 1 << 15
};

/* Events that perch measures itself, with no counter. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_COUNT
};

struct tool_name {
	const char *name, *description;
};

/* Indexed by enum tool_event. */
extern const struct tool_name tool_names[TOOL_COUNT];
/* Ignores case. TOOL_NONE for any other name. */
enum tool_event tool_from_name(const char *name);

/* Terms, as in cycles/period=1000/, that win over flags such as -c. Zero means not given. */
struct event_overrides {
	uint64_t period, frequency, stack_size, max_stack;
	const char *call_graph, *branch_type;
	int8_t time, inherit, overwrite; /* 1 on, -1 off */
};

struct event {
	const char *text; /* as the user typed it */
	const char *name; /* as it is shown, modifiers included */
	const char *pmu;  /* its name in sysfs */
	/* PMU/EVENT/, which tells apart the events of one name that matched several PMUs. */
	const char *name_on_pmu;
	const char *tracepoint; /* SYSTEM:NAME, if it was named so */
	/* Only what the text says: type, configs, exclusions, precision... */
	struct attr attr;
	enum tool_event tool;

	size_t leader;		/* the position of its group's leader, which may be its own */
	const char *group_name; /* on a leader, if it has one */
	/* If its name matched several PMUs, the position of the first match. Otherwise its own. */
	size_t first_match;

	id_list cpus;	  /* the only CPUs that it counts on; empty for any */
	bool cpus_given;  /* they come from a cpu= term */
	bool is_cpu_wide; /* an uncore PMU's: it cannot follow a task */
	double scale;	  /* from a count to its unit: 1e-6 and "msec" for the two clocks */
	const char *unit; /* "" for none */
	/* From sysfs's .per-pkg and .snapshot files, and the term percore. */
	bool per_package, snapshot, per_core;

	bool levels_given;			    /* :u, :k or :h */
	bool most_precise, weak_group, sample_read; /* :P, :W and :S */
	/* Counted but never sampled, as top-down events and their slots leader must be. */
	bool only_counts;
	/* With :R, the result is the retire latency in its samples, not its count. */
	bool retire_latency;
	struct event_overrides overrides;
	/* The period that the vendor's table advises, for when nothing else sets a rate; or 0. */
	uint64_t default_period;
	/* A tracepoint's --filter, or NULL. */
	const char *filter;
	const char *cgroup; /* from -G or --for-each-cgroup */
};

static inline bool event_is_cycles(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
}

/* A zeroed list is empty. A group's members follow its leader. */
struct event_list {
	VEC(struct event) events;
	struct arena arena;
	struct pmu_set *pmus;	   /* what has been read of sysfs and the vendor tables so far */
	const struct notes *notes; /* may be NULL */
	/* The position of the first event that the last event_list_parse() added. */
	size_t last_added;
};

/*
 * Appends the events of one -e argument, or on failure none. The error's message points at the
 * column. Its os_code is ENOENT if the text is valid but this machine has no such event.
 */
MUST_USE struct perch_error *event_list_parse(struct event_list *list, const char *text);
/* --filter: applies to the events that the last event_list_parse() added. */
MUST_USE struct perch_error *event_list_set_filter(struct event_list *list, const char *filter);
static inline bool event_list_has_members(const struct event_list *list, size_t leader)
{
	return leader + 1 < list->events.count && list->events.items[leader + 1].leader == leader;
}

/* The position after the last member of the group of @leader. */
size_t event_list_group_end(const struct event_list *list, size_t leader);
/* Whether the group of @leader has an uncore event, which cannot follow a task. */
bool event_list_group_is_cpu_wide(const struct event_list *list, size_t leader);
/* Drops the events from position @count on. */
void event_list_truncate(struct event_list *list, size_t count);
void event_list_release(struct event_list *list);
