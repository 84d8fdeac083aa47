/* stream/stages/compat.c: leaves out, or restates, what perf 6.1 does not know. */
#include <inttypes.h>

#include "data/event_features.h"
#include "stream/stages/rewriting.h"
#include "stream/stages/totals.h"

enum {
	LAST_OLD_KERNEL_RECORD = PERF_RECORD_AUX_OUTPUT_HW_ID,
	LAST_OLD_TOOL_RECORD = PERF_RECORD_FINISHED_INIT,
	FIRST_NEW_FEATURE = FEATURE_CPU_DOMAIN_INFO,
	FIRST_PRIVATE_FEATURE = 128,
	OLD_REGISTER_ABIS = PERF_SAMPLE_REGS_ABI_32 | PERF_SAMPLE_REGS_ABI_64,
};

struct compat {
	struct totals totals;
	uint64_t dropped_records;
};

/* Older readers take all of a counter's values as one series, whatever their thread. */
static bool has_totals_per_thread(const struct attr *attr)
{
	return totals_apply_to(attr) && deltas_are_per_thread(attr);
}

static void shorten_attr(struct recorded_event *event, const struct notes *notes)
{
	struct attr *attr = &event->attr;

	if (attr_needed_size(attr) > ATTR_SIZE_PORTABLE ||
	    attr->branch_sample_type >= PERF_SAMPLE_BRANCH_COUNTERS)
		note(notes, NOTE_WARNING, "settings of '%s' that perf 6.1 lacks are left out",
		     event->name);
	if (has_totals_per_thread(attr))
		attr->inherit = attr->inherit_thread = attr->inherit_stat = false;
	attr->size = MIN(attr->size, ATTR_SIZE_PORTABLE);
	attr->branch_sample_type &= PERF_SAMPLE_BRANCH_COUNTERS - 1;
	attr->defer_callchain = attr->defer_output = attr->reserved_flags = 0;
	attr->config3 = attr->config4 = attr->aux_action = attr->reserved_2 = 0;
	attr->tail = (struct span){};
}

static struct perch_error *start(struct stage *stage)
{
	struct recording *output = &stage->stream->output;

	vec_for_each(event, &output->events)
		shorten_attr(*event, stage->stream->notes);
	for (int feature = FIRST_NEW_FEATURE; feature < FIRST_PRIVATE_FEATURE; feature++)
		features_remove(&output->features, feature);
	return features_has(&output->features, FEATURE_EVENT_DESC) ? event_features_store(output)
								   : NULL;
}

static void drop_vectors(struct registers *registers)
{
	registers->abi &= OLD_REGISTER_ABIS;
	registers->vectors = (struct words){};
}

static struct perch_error *feed_sample(struct stage *stage, const struct record *record)
{
	struct compat *compat = stage->state;
	struct record old = *record;
	struct sample *sample = &old.sample;

	if (has_totals_per_thread(&record->event->attr))
		TRY(totals_restate(&compat->totals, stage->stream->input, &old, NULL));
	drop_vectors(&sample->user_registers);
	drop_vectors(&sample->interrupt_registers);
	return stage_pass_changed(stage, &old);
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	uint32_t type = record->type;
	struct compat *compat = stage->state;
	struct thread *thread;

	TRY(totals_follow(&compat->totals, stage->stream->input, record, &thread));
	if (type == PERF_RECORD_SAMPLE && record->event)
		return feed_sample(stage, record);
	if ((type && type <= LAST_OLD_KERNEL_RECORD) || type == PERF_RECORD_CALLCHAIN_DEFERRED ||
	    (type >= PERF_RECORD_TOOL_FIRST && type <= LAST_OLD_TOOL_RECORD))
		return stage_pass_one(stage, record);
	compat->dropped_records += type != PERF_RECORD_COMPRESSED2;
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	const struct compat *compat = stage->state;

	if (compat->dropped_records)
		note(stage->stream->notes, NOTE_INFO,
		     "%" PRIu64 " records of types that perf 6.1 lacks are left out",
		     compat->dropped_records);
	return NULL;
}

static void release(struct stage *stage)
{
	totals_release(&((struct compat *)stage->state)->totals);
}

const struct stage_type compat_stage = {
	.state_size = sizeof(struct compat),
	.start = start,
	.feed = stage_feed_each,
	.take = take,
	.finish = finish,
	.release = release,
};
