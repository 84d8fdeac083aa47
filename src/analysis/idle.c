#include "analysis/idle.h"

static struct perch_error *add_span(struct idle *idle, struct time_parts span)
{
	TRY(time_parts_check(&span));
	for (uint64_t time, length; time_parts_next(&span, &time, &length);) {
		time = span.quantum ? time - time % span.quantum : 0;
		if (!idle->parts.count || idle->parts.items[idle->parts.count - 1].time != time)
			TRY(vec_push(&idle->parts, (struct idle_part){ .time = time }));
		idle->parts.items[idle->parts.count - 1].length += length;
		idle->length += length;
	}
	return NULL;
}

struct perch_error *idle_measure(struct idle *idle, const struct scheduler *scheduler,
				 const struct time_ranges *times, const struct time_ranges *more,
				 uint64_t quantum)
{
	struct time_parts all = { .times = times,

				  .start = scheduler->first_time,
				  .end = scheduler->last_time };
	uint64_t time, length, chosen_length = 0;

	while (time_parts_next(&all, &time, &length)) {
		struct time_parts chosen = { .times = more,
					     .start = all.start - length,
					     .end = all.start };

		while (time_parts_next(&chosen, &time, &length)) {
			struct time_parts cut = { .times = &scheduler->cut,

						  .start = chosen.start - length,
						  .end = chosen.start };

			chosen_length += length;
			TRY(add_span(idle, (struct time_parts){ .times = &scheduler->idle,
								.quantum = quantum,
								.start = cut.start,
								.end = cut.end }));
			while (time_parts_next(&cut, &time, &length))
				chosen_length -= length;
		}
	}
	idle->busy_length = chosen_length - idle->length;
	return NULL;
}
