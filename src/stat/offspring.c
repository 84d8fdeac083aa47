/* Follows a command with an idle inherited event, which hangs up when its last copy is gone. */
#include "stat/offspring.h"

#include "abi/record.h"

struct perch_error *offspring_follow(struct offspring *offspring, pid_t pid, bool sees_execs)
{
	const struct counters_options options = { .per_cpu = true,
						  .last_tracks_tasks = sees_execs };

	offspring->sees_execs = sees_execs;
	TRY(target_resolve(&(struct target_options){}, pid, &offspring->target));
	if (!sees_execs) /* a child gets its copy whichever CPU the event is for */
		offspring->target.cpus.count = 1;
	TRY(event_list_parse(&offspring->list, "dummy:u"));
	struct attr *attr = &offspring->list.events.items[0].attr;

	attr->inherit = attr->disabled = attr->sample_id_all = 1;
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->enable_on_exec = attr->comm = attr->comm_exec = attr->mmap = sees_execs;
	TRY(counters_open(&offspring->counters, &offspring->list, &offspring->target, &options));
	if (offspring->counters.events.items[0].open_error)
		return TAKE(offspring->counters.events.items[0].open_error);
	return rings_open(&offspring->rings, &offspring->counters, &offspring->list, 1, NULL);
}

static struct perch_error *take(void *context, enum ring_kind kind UNUSED, struct span records)
{
	struct offspring *offspring = context;
	const struct attr *attr = &offspring->list.events.items[0].attr;
	struct record record;

	for (size_t at = 0, size; at < records.size; at += size) {
		size = record_header_at(records.data + at, false).size;
		if (!record_parse((struct span){ records.data + at, size }, false, attr, &record))
			continue;
		bool is_exec = record.type == PERF_RECORD_COMM &&
			       (record.misc & PERF_RECORD_MISC_COMM_EXEC);

		if (!is_exec && record.type != PERF_RECORD_MMAP)
			continue;
		struct map_entry *latest = NEED(map_entry(
			&offspring->latest_of_pid, is_exec ? record.comm.pid : record.mmap.pid));

		latest->number = MAX(latest->number, 2 * record.sample.time + is_exec);
	}
	return NULL;
}

static void end_ring(void *context, bool was_full)
{
	((struct offspring *)context)->has_lost_records |= was_full;
}

struct perch_error *offspring_drain(struct offspring *offspring)
{
	const struct ring_reader reader = { .take = take,
					    .context = offspring,
					    .end_tracking = end_ring };

	return rings_drain(&offspring->rings, RING_TRACKING, &reader);
}

struct perch_error *offspring_judge(struct offspring *offspring)
{
	if (!offspring->rings.all.count)
		return NULL;
	TRY(rings_poll(&offspring->rings));
	offspring->outlives = !rings_have_ended(&offspring->rings);
	TRY(offspring_drain(offspring));
	if (offspring->outlives || offspring->has_lost_records)
		return NULL;
	/* Every exec maps its program, unless the kernel has stopped telling us. */
	vec_for_each(latest, &offspring->latest_of_pid.entries)
		offspring->has_escaped |= latest->number % 2;
	return NULL;
}

void offspring_release(struct offspring *offspring)
{
	map_release(&offspring->latest_of_pid);
	rings_release(&offspring->rings);
	counters_release(&offspring->counters);
	target_release(&offspring->target);
	event_list_release(&offspring->list);
	*offspring = (struct offspring){};
}
