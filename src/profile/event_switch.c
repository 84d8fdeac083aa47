#include "profile/event_switch.h"

#include "base/text.h"

/* With or without its modifiers. */
static bool is_called(const struct recorded_event *event, const char *name)
{
	const char *rest = name ? text_after(event->name, name) : NULL;

	return rest && (!*rest || (*rest == ':' && event->attr.type != PERF_TYPE_TRACEPOINT));
}

static struct perch_error *check_name(const struct recording *recording, const char *name)
{
	if (!name)
		return NULL;
	vec_for_each(event, &recording->events)
		if (is_called(*event, name))
			return NULL;
	return error_new("'perch evlist' lists them", "the recording has no event '%s'", name);
}

struct perch_error *event_switch_start(struct event_switch *event_switch,
				       const struct recording *recording)
{
	event_switch->is_off = event_switch->on;
	TRY(check_name(recording, event_switch->on));
	return check_name(recording, event_switch->off);
}

bool event_switch_passes(struct event_switch *event_switch, const struct recorded_event *event)
{
	if (!is_called(event, event_switch->is_off ? event_switch->on : event_switch->off))
		return !event_switch->is_off;
	event_switch->is_off = !event_switch->is_off;
	return event_switch->passes_own;
}
