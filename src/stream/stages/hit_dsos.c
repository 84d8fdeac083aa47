#include "stream/stages/hit_dsos.h"

struct perch_error *hit_dsos_open(struct hit_dsos *hit, const struct recording *recording,
				  bool counts_mappings)
{
	struct machine_options options = { .callchains = CALLCHAIN_AS_RECORDED,
					   .without_names = true,
					   .without_embedded_names = true };

	hit->counts_mappings = counts_mappings;
	return machine_new(&options, recording, &hit->machine);
}

/* The machine makes frames for call chains by itself. This has it make the others that count. */
static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	const struct record *record = batch->record;
	struct hit_dsos *hit = state;
	frame_id frame;

	if (record && record_maps_code(record->type, record->misc))
		return machine_frame_at(
			hit->machine,
			&(struct task){ .pid = record->mmap.pid, .tid = record->mmap.tid },
			record->mmap.start, &frame);
	resolved_for_each(sample, batch) {
		const struct branch_stack *branches = &sample->record->sample.branches;

		for (size_t i = 0; i < branches->count; i++) {
			struct branch branch = branch_at(branches, i);

			TRY(machine_frame_at(hit->machine, sample->task, branch.from, &frame));
			TRY(machine_frame_at(hit->machine, sample->task, branch.to, &frame));
		}
	}
	return NULL;
}

static struct perch_error *collect(struct hit_dsos *hit)
{
	while (hit->frames_seen < machine_frame_count(hit->machine)) {
		struct dso *dso = machine_frame(hit->machine, hit->frames_seen++)->dso;

		if (!dso || dso->key.kind == DSO_JIT || dso->key.kind == DSO_NAMELESS ||
		    map_find(&hit->found_numbers, dso->number))
			continue;
		NEED(map_entry(&hit->found_numbers, dso->number));
		TRY(vec_push(&hit->found, dso));
	}
	return NULL;
}

struct perch_error *hit_dsos_feed(struct hit_dsos *hit, const struct record *record)
{
	static const struct analysis_type type = { .add = add };
	struct analysis analysis = { .type = &type,
				     .state = hit,
				     .wants_records = hit->counts_mappings };

	TRY(record ? machine_feed(hit->machine, batch_of(record), &analysis)
		   : machine_finish(hit->machine, &analysis));
	return collect(hit);
}

void hit_dsos_release(struct hit_dsos *hit)
{
	machine_release(&hit->machine);
	map_release(&hit->found_numbers);
	vec_release(&hit->found);
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	return hit_dsos_feed(stage->context, record);
}

static struct perch_error *finish(struct stage *stage)
{
	return hit_dsos_feed(stage->context, NULL);
}

const struct stage_type hit_dsos_stage = { .feed = stage_feed_each,
					   .take = take,
					   .finish = finish };
