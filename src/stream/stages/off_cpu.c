#include "stream/stages/off_cpu.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "machine/callchain.h"
#include "machine/placeholder.h"
#include "stream/stages/blocked_stack.h"
#include "tracefmt/tracing.h"

static const uint64_t look_interval_ns = 50 * NS_PER_MS;
/* Below this, the delay of a wake-up can be most of a sleep, so all lengths are alike. */
static const uint64_t brief_sleep_ns = 10 * NS_PER_MS;
static const uint64_t longest_unstored_ns = NS_PER_SEC;

/* A thread's ip and call chain at some moment. A zeroed one is unknown. */
struct whereabouts {
	uint64_t ip;
	unsigned cpumode;
	VEC(uint64_t) callchain;
	uint32_t runtime_stack;
};

struct waiter {
	int32_t pid, tid, cpu;
	enum {
		RUNNING,
		SLEEPING,
		RUNNABLE,
		EXITED
	} state;
	uint64_t since;
	uint64_t run_time;    /* up to which its running has been counted; 0 if that is not known */
	uint64_t run_count;   /* of its returns to a CPU */
	int64_t uncovered_ns; /* what it has run, less the periods of its samples */
	uint64_t sleep_time; /* at which this sleep began; since moves on as its parts are stored */
	uint64_t gone_time;  /* by which it had been reaped; or 0 */
	bool is_presumed;    /* no record has shown yet that this thread is followed, and waits */
	bool has_exact_stack;
	struct whereabouts at_switch, last_running, last_sleeping;
	bool wants_look;
	uint64_t look_time; /* of a stack that is newer than the records so far; or 0 */
	struct blocked_stack looked;
	uint64_t sleeping_seen_time, sleeping_length; /* of the sleep that gave last_sleeping */
};

struct off_cpu {
	struct stage *stage;
	struct off_cpu_report *report;
	const struct recorded_event *switches, *wakeups; /* of the input */
	const struct recorded_event *waits; /* of the output: what the switches become */
	const struct recorded_event *clock; /* of the output, if it may not sample the kernel */
	uint64_t clock_period, cpu_count;
	size_t woken_tid_offset;
	struct map threads; /* from a tid to its struct waiter */
	uint64_t start_time, latest_time, loss_time, last_look_time;
};

static uint64_t now(const struct off_cpu *off_cpu)
{
	const struct attr *attr = &off_cpu->switches->attr;

	return attr->use_clockid ? clock_ns(attr->clockid) : off_cpu->latest_time;
}

static struct perch_error *find_woken_tid(struct off_cpu *off_cpu,
					  const struct recording *recording)
{
	AUTO(tracing_release) struct tracing tracing = {};

	TRY(tracing_load(&tracing, features_span(&recording->features, FEATURE_TRACING_DATA)));
	const struct trace_field *field =
		trace_format_field(tracing_find(&tracing, off_cpu->wakeups->attr.config), "pid");

	off_cpu->woken_tid_offset = field ? field->offset : SIZE_MAX;
	return NULL;
}

static struct perch_error *start(struct stage *stage)
{
	const struct recording *recording = stage->stream->input;
	struct recording *output = &stage->stream->output;
	struct off_cpu *off_cpu = stage->state;

	if (off_cpu->stage) /* an earlier part has done it */
		return NULL;
	off_cpu->stage = stage;
	off_cpu->report = stage->context;
	vec_for_each(each, &recording->events) {
		if (off_cpu->switches && text_equals((*each)->name, WAKEUP_EVENT_NAME))
			off_cpu->wakeups = *each;
		if (text_after((*each)->name, OFF_CPU_EVENT_NAME))
			off_cpu->switches = *each;
	}
	if (!off_cpu->switches || !recording->events.items[0]->attr.context_switch)
		return error_new("it takes Linux 4.3",
				 "this kernel does not tell of context switches");

	struct recorded_event *event = output->events.items[off_cpu->switches->index];

	event->name = OFF_CPU_EVENT_NAME;
	event->attr.sample_type |= PERF_SAMPLE_PERIOD;
	callchain_mark_unwound(&event->attr, false);
	output->events.items[0]->attr.context_switch = off_cpu->report->keeps_switch_records;
	off_cpu->waits = event;
	off_cpu->report->has_exact_stacks = !event->attr.exclude_kernel;
	off_cpu->start_time = now(off_cpu);

	const struct attr *first = &recording->events.items[0]->attr;

	if (attr_is_clock(first) && first->exclude_kernel && !first->exclude_user &&
	    first->sample_period && event->attr.exclude_kernel &&
	    !(first->sample_type & PERF_SAMPLE_READ)) {
		off_cpu->clock = output->events.items[0];
		off_cpu->clock_period =
			first->freq ? NS_PER_SEC / first->sample_period : first->sample_period;
		off_cpu->cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
	}
	return off_cpu->wakeups ? find_woken_tid(off_cpu, recording) : NULL;
}

static struct perch_error *get_waiter(struct off_cpu *off_cpu, int32_t pid, int32_t tid,
				      struct waiter **waiter)
{
	struct map_entry *entry = NEED(map_entry(&off_cpu->threads, (uint32_t)tid));

	*waiter = entry->pointer = entry->pointer ?: NEED(calloc(1, sizeof(**waiter)));
	(*waiter)->pid = pid;
	(*waiter)->tid = tid;
	return NULL;
}

static void forget_stacks(struct waiter *waiter)
{
	vec_release(&waiter->at_switch.callchain);
	vec_release(&waiter->last_running.callchain);
	vec_release(&waiter->last_sleeping.callchain);
	bytes_release(&waiter->looked.copy);
	*waiter = (struct waiter){ .pid = waiter->pid,
				   .tid = waiter->tid,
				   .state = waiter->state,
				   .run_time = waiter->run_time };
}

static void waiter_free(struct waiter *waiter)
{
	if (waiter)
		forget_stacks(waiter);
	free(waiter);
}

static struct perch_error *locate(struct off_cpu *off_cpu, const struct record *record,
				  struct whereabouts *where)
{
	struct record weightless = *record;
	struct unwound unwound;

	weightless.sample.period = 0; /* the machine may meet this sample again */
	TRY(machine_unwind(off_cpu->stage->stream->machine, &weightless, &unwound));
	TRY(vec_resize(&where->callchain, unwound.callchain.count));
	for (size_t i = 0; i < unwound.callchain.count; i++)
		where->callchain.items[i] = unwound.callchain.items[i];
	where->runtime_stack = unwound.runtime_stack;
	where->ip = record->sample.ip;
	where->cpumode = record_cpumode(record);
	return NULL;
}

/* Only now are the maps those of the moment of the look. */
static struct perch_error *use_look(struct off_cpu *off_cpu, struct waiter *waiter)
{
	struct recorded_event event = { .attr.sample_type = PERF_SAMPLE_STACK_USER };
	struct record record = { .type = PERF_RECORD_SAMPLE,
				 .misc = PERF_RECORD_MISC_USER,
				 .event = &event };

	record.sample = (struct sample){ .pid = waiter->pid, .tid = waiter->tid };
	blocked_stack_lend(&waiter->looked, &record.sample);
	TRY(locate(off_cpu, &record, &waiter->last_sleeping));
	bytes_release(&waiter->looked.copy);
	waiter->sleeping_seen_time = waiter->look_time;
	waiter->look_time = waiter->sleeping_length = 0;
	return NULL;
}

/*
 * Looks are samples of the sleeps. Each stands for the sleep that it met and, until the next look,
 * for those of a like length: the turns of a loop. Any other sleep gets no stack.
 */
static const struct whereabouts *best_stack(struct waiter *waiter, uint64_t time)
{
	static const struct whereabouts nowhere;
	uint64_t length = time - waiter->sleep_time;

	if (waiter->has_exact_stack)
		return &waiter->at_switch;
	if (waiter->state != SLEEPING)
		return &waiter->last_running;
	if (waiter->sleeping_seen_time >= waiter->sleep_time)
		waiter->sleeping_length = length;
	if (MAX(length, waiter->sleeping_length) >
	    MAX(2 * MIN(length, waiter->sleeping_length), brief_sleep_ns))
		return &nowhere;
	return &waiter->last_sleeping;
}

/* Stores the wait up to @time as one sample. */
static struct perch_error *store(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	if (waiter->state == RUNNING || waiter->state == EXITED || !waiter->since ||
	    time <= waiter->since)
		return NULL;
	if (waiter->look_time && waiter->look_time <= time)
		TRY(use_look(off_cpu, waiter));

	const struct whereabouts *where = best_stack(waiter, time);
	struct record record = { .type = PERF_RECORD_SAMPLE,
				 .misc = where->cpumode ?: PERF_RECORD_MISC_USER };

	record.misc |= waiter->state == RUNNABLE ? MISC_RUNNABLE : 0;
	record.sample = (struct sample){
		.ip = where->ip,
		.pid = waiter->pid,
		.tid = waiter->tid,
		.time = time,
		.id = off_cpu->switches->ids.items[0],
		.cpu = waiter->cpu,
		.period = time - waiter->since,
		.callchain = { .items = where->callchain.items, .count = where->callchain.count },
		.runtime_stack = where->runtime_stack,
	};
	off_cpu->report->total_ns += record.sample.period;
	if (!waiter->has_exact_stack && where->ip)
		off_cpu->report->approximate_ns += record.sample.period;
	else if (!where->ip && waiter->state == SLEEPING)
		off_cpu->report->stackless_ns += record.sample.period;
	off_cpu->report->doubtful_count += off_cpu->loss_time > waiter->since;
	waiter->since = time;
	record.event = off_cpu->waits;
	return stage_pass_changed(off_cpu->stage, &record);
}

static struct perch_error *store_kernel_time(struct off_cpu *off_cpu, const struct waiter *waiter,
					     const struct sample *moment, uint64_t period)
{
	static const struct recorded_event plain = { .attr.sample_type = PERF_SAMPLE_CALLCHAIN };
	const unaligned_u64 callchain[] = { PERF_CONTEXT_KERNEL, KERNEL_TIME_ADDRESS };
	struct record record = { .type = PERF_RECORD_SAMPLE,
				 .misc = PERF_RECORD_MISC_KERNEL,
				 .event = &plain };
	struct unwound unused;

	record.sample = (struct sample){
		.ip = KERNEL_TIME_ADDRESS,
		.pid = waiter->pid,
		.tid = waiter->tid,
		.time = moment->time,
		.id = off_cpu->clock->ids.items[0],
		.cpu = moment->cpu,
		.period = period,
		.callchain = { .items = callchain, .count = COUNT_OF(callchain) },
		.raw = { (const uint8_t *)"\0\0\0", 4 }, /* as the kernel pads it */
	};
	TRY(machine_unwind(off_cpu->stage->stream->machine, &record,
			   &unused)); /* so that it counts for health */
	record.event = off_cpu->clock;
	return stage_pass_changed(off_cpu->stage, &record);
}

/*
 * The clock runs on in the kernel, and drops the samples that fall there. So what a thread has run
 * beyond its samples was in the kernel, but for an unfinished period on each CPU that it has used.
 * At a switch the kernel may also swap two threads' clocks, which adds the error of a random walk.
 */
static struct perch_error *count_running(struct off_cpu *off_cpu, struct waiter *waiter,
					 const struct record *record)
{
	bool is_switch = record_is_switch(record);
	bool is_out = is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool is_tick = record->type == PERF_RECORD_SAMPLE && !record->event->index;
	uint64_t time = record->sample.time, period = off_cpu->clock_period;

	if (is_switch && !is_out)
		waiter->run_count++;
	else if (waiter->run_time > off_cpu->loss_time)
		waiter->uncovered_ns += (int64_t)(time - waiter->run_time - (is_tick ? period : 0));
	waiter->run_time = is_out || record->type == PERF_RECORD_EXIT ? 0 : time;

	uint64_t doubtful = MIN(waiter->run_count + 1, off_cpu->cpu_count) +
			    (uint64_t)sqrt((double)waiter->run_count);
	int64_t missed = waiter->uncovered_ns / (int64_t)period - (int64_t)doubtful;

	/* One sample stands for them all, if it can have a period of its own. */
	for (int64_t each = off_cpu->clock->attr.sample_type & PERF_SAMPLE_PERIOD ? missed : 1;
	     missed > 0; missed -= each) {
		TRY(store_kernel_time(off_cpu, waiter, &record->sample, each * period));
		waiter->uncovered_ns -= each * (int64_t)period;
	}
	return NULL;
}

/* It is seen to run. Unless @is_switch, the record of its return was lost, or it never waited. */
static struct perch_error *end_wait(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time,
				    bool is_switch)
{
	bool is_unknown = !is_switch && (waiter->is_presumed || off_cpu->loss_time > waiter->since);

	if (waiter->state == RUNNING || waiter->state == EXITED)
		return NULL;
	if (is_unknown)
		off_cpu->report->doubtful_count += !waiter->is_presumed;
	else
		TRY(store(off_cpu, waiter, time));
	off_cpu->report->unseen_wakeups += is_switch && waiter->state == SLEEPING;
	waiter->state = RUNNING;
	waiter->is_presumed = waiter->has_exact_stack = false;
	return NULL;
}

static struct perch_error *take_switch(struct off_cpu *off_cpu, struct waiter *waiter,
				       const struct record *record)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	TRY(end_wait(off_cpu, waiter, record->sample.time, !is_out));
	if (!is_out || waiter->state == EXITED)
		return NULL;
	waiter->state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RUNNABLE : SLEEPING;
	waiter->since = waiter->sleep_time = record->sample.time;
	waiter->cpu = record->sample.cpu;
	waiter->wants_look = !waiter->has_exact_stack;
	return NULL;
}

static struct perch_error *take_wakeup(struct off_cpu *off_cpu, const struct sample *sample)
{
	struct cursor payload = cursor_over(sample->raw.data, sample->raw.size, false);

	cursor_take(&payload, off_cpu->woken_tid_offset, 1);
	struct waiter *woken = map_pointer(&off_cpu->threads, cursor_u32(&payload));

	if (!woken || woken->state != SLEEPING)
		return NULL;
	TRY(store(off_cpu, woken, sample->time));
	woken->state = RUNNABLE;
	return NULL;
}

static struct perch_error *take_sample(struct off_cpu *off_cpu, struct waiter *waiter,
				       const struct record *record)
{
	TRY(end_wait(off_cpu, waiter, record->sample.time, false));
	if (waiter->state == EXITED)
		return NULL;
	if (record->event == off_cpu->switches) {
		waiter->has_exact_stack = true;
		return locate(off_cpu, record, &waiter->at_switch);
	}
	return off_cpu->switches->attr.exclude_kernel
		       ? locate(off_cpu, record, &waiter->last_running)
		       : NULL;
}

/* One with no time tells of a thread that was there before. */
static void take_fork(struct off_cpu *off_cpu, struct waiter *waiter, uint64_t time)
{
	if (!time && waiter->since)
		return;
	forget_stacks(waiter);
	waiter->run_time = 0;
	waiter->state = time ? RUNNABLE : SLEEPING;
	waiter->since = waiter->sleep_time = time ?: off_cpu->start_time;
	waiter->is_presumed = true;
	waiter->wants_look = !time;
}

static struct perch_error *take(struct off_cpu *off_cpu, const struct record *record)
{
	bool is_switch = record_is_switch(record);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
	int32_t tid = is_task ? record->task.tid : record->sample.tid;
	struct waiter *waiter;

	off_cpu->latest_time = MAX(off_cpu->latest_time, record->sample.time);
	if (record->type == PERF_RECORD_LOST)
		off_cpu->loss_time = off_cpu->latest_time;
	if (is_sample && record->event == off_cpu->wakeups)
		return take_wakeup(off_cpu, &record->sample);
	if (tid <= 0 || !(is_switch || is_sample || is_task || record->type == PERF_RECORD_COMM))
		return NULL;
	TRY(get_waiter(off_cpu, is_task ? record->task.pid : record->sample.pid, tid, &waiter));
	if (off_cpu->clock && record->sample.time && record->type != PERF_RECORD_FORK &&
	    tid == record->sample.tid)
		TRY(count_running(off_cpu, waiter, record));
	if (is_switch || is_sample)
		return is_switch ? take_switch(off_cpu, waiter, record)
				 : take_sample(off_cpu, waiter, record);
	if (record->type == PERF_RECORD_FORK) {
		const struct map_entry *parent =
			map_find(&off_cpu->threads, (uint32_t)record->task.parent_tid);

		if (parent &&
		    record->sample.time) /* the child may end with its unfinished period */
			((struct waiter *)parent->pointer)->uncovered_ns -=
				(int64_t)off_cpu->clock_period;
		take_fork(off_cpu, waiter, record->sample.time);
	} else if (record->type == PERF_RECORD_EXIT || record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		waiter->state = record->type == PERF_RECORD_EXIT ? EXITED : RUNNING;
		forget_stacks(waiter);
	}
	return NULL;
}

static bool is_passed_on(const struct off_cpu *off_cpu, const struct record *record)
{
	if (record_is_switch(record))
		return off_cpu->report->keeps_switch_records;
	return record->type != PERF_RECORD_SAMPLE ||
	       (record->event != off_cpu->switches && record->event != off_cpu->wakeups);
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	batch_for_each(record, batch) {
		TRY(take(stage->state, record));
		if (is_passed_on(stage->state, record))
			TRY(stage_pass_one(stage, record));
	}
	return NULL;
}

static struct perch_error *look_at(struct off_cpu *off_cpu, struct waiter *waiter)
{
	struct runtimes *runtimes = off_cpu->stage->stream->runtimes;
	enum blocked_state state;

	TRY(blocked_stack_read(&waiter->looked, waiter->pid, waiter->tid, &state));
	if (state == BLOCKED_THERE && runtimes)
		TRY(runtimes_look(runtimes, waiter->pid, waiter->tid));
	if (state == BLOCKED_THERE &&
	    !blocked_stack_holds(&waiter->looked, waiter->pid, waiter->tid))
		state = BLOCKED_NOT;
	waiter->look_time = state == BLOCKED_THERE ? now(off_cpu) : 0;
	waiter->wants_look = false;
	waiter->is_presumed &= state != BLOCKED_THERE;
	return NULL;
}

/* A thread still runs for a while after its EXIT record, and with -a its switches are seen. */
static bool has_no_more_records(const struct off_cpu *off_cpu, struct waiter *waiter)
{
	if (waiter->state != EXITED)
		return false;
	if (!waiter->gone_time && kill(waiter->tid, 0) < 0 && errno == ESRCH)
		waiter->gone_time = now(off_cpu);
	return waiter->gone_time && waiter->gone_time < off_cpu->latest_time;
}

/* Looks at sleeping threads, and stores what long waits have come to. */
static struct perch_error *idle(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;
	uint64_t time = clock_ns(CLOCK_MONOTONIC);

	if (time - off_cpu->last_look_time < look_interval_ns)
		return NULL;
	off_cpu->last_look_time = time;
	for (size_t i = off_cpu->threads.entries.count; i--;) {
		struct map_entry *entry = &off_cpu->threads.entries.items[i];
		struct waiter *waiter = entry->pointer;

		if (has_no_more_records(off_cpu, waiter)) {
			waiter_free(waiter);
			map_remove(&off_cpu->threads, entry);
			continue;
		}
		if (waiter->look_time && waiter->look_time <= off_cpu->latest_time)
			TRY(use_look(off_cpu, waiter));
		if (waiter->state == SLEEPING && waiter->wants_look && !waiter->look_time)
			TRY(look_at(off_cpu, waiter));
		if (!waiter->is_presumed &&
		    waiter->since + longest_unstored_ns < off_cpu->latest_time)
			TRY(store(off_cpu, waiter, off_cpu->latest_time));
	}
	return NULL;
}

/* Stores every wait up to now. Another part may follow. */
static struct perch_error *finish(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;
	uint64_t end = now(off_cpu);

	vec_for_each(entry, &off_cpu->threads.entries) {
		struct waiter *waiter = entry->pointer;

		if (waiter->state == SLEEPING && waiter->wants_look && !waiter->look_time)
			TRY(look_at(off_cpu, waiter));
		if (waiter->look_time)
			TRY(use_look(off_cpu, waiter));
		if (!waiter->is_presumed)
			TRY(store(off_cpu, waiter, end));
	}
	return NULL;
}

static void release(struct stage *stage)
{
	struct off_cpu *off_cpu = stage->state;

	vec_for_each(entry, &off_cpu->threads.entries)
		waiter_free(entry->pointer);
	map_release(&off_cpu->threads);
}

const struct stage_type off_cpu_stage = {
	.state_size = sizeof(struct off_cpu),
	.start = start,
	.feed = feed,
	.idle = idle,
	.finish = finish,
	.release = release,
};

void off_cpu_warn(const struct off_cpu_report *report, const struct notes *notes)
{
	const char *why = !report->has_exact_stacks
				  ? "exact ones take root, or 'sysctl kernel.perf_event_paranoid=1'"
				  : "those threads were asleep before the recording began";

	if (report->approximate_ns * 100 > report->total_ns)
		note(notes, NOTE_WARNING,
		     "the stacks of %.0f%% of the off-CPU time are approximate, as they are "
		     "sampled, not taken at each switch; %s",
		     100.0 * report->approximate_ns / report->total_ns, why);
	if (report->stackless_ns * 100 > report->total_ns)
		note(notes, NOTE_WARNING, "%.0f%% of the off-CPU time has no stack; %s",
		     100.0 * report->stackless_ns / report->total_ns, why);
	if (report->doubtful_count)
		note(notes, NOTE_WARNING,
		     "records were lost during %" PRIu64
		     " waits, which are left out or may be too long; raise -m, or use -g",
		     report->doubtful_count);
	if (report->unseen_wakeups)
		note(notes, NOTE_INFO,
		     "%" PRIu64
		     " wake-up%s not seen, so any wait for a CPU that followed counts as "
		     "sleep; record with -a, as root, to see them all",
		     report->unseen_wakeups, report->unseen_wakeups == 1 ? " was" : "s were");
}
