#include "stream/live/escapes.h"

struct perch_error *escapes_see(struct escapes *escapes, const struct locator *locator,
				struct span records)
{
	struct record record;

	for (struct live_record live; live_record_next(&records, &live);) {
		uint32_t type = live.header.type;
		bool is_exec =
			type == PERF_RECORD_COMM && (live.header.misc & PERF_RECORD_MISC_COMM_EXEC);

		if (!(is_exec || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_EXIT) ||
		    !live_record_parse(locator, &live, &record))
			continue;
		if (type == PERF_RECORD_EXIT) {
			if (record.task.pid == record.task.tid)
				TRY(id_list_add(&escapes->exited, record.task.pid));
			continue;
		}
		int32_t pid = is_exec ? record.comm.pid : record.mmap.pid;
		struct map_entry *latest = NEED(map_entry(&escapes->latest_of_pid, pid));

		latest->number = MAX(latest->number, 2 * record.sample.time + is_exec);
	}
	return NULL;
}

void escapes_end_drain(struct escapes *escapes)
{
	id_list judged = escapes->exited_before;

	vec_for_each(pid, &judged) {
		struct map_entry *latest = map_find(&escapes->latest_of_pid, *pid);

		if (!latest)
			continue;
		escapes->count += latest->number % 2;
		map_remove(&escapes->latest_of_pid, latest);
	}
	judged.count = 0;
	escapes->exited_before = escapes->exited;
	escapes->exited = judged;
}

void escapes_release(struct escapes *escapes)
{
	map_release(&escapes->latest_of_pid);
	vec_release(&escapes->exited);
	vec_release(&escapes->exited_before);
}
