/* Runs a profile that names nothing, and collects the objects of its frames. */
#include "stream/stages/hit_dsos.h"

struct perch_error *binaries_open(struct binaries *binaries, const struct recording *recording,
				  bool counts_mappings)
{
	struct profile_options options = { .with_stacks = true, .without_names = true };
	struct symbols_options naming = profile_naming(recording, NULL);

	binaries->counts_mappings = counts_mappings;
	naming.embedded = (struct span){};
	TRY(symbols_new(&naming, &binaries->symbols));
	return profile_new(&options, recording, binaries->symbols, &binaries->profile);
}

static struct perch_error *hit_branches(void *context, const struct profile_sample *sample)
{
	const struct branch_stack *branches = &sample->item->record.sample.branches;
	struct binaries *binaries = context;
	frame_id frame;

	for (size_t i = 0; i < branches->count; i++) {
		struct branch branch = branch_at(branches, i);

		TRY(profile_frame_at(binaries->profile, sample, branch.from, &frame));
		TRY(profile_frame_at(binaries->profile, sample, branch.to, &frame));
	}
	return NULL;
}

static struct perch_error *hit_mapping(struct binaries *binaries, const struct item *item)
{
	const struct record *record = &item->record;
	struct profile_sample sample = { .item = item };
	frame_id frame;

	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return NULL;
	TRY(profile_task(binaries->profile, record->mmap.pid, record->mmap.tid, &sample.task));
	return profile_frame_at(binaries->profile, &sample, record->mmap.start, &frame);
}

static struct perch_error *collect(struct binaries *binaries)
{
	while (binaries->frames_seen < profile_frame_count(binaries->profile)) {
		struct object *object =
			profile_frame(binaries->profile, binaries->frames_seen++)->object;

		if (!object || object->key.kind == OBJECT_JIT ||
		    object->key.kind == OBJECT_NAMELESS ||
		    map_find(&binaries->found_numbers, object->number))
			continue;
		NEED(map_entry(&binaries->found_numbers, object->number));
		TRY(vec_push(&binaries->found, object));
	}
	return NULL;
}

struct perch_error *binaries_feed(struct binaries *binaries, const struct item *item)
{
	struct profile_sink sink = { .sample = hit_branches, .context = binaries };

	TRY(item ? profile_feed(binaries->profile, item, &sink)
		 : profile_finish(binaries->profile, &sink));
	if (item && binaries->counts_mappings)
		TRY(hit_mapping(binaries, item));
	return collect(binaries);
}

void binaries_release(struct binaries *binaries)
{
	profile_release(&binaries->profile);
	symbols_release(&binaries->symbols);
	map_release(&binaries->found_numbers);
	vec_release(&binaries->found);
}
