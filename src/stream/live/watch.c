/* stream/live/watch.c: the two sides of the relay: opening files, and keeping the profile. */
#include "stream/live/watch.h"

#include <sys/utsname.h>

#include "data/clock_reference.h"
#include "symbol/embedded.h"

static struct perch_error *start_machine(struct watch *watch, const struct recording *recording)
{
	struct utsname here = {};

	uname(&here);
	struct symbols_options naming = watch->naming;

	naming.kernel_release = here.release;
	naming.machine = here.machine;
	naming.hostname = here.nodename;
	naming.offline = true;
	naming.notes = watch->options.notes;
	features_any_clock(&recording->features, &naming.clock.sample_ns, &naming.clock.wall_ns);
	watch->recording = recording;
	TRY(symbols_new(&naming, &watch->symbols));
	TRY(machine_new(&watch->options, recording, watch->symbols, &watch->machine));
	return ordered_open(&watch->ordered, recording);
}

static struct perch_error *begin_behind(void *context, struct recording *recording)
{
	struct watch *watch = context;

	if (!watch->recording)
		TRY(start_machine(watch, recording));
	return watch->watcher.begin(watch->watcher.context, recording);
}

static bool maps_user_code(uint32_t type, uint16_t misc)
{
	return record_maps_code(type, misc) &&
	       (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static struct perch_error *adopt_file(struct watch *watch, const struct record *record)
{
	AUTO(fd_release) int fd = mapped_files_take(&watch->files, &record->mmap);
	struct dso *dso = NULL;

	if (fd >= 0)
		TRY(machine_file_of(watch->machine, record, &dso));
	return dso ? dso_adopt(dso, fd, record->mmap.pid) : NULL;
}

/* Records wait for two rounds to be put in order, by when a file may be overwritten. */
static struct perch_error *add_behind(void *context, struct span records)
{
	struct watch *watch = context;
	struct span rest = records;
	struct record record;

	for (struct live_record live; live_record_next(&rest, &live);)
		if (maps_user_code(live.header.type, live.header.misc) &&
		    live_record_parse(&watch->ordered.locator, &live, &record))
			TRY(adopt_file(watch, &record));
	return ordered_add(&watch->ordered, records);
}

static struct perch_error *pause_behind(void *context, bool ends_round, enum sink_wish *wish)
{
	struct watch *watch = context;

	if (ends_round)
		TRY(ordered_end_round(&watch->ordered));
	return watch->watcher.pause(watch->watcher.context, ends_round, wish);
}

static struct perch_error *finish_behind(void *context)
{
	struct watch *watch = context;

	TRY(ordered_flush(&watch->ordered));
	return watch->watcher.finish(watch->watcher.context);
}

struct perch_error *watch_feed(struct watch *watch, const struct record *record,
			       const struct machine_sink *sink)
{
	TRY(machine_feed(watch->machine, record, sink));
	if (!maps_user_code(record->type, record->misc))
		return NULL;

	struct dso *dso = machine_last_mapped(watch->machine);

	if (!dso || dso->number < watch->dsos_met)
		return NULL;
	watch->dsos_met = dso->number + 1;
	return dso_adopt(dso, -1, record->mmap.pid);
}

/* Most of a copy of the stack is empty. A spare word still shows that it was large enough. */
static void add_trimmed(struct bytes *out, const struct recorded_event *event,
			struct record *record)
{
	struct user_stack *stack = &record->sample.user_stack;

	stack->copy.size = MIN(stack->copy.size, ROUND_UP(stack->used + 1, sizeof(uint64_t)));
	record_emit(out, &event->attr, record);
}

static bool copies_stacks(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

static struct perch_error *add(void *context, struct span records)
{
	struct watch *watch = context;
	bool trims = copies_stacks(watch->recording);
	struct span rest = records;

	watch->trimmed.size = 0;
	for (struct live_record live; live_record_next(&rest, &live);) {
		bool is_map = maps_user_code(live.header.type, live.header.misc);
		bool is_trimmed = trims && live.header.type == PERF_RECORD_SAMPLE;
		const struct recorded_event *event = NULL;
		struct record record;

		if (is_map || is_trimmed)
			event = live_record_parse(&watch->ordered.locator, &live, &record);
		if (event && is_map)
			TRY(mapped_files_hold(&watch->files, &record.mmap));
		if (event && is_trimmed)
			add_trimmed(&watch->trimmed, event, &record);
		else if (trims)
			bytes_put(&watch->trimmed, live.bytes.data, live.bytes.size);
	}
	TRY(bytes_check(&watch->trimmed));
	if (trims)
		records = bytes_span(&watch->trimmed);
	return watch->to_relay.add(watch->to_relay.context, records);
}

static struct perch_error *begin(void *context, struct recording *recording)
{
	const struct sink *relay = &((struct watch *)context)->to_relay;

	return relay->begin(relay->context, recording);
}

static struct perch_error *pause_adding(void *context, bool ends_round, enum sink_wish *wish)
{
	const struct sink *relay = &((struct watch *)context)->to_relay;

	return relay->pause(relay->context, ends_round, wish);
}

static struct perch_error *finish(void *context)
{
	const struct sink *relay = &((struct watch *)context)->to_relay;

	return relay->finish(relay->context);
}

void watch_open(struct watch *watch, const struct machine_options *options,
		const struct watcher *watcher, struct sink *sink)
{
	struct sink behind = { .begin = begin_behind,
			       .add = add_behind,
			       .pause = pause_behind,
			       .finish = finish_behind,
			       .context = watch };

	*watch =
		(struct watch){ .watcher = *watcher,
				.options = *options,
				.ordered = { .take = watcher->take, .context = watcher->context } };
	watch->options.is_live = true;
	relay_open(&watch->relay, &behind, &watch->to_relay);
	*sink = (struct sink){ .begin = begin,
			       .add = add,
			       .pause = pause_adding,
			       .finish = finish,
			       .context = watch };
}

void watch_release(struct watch *watch)
{
	relay_release(&watch->relay);
	ordered_release(&watch->ordered);
	machine_release(&watch->machine);
	symbols_release(&watch->symbols);
	mapped_files_release(&watch->files);
	bytes_release(&watch->trimmed);
}
