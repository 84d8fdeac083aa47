#include "machine/analysis.h"

static struct perch_error *intern_stacks(struct stacks *stacks, const struct resolved_batch *batch)
{
	struct stack lists[BATCH_LIMIT];
	stack_id ids[BATCH_LIMIT];

	if (!batch->count)
		return NULL;
	for (size_t i = 0; i < batch->count; i++)
		lists[i] = (struct stack){ batch->samples[i].frames, batch->samples[i].depth };
	TRY(stacks_intern(stacks, lists, batch->count, ids));
	for (size_t i = 0; i < batch->count; i++)
		batch->samples[i].stack = ids[i];
	return NULL;
}

struct perch_error *analysis_add(const struct analysis *analysis,
				 const struct resolved_batch *batch)
{
	for (; analysis; analysis = analysis->next) {
		if (analysis->stacks)
			TRY(intern_stacks(analysis->stacks, batch));
		if (batch->count || (batch->record && analysis->wants_records))
			TRY(analysis->type->add(analysis->state, batch));
	}
	return NULL;
}

struct perch_error *analysis_finish(const struct analysis *analysis)
{
	for (; analysis; analysis = analysis->next)
		if (analysis->type->finish)
			TRY(analysis->type->finish(analysis->state));
	return NULL;
}

bool analysis_wants_records(const struct analysis *analysis)
{
	while (analysis && !analysis->wants_records)
		analysis = analysis->next;
	return analysis;
}

bool analysis_reads_addresses(const struct analysis *analysis, const struct recorded_event *event)
{
	for (; analysis; analysis = analysis->next)
		if (analysis->type->reads_addresses &&
		    analysis->type->reads_addresses(analysis->state, event))
			return true;
	return false;
}
