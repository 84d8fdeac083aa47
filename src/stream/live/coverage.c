#include "stream/live/coverage.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "capture/proc.h"
#include "machine/placeholder.h"
#include "stream/live/session_attrs.h"

enum {
	GAP_ONE_IN = 10,	 /* a gap matters from a tenth of the time on, */
	LEAST_GAP_NS = 20000000, /* and from this much */
	LEAST_GAP_PERIODS = 4,
	EXIT_NS = 250000, /* about the most of a small task's start and exit that its events miss */
	READING_INTERVAL_NS = 10000000,
	TENDING_INTERVAL_NS = 100000000, /* of the faster clock */
	READING_COST_ONE_IN = 50,	 /* with many counters, they are read less often */
	BOOST_RING_NS = 20000000, /* a ring must hold this much of the faster clock's stacks */
	MOST_PLACEHOLDERS = 10000,
};

/* Whether the periods of its samples should add up to all the time that the tracker sees. */
static bool measures_cpu_time(const struct session *session, const struct event *event)
{
	const struct attr *attr = &event->attr;

	if (!attr->sample_period || attr->write_backward || event->cgroup || attr->exclude_idle ||
	    (attr->sample_type & PERF_SAMPLE_READ) ||
	    attr->inherit != tracker_attr(session)->inherit)
		return false;
	if (attr_is_clock(attr))
		return !event->cpus.count;
	return event_is_cycles(event) && (!attr->freq || (attr->sample_type & PERF_SAMPLE_PERIOD));
}

/* Only the default rate is ours to change. The recording could not list the faster clock's ids. */
static bool may_boost(const struct session *session)
{
	const struct sampling_options *options = &session->options.sampling;
	const struct event *event = &session->list->events.items[0];
	const struct attr *attr = &event->attr;

	return session->coverage.accounts.items[0].is_kept && attr_is_clock(attr) &&
	       attr->inherit && !options->frequency && !event->overrides.frequency && attr->freq &&
	       (attr->sample_type & PERF_SAMPLE_PERIOD) &&
	       !(attr->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) &&
	       !attr->context_switch && !attr->defer_output && !attr->inherit_stat &&
	       !session->target.tids.count && !session->target.spared_tid &&
	       session->rings.size >= (uint64_t)attr->sample_stack_user *
					      (BOOST_RING_NS / BOOST_SHORTEST_PERIOD_NS);
}

struct perch_error *coverage_open(struct session *session)
{
	struct coverage *coverage = &session->coverage;

	for (size_t i = 0; i + 1 < session->list->events.count; i++)
		TRY(vec_push(&coverage->accounts,
			     (struct account){
				     .is_kept = measures_cpu_time(session,
								  &session->list->events.items[i]),
				     .period_offset = sample_field_offset(session_attr(session, i),
									  PERF_SAMPLE_PERIOD) }));
	coverage->may_boost = may_boost(session);
	coverage->is_on = session->target.workload && !session->options.sampling.starts_later;
	return NULL;
}

void coverage_release(struct coverage *coverage)
{
	boost_release(&coverage->boost);
	vec_release(&coverage->accounts);
	vec_release(&coverage->moments);
}

struct perch_error *coverage_see(struct coverage *coverage, const struct locator *locator,
				 struct span records)
{
	struct record record;

	for (struct live_record live; live_record_next(&records, &live);) {
		uint32_t type = live.header.type;
		const struct recorded_event *event;

		if (type == PERF_RECORD_SAMPLE &&
		    (event = locator_event(locator, type, live.bytes))) {
			struct account *account = &coverage->accounts.items[event->index];
			struct field_offsets period = { .in_sample = account->period_offset };

			account->covered += locator_field(locator, period, type, live.bytes)
						    ?: event->attr.sample_period;
		} else if (type == PERF_RECORD_EXIT || type == PERF_RECORD_THROTTLE) {
			if (!live_record_parse(locator, &live, &record))
				continue;
			coverage->exits += type == PERF_RECORD_EXIT;
			coverage->process_exits +=
				type == PERF_RECORD_EXIT && record.task.pid == record.task.tid;
			coverage->latest.cpu = record.sample.cpu;
			TRY(vec_push(&coverage->moments,
				     (struct moment){ record.sample.time, record.sample.cpu }));
		}
		coverage->latest.time =
			MAX(coverage->latest.time, locator_time(locator, type, live.bytes));
	}
	return NULL;
}

static struct mishaps mishaps_so_far(const struct session *session)
{
	struct lost_records losses = loss_counts_total(&session->loss_counts);

	/* On whole CPUs, a period that one task leaves unfinished goes on in the next. */
	return (struct mishaps){ .exits = session->target.is_cpu_wide ? 0 : session->coverage.exits,
				 .throttlings = losses.throttlings,
				 .lost_samples = losses.samples };
}

static struct mishaps mishaps_since(const struct session *session,
				    const struct reading_point *point)
{
	struct mishaps now = mishaps_so_far(session);

	return (struct mishaps){ .exits = now.exits - point->mishaps.exits,
				 .throttlings = now.throttlings - point->mishaps.throttlings,
				 .lost_samples = now.lost_samples - point->mishaps.lost_samples };
}

/* A task that ends leaves at most a period unsampled on each CPU, and few run on more than two. */
static uint64_t most_lost_to_exits(uint64_t exits, uint64_t period_ns)
{
	return exits * (2 * period_ns + EXIT_NS);
}

static bool keeps_any_account(const struct coverage *coverage)
{
	vec_for_each(account, &coverage->accounts)
		if (account->is_kept)
			return true;
	return false;
}

static bool has_cause_to_read(const struct session *session)
{
	const struct coverage *coverage = &session->coverage;
	struct mishaps fresh = mishaps_since(session, &coverage->window_start);

	for (size_t i = 0; i < coverage->accounts.count; i++)
		if (coverage->accounts.items[i].is_kept &&
		    (coverage->boost.period_ns || fresh.throttlings ||
		     (coverage->accounts.items[i].was_short && coverage->moments.count) ||
		     most_lost_to_exits(fresh.exits, time_used_period_ns(session, i)) >=
			     LEAST_GAP_NS))
			return true;
	return false;
}

struct perch_error *coverage_read(struct session *session, bool is_final)
{
	struct coverage *coverage = &session->coverage;
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	if (!coverage->is_on || !keeps_any_account(coverage) ||
	    (!is_final && (start_ns < coverage->next_reading_ns || !has_cause_to_read(session))))
		return NULL;
	uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	TRY(time_used_read(session, true));
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	coverage->next_reading_ns =
		start_ns + MAX(READING_INTERVAL_NS, cost_ns * READING_COST_ONE_IN);
	coverage->has_reading = true;
	coverage->is_final |= is_final;
	return NULL;
}

struct perch_error *coverage_switch(struct session *session, bool on)
{
	struct coverage *coverage = &session->coverage;

	if (on == coverage->is_on)
		return NULL;
	if (keeps_any_account(coverage))
		TRY(on ? time_used_read(session, false) : coverage_read(session, true));
	coverage->is_on = on;
	boost_release(&coverage->boost);
	return NULL;
}

/* These come before each run of placeholders, so that each part of a recording stands alone. */
static void introduce_placeholders(struct bytes *out, const struct attr *attr)
{
	record_emit(out, attr,
		    &(struct record){ .type = PERF_RECORD_COMM,
				      .comm = { .pid = PLACEHOLDER_PID,
						.tid = PLACEHOLDER_PID,
						.name = PLACEHOLDER_NAME } });
	record_emit(out, attr,
		    &(struct record){ .type = attr->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
				      .misc = PERF_RECORD_MISC_USER,
				      .mmap = { .pid = PLACEHOLDER_PID,
						.tid = PLACEHOLDER_PID,
						.start = PLACEHOLDER_ADDRESS,
						.size = PLACEHOLDER_ADDRESS,
						.protection = PROT_READ | PROT_EXEC,
						.flags = MAP_PRIVATE,
						.path = PLACEHOLDER_NAME } });
}

/*
 * Adds as many as there would have been samples, so that counts of samples are right too. They are
 * shared out among the moments at which time went missing.
 */
static struct perch_error *add_placeholders(struct session *session, size_t index, uint64_t gap,
					    uint64_t period, enum unsampled_cause cause,
					    struct record_queue *queue)
{
	struct coverage *coverage = &session->coverage;
	const struct attr *attr = &session->recording.events.items[index]->attr;
	const unaligned_u64 address = PLACEHOLDER_ADDRESS + cause;
	struct record record = { .type = PERF_RECORD_SAMPLE, .misc = PERF_RECORD_MISC_USER };
	AUTO(bytes_release) struct bytes records = {};

	if (coverage->accounts.items[index].period_offset)
		period = MAX(period, gap / MOST_PLACEHOLDERS);
	sample_clear(attr, &record.sample);
	record.sample.ip = address;
	record.sample.callchain = (struct words){ .items = &address, .count = 1 };
	record.sample.pid = record.sample.tid = PLACEHOLDER_PID;
	record.sample.id = record.sample.stream_id =
		session->counters.events.items[index].counters.items[0].id;
	record.sample.period = period;
	record.sample.raw =
		(struct span){ (const uint8_t *)"\0\0\0", 4 }; /* as the kernel pads it */
	for (uint64_t count = gap / period, done = 0; done < count;) {
		records.size = 0;
		introduce_placeholders(&records, &session->recording.events.items[0]->attr);
		for (uint64_t end = MIN(count, done + MOST_PLACEHOLDERS); done < end; done++) {
			struct moment moment =
				coverage->moments.count
					? coverage->moments
						  .items[done * coverage->moments.count / count]
					: coverage->latest;

			record.sample.time = moment.time;
			record.sample.cpu = moment.cpu;
			record_emit(&records, attr, &record);
		}
		TRY(bytes_check(&records));
		TRY(record_queue_add(queue, bytes_span(&records)));
	}
	coverage->accounts.items[index].covered += gap - gap % period;
	coverage->accounts.items[index].is_short |= gap >= period;
	coverage->has_placeholders |= gap >= period;
	return NULL;
}

static struct perch_error *add_omission(const struct session *session, enum omission omission,
					struct record_queue *queue)
{
	AUTO(bytes_release) struct bytes bytes = {};
	struct record record = {};

	omission_store(omission, &record);
	record_emit(&bytes, &session->recording.events.items[0]->attr, &record);
	TRY(bytes_check(&bytes));
	return record_queue_add(queue, bytes_span(&bytes));
}

/*
 * A gap needs a cause. With none it is time that a hypervisor took, or noise in the scheduler's
 * split between user space and the kernel. Narrows *@gap_ns to what the cause can explain.
 */
static enum unsampled_cause find_cause(const struct session *session, const struct mishaps *mishaps,
				       uint64_t period_ns, uint64_t *gap_ns)
{
	/* All exits count, as a child's time may be charged long after it was used. */
	uint64_t by_exits = most_lost_to_exits(mishaps_so_far(session).exits, period_ns);

	if (mishaps->throttlings && *gap_ns > most_lost_to_exits(mishaps->exits, period_ns))
		return UNSAMPLED_THROTTLED;
	*gap_ns = MIN(*gap_ns,
		      by_exits + time_used_ns(&session->time_used) - session->time_used.tracked_ns);
	if (*gap_ns <= 2 * by_exits)
		return UNSAMPLED_SHORT_TASKS;
	return session->escapes.count ? UNSAMPLED_LET_GO : UNSAMPLED_UNCOUNTED;
}

/*
 * The scheduler books all the time of a process that met no tick as user time. So up to a tick for
 * each process that ended is no proof of a gap in a clock that samples only user space.
 */
static struct perch_error *excuse_unknown_mode(struct session *session, struct account *account,
					       uint64_t used, struct record_queue *queue)
{
	struct coverage *coverage = &session->coverage;
	uint64_t most = MAX(coverage->process_exits, 1) - 1; /* one is the command's own */
	uint64_t excused = MIN(used - account->covered,
			       most * session->time_used.tick_ns - account->unknown_mode);

	account->covered += excused;
	account->unknown_mode += excused;
	if (coverage->has_told_of_mode ||
	    account->unknown_mode < MAX(LEAST_GAP_NS, used / GAP_ONE_IN))
		return NULL;
	coverage->has_told_of_mode = true;
	return add_omission(session, OMISSION_UNKNOWN_MODE, queue);
}

/* Once a gap matters, each reading fills what has been added to it, while that can be dated. */
static struct perch_error *fill_gap(struct session *session, size_t index, uint64_t used,
				    struct record_queue *queue)
{
	struct coverage *coverage = &session->coverage;
	struct account *account = &coverage->accounts.items[index];
	const struct attr *attr = session_attr(session, index);
	struct mishaps mishaps = mishaps_since(session, &coverage->window_start);
	uint64_t period_ns = time_used_period_ns(session, index);
	uint64_t whole = used - (coverage->is_final ? 0 : MIN(used, account->used_before_window));
	double per_ns =
		attr_is_clock(attr) ? 1 : (double)used / MAX(time_used_ns(&session->time_used), 1);
	uint64_t period = attr->freq ? (uint64_t)(per_ns * period_ns) : attr->sample_period;

	/* Lost samples are reported as such, and need no placeholders. */
	account->covered += mishaps_since(session, &coverage->last_reading).lost_samples * period;
	if (used <= account->covered || !period)
		return NULL;
	if (attr_is_clock(attr) && attr->exclude_kernel && session->target.workload)
		TRY(excuse_unknown_mode(session, account, used, queue));
	uint64_t gap_ns = (uint64_t)((used - account->covered) / per_ns);
	enum unsampled_cause cause = find_cause(session, &mishaps, period_ns, &gap_ns);
	uint64_t gap = (uint64_t)(gap_ns * per_ns);
	bool matters = gap >= whole / GAP_ONE_IN && gap_ns >= LEAST_GAP_NS &&
		       gap >= LEAST_GAP_PERIODS * period;

	matters |= coverage->is_final && coverage->has_placeholders && gap_ns >= LEAST_GAP_NS;
	if (!matters && !account->is_short && !account->was_short)
		return NULL;
	if (!matters && cause != UNSAMPLED_THROTTLED)
		gap = MIN(gap, (uint64_t)(per_ns *
					  most_lost_to_exits(coverage->moments.count, period_ns)));
	return add_placeholders(session, index, gap, coverage->boost.period_ns ?: period, cause,
				queue);
}

/* A gap that is left by now does not matter, unless it is the rest of one that did. */
static void close_window(struct account *account, uint64_t used)
{
	if (!account->is_short)
		account->covered = MAX(account->covered, used);
	account->used_before_window = used;
	account->was_short = account->is_short;
	account->is_short = false;
}

/* The processes that the events follow now. The pid of one that has ended may be another's. */
static struct perch_error *list_followed_threads(const struct session *session, id_list *tids)
{
	AUTO(map_release) struct map threads_of_pid = {};

	vec_for_each(thread, &session->target.threads)
		NEED(map_entry(&threads_of_pid, thread->pid))->number++;
	vec_for_each(change, &session->loss_counts.threads_of_pid.entries)
		NEED(map_entry(&threads_of_pid, change->key))->number += change->number;
	vec_for_each(process, &threads_of_pid.entries)
		if ((int64_t)process->number > 0)
			TRY(proc_list_threads((pid_t)process->key, tids));
	return NULL;
}

static struct perch_error *tend_boost(struct session *session)
{
	struct coverage *coverage = &session->coverage;
	const struct opened_event *usual = &session->counters.events.items[0];
	uint64_t exits = mishaps_since(session, &coverage->last_tending).exits;
	uint64_t ran_ns = session->time_used.tracked_ns - coverage->last_tending.tracked_ns;
	struct lost_records losses = loss_counts_total(&session->loss_counts);
	AUTO(vec_release) id_list tids = {};

	if (ran_ns >= 2 * exits * time_used_period_ns(session, 0) || losses.samples ||
	    losses.task_records || losses.throttlings || !boost_is_allowed())
		return boost_end(&coverage->boost, usual);
	if (!coverage->boost.period_ns)
		note(session->options.notes, NOTE_DETAIL,
		     "sampling faster, as tasks run for only %llu us on average",
		     (unsigned long long)(ran_ns / exits / 1000));
	TRY(list_followed_threads(session, &tids));
	coverage->boost.hook = &session->hook;
	return boost_renew(&coverage->boost, usual, session_attr(session, 0), &tids);
}

/* Long enough for a tenth of it to be a gap that matters. */
static uint64_t shortest_window_ns(const struct session *session)
{
	uint64_t gap_ns = LEAST_GAP_NS;

	for (size_t i = 0; i < session->coverage.accounts.count; i++)
		if (session->coverage.accounts.items[i].is_kept)
			gap_ns = MAX(gap_ns, LEAST_GAP_PERIODS * time_used_period_ns(session, i));
	return GAP_ONE_IN * gap_ns;
}

static struct perch_error *use_reading(struct session *session, struct record_queue *queue)
{
	struct coverage *coverage = &session->coverage;
	struct reading_point now = { session->time_used.tracked_ns, mishaps_so_far(session) };
	bool ends_window =
		coverage->is_final ||
		now.tracked_ns - coverage->window_start.tracked_ns >= shortest_window_ns(session);
	uint64_t time = clock_ns(CLOCK_MONOTONIC);
	bool is_short = false;

	for (size_t i = 0; i < coverage->accounts.count; i++) {
		struct account *account = &coverage->accounts.items[i];
		uint64_t used = time_used_by_event(session, i);

		if (!account->is_kept)
			continue;
		TRY(fill_gap(session, i, used, queue));
		is_short |= account->is_short;
		if (ends_window)
			close_window(account, used);
	}
	if (is_short)
		coverage->moments.count = 0;
	if (ends_window)
		coverage->window_start = now;
	if (coverage->may_boost && coverage->is_on && time >= coverage->next_tending_ns) {
		TRY(tend_boost(session));
		coverage->last_tending = now;
		coverage->next_tending_ns = time + TENDING_INTERVAL_NS;
	}
	coverage->last_reading = now;
	coverage->has_told_of_mode &= !coverage->is_final;
	coverage->has_reading = coverage->is_final = false;
	return NULL;
}

/* Readers put records in order across two rounds only (data/order.h), and a drain is a round. */
static void forget_old_moments(struct coverage *coverage)
{
	size_t kept = 0;

	coverage->newest_of_drain[1] = coverage->newest_of_drain[0];
	coverage->newest_of_drain[0] = coverage->latest.time;
	vec_for_each(moment, &coverage->moments)
		if (moment->time > coverage->newest_of_drain[1])
			coverage->moments.items[kept++] = *moment;
	coverage->moments.count = kept;
}

struct perch_error *coverage_fill(struct session *session, struct record_queue *queue)
{
	struct coverage *coverage = &session->coverage;

	/* An exec whose mappings were lost looks like an escape. */
	for (; coverage->told_escapes < session->escapes.count; coverage->told_escapes++)
		if (!loss_counts_total(&session->loss_counts).task_records)
			TRY(add_omission(session, OMISSION_LET_GO, queue));
	if (coverage->has_reading)
		TRY(use_reading(session, queue));
	forget_old_moments(coverage);
	return NULL;
}
