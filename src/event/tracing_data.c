#include "event/tracing_data.h"

#include <inttypes.h>

#include "base/file.h"
#include "event/tracepoint.h"
#include "tracefmt/pack.h"

/* For an event that was given by its number. */
static struct perch_error *name_from_id(struct pmu_set *set, uint64_t id, const char **tracepoint)
{
	AUTO(vec_release) name_list all = {};

	TRY(tracepoint_names(set, "*", "*", &all));
	vec_for_each(name, &all) {
		*tracepoint = *name;
		if (file_read_number(-1, "%s", NEED(tracepoint_path(set, *name, "id"))) ==
		    (int64_t)id)
			return NULL;
	}
	return error_new(NULL, "no tracepoint has the id %" PRIu64, id);
}

struct perch_error *tracing_data_collect(const struct event_list *list, struct bytes *out)
{
	AUTO(vec_release) name_list names = {};

	vec_for_each(event, &list->events) {
		const char *name = event->tracepoint;

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		TRY(tracefs_find(list->pmus, true, list->notes));
		if (!name)
			TRY(name_from_id(list->pmus, event->attr.config, &name));
		TRY(vec_push(&names, name));
	}
	return names.count ? tracing_pack(list->pmus->tracefs, names.items, names.count,
					  list->notes, out)
			   : NULL;
}
