/* Runs a profile that names nothing, and collects the dsos of its frames. */
#include "stream/stages/hit_dsos.h"

struct perch_error *hit_dsos_open(struct hit_dsos *binaries, const struct recording *recording,
				  bool counts_mappings)
{
	struct machine_options options = { .with_stacks = true, .without_names = true };
	struct symbols_options naming = machine_naming(recording, NULL);

	binaries->counts_mappings = counts_mappings;
	naming.embedded = (struct span){};
	TRY(symbols_new(&naming, &binaries->symbols));
	return machine_new(&options, recording, binaries->symbols, &binaries->machine);
}

static struct perch_error *hit_branches(void *context, const struct resolved_sample *sample)
{
	const struct branch_stack *branches = &sample->record->sample.branches;
	struct hit_dsos *binaries = context;
	frame_id frame;

	for (size_t i = 0; i < branches->count; i++) {
		struct branch branch = branch_at(branches, i);

		TRY(machine_frame_at(binaries->machine, sample, branch.from, &frame));
		TRY(machine_frame_at(binaries->machine, sample, branch.to, &frame));
	}
	return NULL;
}

static struct perch_error *hit_mapping(struct hit_dsos *binaries, const struct record *record)
{
	struct resolved_sample sample = { .record = record };
	frame_id frame;

	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return NULL;
	TRY(machine_task(binaries->machine, record->mmap.pid, record->mmap.tid, &sample.task));
	return machine_frame_at(binaries->machine, &sample, record->mmap.start, &frame);
}

static struct perch_error *collect(struct hit_dsos *binaries)
{
	while (binaries->frames_seen < machine_frame_count(binaries->machine)) {
		struct dso *dso = machine_frame(binaries->machine, binaries->frames_seen++)->dso;

		if (!dso || dso->key.kind == DSO_JIT || dso->key.kind == DSO_NAMELESS ||
		    map_find(&binaries->found_numbers, dso->number))
			continue;
		NEED(map_entry(&binaries->found_numbers, dso->number));
		TRY(vec_push(&binaries->found, dso));
	}
	return NULL;
}

struct perch_error *hit_dsos_feed(struct hit_dsos *binaries, const struct record *record)
{
	struct machine_sink sink = { .sample = hit_branches, .context = binaries };

	TRY(record ? machine_feed(binaries->machine, record, &sink)
		   : machine_finish(binaries->machine, &sink));
	if (record && binaries->counts_mappings)
		TRY(hit_mapping(binaries, record));
	return collect(binaries);
}

void hit_dsos_release(struct hit_dsos *binaries)
{
	machine_release(&binaries->machine);
	symbols_release(&binaries->symbols);
	map_release(&binaries->found_numbers);
	vec_release(&binaries->found);
}
