/* event/event.h: events as the user names them, resolved to attrs. */
#pragma once

#include "abi/attr.h"
#include "base/arena.h"
#include "base/id_list.h"
#include "base/notes.h"

enum {
	MOST_LISTED_EVENTS = 1 << 15
};

/* Measured by the command itself, with no counter. */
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

/* By tool. */
extern const struct tool_name tool_names[TOOL_COUNT];
/* Ignores case. TOOL_NONE for any other name. */
enum tool_event tool_from_name(const char *name);

/* Terms in the event's own text that win over the command's flags. Zero means not given. */
struct event_overrides {
	uint64_t period, frequency, stack_size, max_stack;
	const char *call_graph, *branch_type;
	int8_t time, inherit, overwrite; /* 1 on, -1 off */
};

struct event {
	const char *text;	 /* as it was given */
	const char *name;	 /* as it is shown, modifiers included */
	const char *pmu;	 /* its name in sysfs */
	const char *name_on_pmu; /* PMU/EVENT/: tells apart the events that one text gave */
	const char *tracepoint;	 /* SYSTEM:NAME, if it was named so */
	struct attr attr; /* only what the text says: type, configs, exclusions, precision... */
	enum tool_event tool;

	size_t leader;		/* the position of its group's leader, which may be its own */
	const char *group_name; /* on a leader, if it has one */
	size_t first_match;	/* of the events that one text gave on several PMUs; or its own */

	id_list cpus;	  /* the only CPUs that it counts on; empty for any */
	bool cpus_given;  /* by its cpu= term */
	bool is_cpu_wide; /* an uncore PMU's: it cannot follow a task */
	double scale;	  /* from a count to its unit: 1e-6 and "msec" for the two clocks */
	const char *unit; /* "" for none */
	bool per_package, snapshot, per_core;

	bool levels_given;			    /* :u, :k or :h */
	bool most_precise, weak_group, sample_read; /* :P, :W and :S */
	bool only_counts;    /* it takes no samples, as a top-down event and its slots cannot */
	bool retire_latency; /* :R: what is wanted is a latency in its samples, and not its count */
	struct event_overrides overrides;
	uint64_t default_period; /* its vendor's advice, for when nothing else sets a rate; or 0 */
	const char *filter;
	const char *cgroup; /* set by the command */
};

/* A zeroed list is empty. A group's members follow its leader. */
struct event_list {
	VEC(struct event) events;
	struct arena arena;
	struct pmu_set *pmus;	   /* what has been read of sysfs and the vendor tables so far */
	const struct notes *notes; /* may be NULL */
	size_t last_added;	   /* where the events of the last event_list_parse() start */
};

/*
 * Appends the events of one -e argument, or on failure none. The error's message points at the
 * column, and its os_code is ENOENT if the text is sound but this machine has no such event.
 */
MUST_USE struct perch_error *event_list_parse(struct event_list *list, const char *text);
/* --filter: applies to the events that the last event_list_parse() added. */
MUST_USE struct perch_error *event_list_set_filter(struct event_list *list, const char *filter);
static inline bool event_list_has_members(const struct event_list *list, size_t leader)
{
	return leader + 1 < list->events.count && list->events.items[leader + 1].leader == leader;
}

/* Whether any event of the group of @leader counts only whole CPUs. */
bool event_list_group_is_cpu_wide(const struct event_list *list, size_t leader);
/* Drops the events from position @count on. */
void event_list_truncate(struct event_list *list, size_t count);
void event_list_release(struct event_list *list);
