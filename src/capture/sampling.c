/* capture/sampling.c: from what the user asked for to the attrs that sample it. */
#include "capture/sampling.h"

#include <inttypes.h>

#include "abi/sample.h"
#include "arch/arch.h"
#include "base/text.h"
#include "capture/proc.h"
#include "event/load_latency.h"
#include "event/pmu.h"
#include "event/topdown.h"

enum {
	DEFAULT_FREQUENCY = 4000,
	STACKS_PER_WAKEUP = 32, /* they fill a ring fast, so do not wait until half of it is full */
	MOST_THREADS_TO_WAKE = 256,
	SHORTEST_CLOCK_PERIOD = 10000, /* the kernel waits that long, but credits what was asked */
	BOTH_TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
};

struct plan {
	struct event_list *list;
	const struct target *target;
	const struct sampling_options *options;
	const struct notes *notes;
	bool has_lowered_frequency;
};

/* The event's own term, else the command's flag, else @otherwise. */
static bool decide(int term, enum choice flag, bool otherwise)
{
	return term ? term > 0 : flag ? flag == CHOICE_ON : otherwise;
}

/* To wake us the kernel visits each counter that shares the ring, and the target pays for that. */
static bool wakes_cheaply(const struct plan *plan)
{
	return plan->options->per_thread || plan->target->threads.count <= MOST_THREADS_TO_WAKE;
}

/* The kernel handles each hit of these itself, where a PMU would count down to an overflow. */
static bool is_hit_by_hit(const struct attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

static struct perch_error *set_frequency(struct plan *plan, struct attr *attr, uint64_t wanted)
{
	uint64_t limit = proc_kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);

	attr->freq = 1;
	attr->sample_period = MIN(wanted, limit);
	if (wanted <= limit || wanted == FREQUENCY_HIGHEST || plan->has_lowered_frequency)
		return NULL;
	if (plan->options->strict_frequency)
		return error_new("lower -F, or raise kernel.perf_event_max_sample_rate",
				 "%" PRIu64 " Hz is over the kernel's limit of %" PRIu64, wanted,
				 limit);
	note(plan->notes, NOTE_WARNING,
	     "sampling at %" PRIu64 " Hz, not %" PRIu64
	     ": that is the limit in kernel.perf_event_max_sample_rate",
	     limit, wanted);
	plan->has_lowered_frequency = true;
	return NULL;
}

static struct perch_error *set_rate(struct plan *plan, struct event *event)
{
	const struct sampling_options *options = plan->options;
	bool has_term = event->overrides.period || event->overrides.frequency;
	uint64_t period = has_term ? event->overrides.period : options->period;
	uint64_t frequency = has_term ? event->overrides.frequency : options->frequency;
	struct attr *attr = &event->attr;

	if (!period && !frequency)
		period = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT
				 ? 1
				 : event->default_period;
	if (period > INT64_MAX)
		return error_new(NULL, "a period of %" PRIu64 " is over the limit of 2^63 - 1",
				 period);
	if (period && period < SHORTEST_CLOCK_PERIOD && attr_is_clock(attr)) {
		note(plan->notes, NOTE_WARNING,
		     "sampling %s every %d ns, not %" PRIu64 ": the kernel's timer goes no faster",
		     event->name, SHORTEST_CLOCK_PERIOD, period);
		period = SHORTEST_CLOCK_PERIOD;
	}
	attr->freq = 0;
	attr->sample_period = options->no_samples ? 0 : period;
	if (period || options->no_samples)
		return NULL;
	return set_frequency(plan, attr, frequency ?: DEFAULT_FREQUENCY);
}

/* With the period in its samples, a hit-by-hit event ignores the period that was asked for. */
static void choose_period_field(const struct plan *plan, struct event *event)
{
	struct attr *attr = &event->attr;
	bool varies =
		attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1);

	if (!decide(0, plan->options->with_period, varies))
		return;
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (!attr->freq && attr->sample_period > 1 && is_hit_by_hit(attr))
		note(plan->notes, NOTE_WARNING,
		     "with -P the kernel samples every hit of %s, not one in %" PRIu64, event->name,
		     attr->sample_period);
}

static void choose_fields(const struct plan *plan, struct event *event)
{
	const struct sampling_options *options = plan->options;
	bool raw = options->with_raw || event->attr.type == PERF_TYPE_TRACEPOINT;
	const struct {
		bool wanted;
		uint64_t bits;
	} fields[] = {
		{ true, PERF_SAMPLE_IP | PERF_SAMPLE_TID },
		{ decide(event->overrides.time, options->with_time, true), PERF_SAMPLE_TIME },
		{ raw, PERF_SAMPLE_RAW | PERF_SAMPLE_CPU },
		{ options->with_cpu || plan->target->is_cpu_wide, PERF_SAMPLE_CPU },
		{ options->with_address, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
		{ options->with_data_source, PERF_SAMPLE_DATA_SRC },
		{ options->with_physical_address, PERF_SAMPLE_PHYS_ADDR },
		{ options->with_weight || event->retire_latency, PERF_SAMPLE_WEIGHT_STRUCT },
		{ options->with_transaction, PERF_SAMPLE_TRANSACTION },
		{ options->with_data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE },
		{ options->with_code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE },
		{ options->with_cgroup, PERF_SAMPLE_CGROUP },
		{ options->user_registers, PERF_SAMPLE_REGS_USER },
		{ options->interrupt_registers, PERF_SAMPLE_REGS_INTR },
		{ event->sample_read, PERF_SAMPLE_READ },
	};

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		event->attr.sample_type |= fields[i].wanted ? fields[i].bits : 0;
	event->attr.sample_regs_user = options->user_registers;
	event->attr.sample_regs_intr = options->interrupt_registers;
	choose_period_field(plan, event);
}

static struct perch_error *set_branches(const struct plan *plan, struct event *event)
{
	uint64_t filter = plan->options->branch_filter;

	if (event->overrides.branch_type)
		TRY(branch_filter_parse(event->overrides.branch_type, &filter));
	event->attr.branch_sample_type = filter;
	if (filter)
		event->attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	return NULL;
}

static void sample_user_registers(struct attr *attr, uint64_t mask)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= mask;
}

/* The kernel refuses to read user memory there, as its fault handler is traced too. */
static bool traces_kernel_functions(const struct event *event)
{
	return event->tracepoint && text_equals(event->tracepoint, "ftrace:function");
}

static struct perch_error *set_call_graph(const struct plan *plan, struct event *event)
{
	const struct event_overrides *terms = &event->overrides;
	struct call_graph graph = plan->options->call_graph;
	struct attr *attr = &event->attr;

	if (terms->call_graph)
		TRY(call_graph_parse(terms->call_graph, &graph));
	if (terms->stack_size)
		TRY(call_graph_set_stack_size(&graph, terms->stack_size));
	if (terms->max_stack) {
		TRY(call_graph_set_depth(&graph, terms->max_stack));
		if (!terms->call_graph && !graph.method)
			graph.method = CALL_GRAPH_FRAME_POINTERS;
	}
	attr->exclude_callchain_user = traces_kernel_functions(event);
	if (!graph.method)
		return NULL;
	if (attr->exclude_callchain_user && !plan->options->kernel_frames_only)
		note(plan->notes, NOTE_WARNING,
		     "the call chains of %s have no user frames, as the kernel gives it none",
		     event->name);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph.depth;
	attr->exclude_callchain_kernel = plan->options->user_frames_only;
	attr->exclude_callchain_user |= plan->options->kernel_frames_only;
	if (attr->exclude_callchain_user)
		return NULL;

	const struct arch *host = arch_of_host();

	if (graph.method == CALL_GRAPH_FRAME_POINTERS) {
		attr->defer_callchain = graph.defer;
		if (arch_has_link_register(host)) /* a leaf's caller is in no frame */
			sample_user_registers(attr, 1ULL << arch_sampled_number(
							    host, host->unwind.return_column));
	} else if (graph.method == CALL_GRAPH_DWARF) {
		sample_user_registers(attr, host->general_registers);
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = graph.stack_size ?: CALL_GRAPH_DEFAULT_STACK_SIZE;
		/*
		 * Only the kernel's chain has the ip that goes with a precise event's stack, and
		 * the way back to a goroutine's. perf would show it as well as the frames that it
		 * unwinds.
		 */
		attr->exclude_callchain_user =
			plan->options->keeps_raw_stacks || !arch_can_unwind(host);
		attr->wakeup_events = wakes_cheaply(plan) ? STACKS_PER_WAKEUP : 0;
	} else if (attr->branch_sample_type) {
		return error_new("leave one out", "lbr call graphs cannot be had with -b or -j");
	} else {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	}
	return NULL;
}

static void set_read_format(const struct plan *plan, struct event *event)
{
	struct attr *attr = &event->attr;

	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit_stat = plan->options->thread_counts;
	if (plan->options->thread_counts || plan->options->with_running_time)
		attr->read_format |= BOTH_TIMES;
	if (event->sample_read && event_list_has_members(plan->list, event->leader))
		attr->read_format |= PERF_FORMAT_GROUP;
}

/* The kernel cannot map the ring of an inherited event that is not bound to a CPU. */
static bool inherits(const struct plan *plan, int term)
{
	const struct target *target = plan->target;

	return !target->is_cpu_wide && !plan->options->per_thread &&
	       decide(term, plan->options->inherit, target->workload || target->pids.count);
}

static void set_clock(const struct plan *plan, struct attr *attr)
{
	attr->sample_id_all = 1;
	attr->use_clockid = plan->options->has_clock;
	attr->clockid = plan->options->has_clock ? plan->options->clock : 0;
}

static void set_levels(const struct plan *plan, struct event *event)
{
	if (!plan->options->user_only && !plan->options->kernel_only)
		return;
	event->levels_given = true;
	event->attr.exclude_kernel = plan->options->user_only;
	event->attr.exclude_user = plan->options->kernel_only;
}

/* Makes @event count without sampling. If @sampler has :S, the counts come in its samples. */
static void follow_sampler(struct event *event, const struct attr *sampler)
{
	struct attr *attr = &event->attr;

	attr->freq = attr->write_backward = 0;
	attr->sample_period = attr->branch_sample_type = 0;
	attr->precise_ip = 0; /* x86 refuses precision to an event with no period */
	event->most_precise = false;
	attr->sample_type |= sampler->sample_type;
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr->sample_regs_user |= sampler->sample_regs_user;
	attr->read_format = sampler->read_format;
}

/* A group's sampler is its first event that can take samples, which need not be the leader. */
static struct perch_error *configure_group(const struct event_list *list, size_t leader)
{
	struct event *first = &list->events.items[leader], *sampler = first;
	struct event *end = list->events.items + event_list_group_end(list, leader);

	while (sampler < end && sampler->only_counts)
		sampler++;
	if (sampler == end)
		return error_new("read it in the samples of another event, as in "
				 "'{cycles,topdown-retiring}:S', or count it with 'perch stat'",
				 "%s cannot be sampled", end[-1].name);
	for (struct event *event = first; event < end; event++) {
		/* Slots and mem-loads-aux may go unread: they are there for the others' sake. */
		if (event->only_counts && !sampler->sample_read && topdown_is_metric(&event->attr))
			return error_new("add :S to its group, to read it in the other's samples",
					 "%s cannot be sampled beside %s", event->name,
					 sampler->name);
		if (event != sampler && (event->only_counts || sampler->sample_read))
			follow_sampler(event, &sampler->attr);
	}
	return NULL;
}

/* These write only to an AUX buffer, so a recording of them would look sound and be empty. */
static bool is_hardware_trace(const struct event *event)
{
	static const char *const pmus[] = { "intel_pt", "intel_bts", "cs_etm",
					    "arm_spe",	"hisi_ptt*", "vpa_dtl" };

	for (size_t i = 0; event->pmu && i < COUNT_OF(pmus); i++)
		if (pmu_name_matches(pmus[i], event->pmu))
			return true;
	return false;
}

static struct perch_error *configure_event(struct plan *plan, struct event *event)
{
	const struct event *leader = &plan->list->events.items[event->leader];
	const struct sampling_options *options = plan->options;
	struct attr *attr = &event->attr;

	if (event->tool)
		return error_new("'perch stat' shows it", "%s cannot be sampled", event->name);
	if (is_hardware_trace(event))
		return error_new("sample cycles with -b for the branches before each sample",
				 "%s gives a hardware trace, and recording one is not supported",
				 event->name);
	if (event->retire_latency && !attr->precise_ip && !event->most_precise)
		note(plan->notes, NOTE_WARNING,
		     "the retire latencies of %s will be 0, as only precise hardware samples have "
		     "them; add :p, on an Intel CPU with timed PEBS",
		     event->name);
	TRY(set_rate(plan, event));
	choose_fields(plan, event);
	TRY(set_branches(plan, event));
	TRY(set_call_graph(plan, event));
	set_read_format(plan, event);
	set_clock(plan, attr);
	set_levels(plan, event);
	attr->inherit = inherits(plan, leader->overrides.inherit);
	attr->write_backward = decide(event->overrides.overwrite, 0, options->overwrite);
	if (options->wake_at_once)
		attr->wakeup_events = 1;
	if (event == leader) {
		attr->disabled = 1;
		attr->enable_on_exec = plan->target->workload && !options->starts_later;
	}
	return NULL;
}

/*
 * A reader must find a record's id before it knows the layout, so all events must have the id at
 * the same offset.
 */
static void add_ids(const struct plan *plan)
{
	const struct event *first = plan->list->events.items;
	uint64_t bit = plan->list->events.count > 1 || first->sample_read ? PERF_SAMPLE_ID : 0;

	vec_for_each(event, &plan->list->events)
		event->attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER);
	vec_for_each(event, &plan->list->events)
		if (plan->options->with_identifier ||
		    event->attr.sample_type != first->attr.sample_type)
			bit = PERF_SAMPLE_IDENTIFIER;
	vec_for_each(event, &plan->list->events)
		event->attr.sample_type |= bit;
}

/*
 * Switch and deferred callchain records are as frequent as samples. If it can, the first event
 * carries them, so that they start, stop and are stored with the samples.
 */
static void add_frequent_records(const struct plan *plan, struct attr *tracker)
{
	struct event *first = plan->list->events.items;
	bool is_everywhere = !first->cpus.count && !first->cgroup;
	struct attr *bearer = is_everywhere ? &first->attr : tracker;

	bearer->context_switch = plan->options->switch_records;
	vec_for_each(event, &plan->list->events)
		bearer->defer_output |= event->attr.defer_callchain;
}

static struct perch_error *add_tracker(const struct plan *plan)
{
	const struct sampling_options *options = plan->options;
	struct event_list *list = plan->list;
	struct attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = list->events.items[0].attr.sample_type & sample_trailer_fields(),
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST,
		.disabled = 1,
		.enable_on_exec = plan->target->workload != 0,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.watermark = 1, /* wake at once: a mapped file may soon be out of reach */
		.wakeup_events = wakes_cheaply(plan),
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
		.ksymbol = 1,
		.build_id = !options->no_build_ids_in_maps,
		.mmap_data = options->data_maps ? options->data_maps == CHOICE_ON
						: options->with_address,
		.namespaces = options->namespace_records,
		.cgroup = options->with_cgroup,
	};

	set_clock(plan, &attr);
	add_frequent_records(plan, &attr);
	vec_for_each(event, &list->events) {
		attr.inherit |= event->attr.inherit;
		if (event->attr.sample_stack_user) /* perf's unwinder needs them */
			attr.mmap_data = 1;
	}
	return vec_push(&list->events, (struct event){ .text = "dummy:u",
						       .name = "dummy:u",
						       .pmu = "software",
						       .attr = attr,
						       .leader = list->events.count,
						       .first_match = list->events.count,
						       .scale = 1,
						       .unit = "",
						       .levels_given = true });
}

void sampling_merge_tracker(struct attr *attr, const struct attr *tracker)
{
	attr->task = tracker->task;
	attr->comm = tracker->comm;
	attr->comm_exec = tracker->comm_exec;
	attr->mmap = tracker->mmap;
	attr->mmap2 = tracker->mmap2;
	attr->mmap_data = tracker->mmap_data;
	attr->ksymbol = tracker->ksymbol;
	attr->build_id = tracker->build_id;
	attr->namespaces = tracker->namespaces;
	attr->cgroup = tracker->cgroup;
	attr->context_switch |= tracker->context_switch;
	attr->defer_output |= tracker->defer_output;
}

struct perch_error *sampling_check(const struct sampling_options *options)
{
	static const char remedy[] = "leave one out";

	if (options->frequency && options->period)
		return error_new(remedy, "-F and -c both set how often to sample");
	if (options->user_only && options->kernel_only)
		return error_new(remedy, "--all-user and --all-kernel exclude each other");
	if (options->user_frames_only && options->kernel_frames_only)
		return error_new(remedy,
				 "--user-callchains and --kernel-callchains exclude each other");
	return NULL;
}

struct perch_error *sampling_configure(struct event_list *list, const struct target *target,
				       const struct sampling_options *options,
				       const struct notes *notes)
{
	struct plan plan = { .list = list, .target = target, .options = options, .notes = notes };

	TRY(sampling_check(options));
	if (options->with_address || options->with_data_source)
		TRY(load_latency_add_companions(list));
	vec_for_each(event, &list->events)
		TRY(configure_event(&plan, event));
	for (size_t i = 0; i < list->events.count; i++)
		if (list->events.items[i].leader == i)
			TRY(configure_group(list, i));
	return NULL;
}

struct perch_error *sampling_add_tracker(struct event_list *list, const struct target *target,
					 const struct sampling_options *options)
{
	const struct plan plan = { .list = list, .target = target, .options = options };

	add_ids(&plan);
	return add_tracker(&plan);
}
