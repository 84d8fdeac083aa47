#include "stream/spread.h"

#include "machine/lanes.h"

enum {
	WAVE_PARTS = 32,
	PART_BYTES = 96 << 10,	/* samples with a copy of the stack are large, and slow */
	WAVE_BLOCKS = 16,	/* in case few of the records are samples */
	PREFETCH_DISTANCE = 12, /* in samples */
};

struct spread_part {
	size_t count, bytes;
	struct part_sample {
		const uint8_t *start;
		uint64_t offset;
	} samples[PART_LIMIT];
	struct sample_origin origins[PART_LIMIT];

	/* Those that a worker has declined; of those, the ones that it did resolve. */
	struct slot_set declined, kept;
	VEC(struct resolved_sample) results; /* of the kept ones, in order */
	VEC(frame_id) frames;		     /* likewise */
	VEC(uint64_t) addresses;
};

struct wave {
	size_t count;
	struct spread_part parts[WAVE_PARTS];
	struct snapshots snapshots;
	VEC(struct block *) blocks;
	uint64_t number; /* from 1 */
};

/* Where one worker parses and resolves. */
struct bench {
	struct batch_buffer parsed;
	uint16_t slots[BATCH_LIMIT];
	struct resolved_sample samples[BATCH_LIMIT];
};

struct spread {
	struct reader *reader;
	struct reader_tools tools;
	struct machine *machine;
	const struct analysis *first, *last;
	size_t events_checked;
	struct wave *filling, *adding;
	/* The analysis's parts; their items are NULL if it takes none. */
	struct part_list added, merged;
	struct calls adds, merges;
	size_t closes;			  /* of the merges, those that close a part */
	struct ticket closed;		  /* counts such calls */
	unsigned all_closed;		  /* its number once the last has ended */
	atomic_bool is_taken[WAVE_PARTS]; /* see take_seat() */
	struct bench *benches[WAVE_PARTS];
	struct wave waves[2];
};

static void *part_at(const struct spread *spread, struct part_list list, size_t i)
{
	return list.items ? (char *)list.items + i * spread->last->type->part_size : NULL;
}

static struct span bytes_of(const struct part_sample *sample)
{
	return (struct span){ sample->start, record_header_at(sample->start, false).size };
}

static struct perch_error *bench_of(struct spread *spread, size_t worker, struct bench **bench)
{
	if (!spread->benches[worker])
		spread->benches[worker] = NEED(calloc(1, sizeof(**bench)));
	*bench = spread->benches[worker];
	(*bench)->parsed.count = 0;
	return NULL;
}

static struct perch_error *keep(struct spread_part *part, const struct resolved_sample *sample)
{
	size_t first = part->frames.count;

	slots_add(&part->kept, sample->slot);
	TRY(vec_push(&part->results, *sample));
	if (!sample->depth)
		return NULL;
	TRY(vec_reserve(&part->frames, first + sample->depth));
	TRY(vec_reserve(&part->addresses, first + sample->depth));
	memcpy(part->frames.items + first, sample->frames, sample->depth * sizeof(frame_id));
	memcpy(part->addresses.items + first, sample->addresses, sample->depth * sizeof(uint64_t));
	part->frames.count += sample->depth;
	return NULL;
}

static inline void prefetch_sample(const uint8_t *start)
{
	for (size_t line = 0; line < 3; line++)
		PREFETCH(start + 64 * line);
}

/* Parses the part's samples from @next on, until the bench is full. Gives where it stopped. */
static size_t parse_some(const struct spread *spread, struct spread_part *part, struct bench *bench,
			 size_t next)
{
	const struct locator locator = *spread->tools.locator;
	const size_t count = part->count;

	for (size_t i = next; i < MIN(PREFETCH_DISTANCE, count); i++)
		prefetch_sample(part->samples[i].start);
	for (; next < count && bench->parsed.count < BATCH_LIMIT; next++) {
		const struct part_sample *sample = &part->samples[next];

		if (next + PREFETCH_DISTANCE < count)
			prefetch_sample(sample[PREFETCH_DISTANCE].start);
		bench->slots[bench->parsed.count] = next;
		if (unlikely(!batch_add_sample(&bench->parsed, &locator, bytes_of(sample),
					       sample->offset)))
			slots_add(&part->declined, next);
	}
	return next;
}

/* Resolves @count of the bench's samples, from @first on. */
static struct perch_error *resolve(const struct spread *spread, const struct spread_part *part,
				   const struct bench *bench, size_t first, size_t count,
				   struct resolved_batch *batch)
{
	return machine_resolve(
		spread->machine,
		(struct bound_batch){ .parsed = { bench->parsed.records + first, count },
				      .slots = bench->slots + first,
				      .origins = part->origins },
		batch);
}

static struct perch_error *add_some(struct spread *spread, size_t i, size_t worker, size_t *next)
{
	struct spread_part *part = &spread->adding->parts[i];
	struct bench *bench;

	TRY(bench_of(spread, worker, &bench));
	struct resolved_batch batch = { .samples = bench->samples,
					.part = part_at(spread, spread->added, i),
					.worker = worker,
					.declined = &part->declined };

	*next = parse_some(spread, part, bench, *next);
	TRY(resolve(spread, part, bench, 0, bench->parsed.count, &batch));
	if (batch.part)
		TRY(analysis_add(spread->first, &batch));
	if (batch.part && slots_are_empty(&part->declined))
		return NULL;
	resolved_for_each(sample, &batch) {
		if (!batch.part)
			slots_add(&part->declined, sample->slot);
		if (unlikely(slots_have(&part->declined, sample->slot)))
			TRY(keep(part, sample));
	}
	return NULL;
}

/* No more than a wave's parts are added at once, so workers beyond that many share their memory. */
static size_t take_seat(struct spread *spread, size_t worker)
{
	while (atomic_exchange(&spread->is_taken[worker % WAVE_PARTS], true))
		worker++;
	return worker % WAVE_PARTS;
}

static struct perch_error *add_part(void *context, size_t i, size_t worker)
{
	struct spread *spread = context;
	struct spread_part *part = &spread->adding->parts[i];
	size_t seat = take_seat(spread, worker);
	struct perch_error *error = NULL;

	part->declined = part->kept = (struct slot_set){};
	part->results.count = part->frames.count = 0;
	if (spread->added.items)
		spread->last->type->empty_part(part_at(spread, spread->added, i));
	for (size_t next = 0; !error && next < part->count;)
		error = add_some(spread, i, seat, &next);
	spread->is_taken[seat] = false;
	return error;
}

/* Parses it onto the bench, unless it is damaged. */
static struct perch_error *parse_alone(struct spread *spread, struct batch_buffer *parsed,
				       const struct part_sample *sample)
{
	bool is_usable;

	if (batch_add_sample(parsed, spread->tools.locator, bytes_of(sample), sample->offset))
		return NULL;
	TRY(reader_parse_sample(spread->reader, bytes_of(sample), sample->offset,
				&parsed->records[parsed->count], &is_usable));
	parsed->count += is_usable;
	return NULL;
}

static struct perch_error *add_declined(struct spread *spread, size_t i)
{
	const struct spread_part *part = &spread->adding->parts[i];
	size_t results = 0, frames = 0;
	struct bench *bench;

	if (slots_are_empty(&part->declined))
		return NULL;
	TRY(bench_of(spread, 0, &bench));
	struct resolved_batch batch = { .samples = bench->samples,
					.part = part_at(spread, spread->added, i) };

	slots_for_each(slot, &part->declined)
		prefetch_sample(part->samples[slot].start);
	slots_for_each(slot, &part->declined) {
		struct resolved_sample *sample = &batch.samples[batch.count];
		const struct record *record = &bench->parsed.records[batch.count];

		TRY(parse_alone(spread, &bench->parsed, &part->samples[slot]));
		if (bench->parsed.count == batch.count)
			continue;
		if (slots_have(&part->kept, slot)) {
			*sample = part->results.items[results++];
			sample->record = record;
			sample->frames = sample->depth ? part->frames.items + frames : NULL;
			sample->addresses = sample->depth ? part->addresses.items + frames : NULL;
			frames += sample->depth;
			batch.count++;
		} else {
			bench->slots[batch.count] = slot;
			TRY(resolve(spread, part, bench, batch.count, 1, &batch));
			bench->parsed.count = batch.count;
		}
		if (batch.count == BATCH_LIMIT) {
			TRY(analysis_add(spread->first, &batch));
			batch.count = bench->parsed.count = 0;
		}
	}
	return analysis_add(spread->first, &batch);
}

/* The first calls close a part each. They have all begun before any other does. */
static struct perch_error *merge(void *context, size_t i, size_t worker UNUSED)
{
	struct spread *spread = context;
	const struct analysis *analysis = spread->last;

	if (i < spread->closes) {
		analysis->type->close_part(part_at(spread, spread->merged, i));
		ticket_advance(&spread->closed);
		return NULL;
	}
	ticket_wait_for(&spread->closed, spread->all_closed);
	return analysis->type->merge(analysis->state, spread->merged, i - spread->closes);
}

static void empty_wave(struct spread *spread, struct wave *wave)
{
	vec_for_each(block, &wave->blocks)
		block_drop(spread->tools.blocks, *block);
	snapshots_empty(&wave->snapshots);
	wave->count = wave->blocks.count = 0;
}

/* Completes the wave that the workers are adding, and starts to merge it. */
static struct perch_error *complete_wave(struct spread *spread)
{
	struct part_list whole = { spread->added.items, spread->adding->count };
	size_t count;

	if (!whole.count)
		return NULL;
	TRY(pool_wait(spread->tools.workers, &spread->adds));
	machine_thaw(spread->machine);
	for (size_t i = 0; i < whole.count; i++)
		TRY(add_declined(spread, i));
	empty_wave(spread, spread->adding);
	if (!whole.items)
		return NULL;
	TRY(pool_wait(spread->tools.workers, &spread->merges));
	TRY(spread->last->type->seal(spread->last->state, whole, &count));
	spread->added = spread->merged;
	spread->merged = whole;
	spread->closes = spread->last->type->close_part ? whole.count : 0;
	spread->all_closed = spread->closed.number + spread->closes;
	spread->merges =
		(struct calls){ .count = spread->closes + count, .run = merge, .context = spread };
	pool_start(spread->tools.workers, &spread->merges, false);
	return NULL;
}

static struct perch_error *send_wave(struct spread *spread)
{
	struct wave *full = spread->filling;

	TRY(complete_wave(spread));
	if (!full->count)
		return NULL;
	spread->filling = spread->adding;
	spread->filling->number = full->number + 1;
	spread->adding = full;
	TRY(machine_freeze(spread->machine));
	spread->adds = (struct calls){ .count = full->count, .run = add_part, .context = spread };
	pool_start(spread->tools.workers, &spread->adds, true);
	return NULL;
}

static void stop(struct spread *spread)
{
	pool_cancel(spread->tools.workers, &spread->adds);
	pool_cancel(spread->tools.workers, &spread->merges);
	machine_thaw(spread->machine);
	empty_wave(spread, spread->filling);
	empty_wave(spread, spread->adding);
}

/* After an error, no call is under way, and no wave is left to repeat it. */
static struct perch_error *stop_at(struct spread *spread, struct perch_error *error)
{
	if (unlikely(error))
		stop(spread);
	return error;
}

struct perch_error *spread_catch_up(struct spread *spread)
{
	if (!spread->filling->count && !spread->adding->count)
		return NULL;
	return stop_at(spread, send_wave(spread)
				       ?: complete_wave(spread)
				       ?: pool_wait(spread->tools.workers, &spread->merges));
}

static bool is_full(const struct spread_part *part)
{
	return part->count == PART_LIMIT || part->bytes >= PART_BYTES;
}

static struct perch_error *find_room(struct spread *spread, struct spread_part **part)
{
	struct wave *wave = spread->filling;
	bool needs_part = !wave->count || is_full(&wave->parts[wave->count - 1]);

	if ((needs_part && wave->count == WAVE_PARTS) || wave->blocks.count >= WAVE_BLOCKS) {
		TRY(send_wave(spread));
		wave = spread->filling;
		needs_part = true;
	}
	wave->count += needs_part;
	*part = &wave->parts[wave->count - 1];
	if (needs_part)
		(*part)->count = (*part)->bytes = 0;
	return NULL;
}

/* Takes the first samples of @batch, and moves it past them. */
static struct perch_error *fill_part(struct spread *spread, struct stored_batch *batch)
{
	struct spread_part *part;

	TRY(find_room(spread, &part));
	struct wave *wave = spread->filling;
	size_t first = part->count, bytes = part->bytes;
	const struct stored_record *sample = batch->samples,
				   *end = sample + MIN(batch->count, PART_LIMIT - first);
	const uint64_t number = wave->number;

	for (struct part_sample *to = part->samples + first; sample < end && bytes < PART_BYTES;
	     sample++, to++) {
		if (unlikely(sample->block->pinned_for != number)) {
			TRY(vec_push(&wave->blocks, sample->block));
			sample->block->pinned_for = number;
			sample->block->users++;
		}
		*to = (struct part_sample){ stored_bytes(sample).data, sample->offset };
		bytes += sample->outline.size;
	}
	struct stored_batch taken = { batch->samples, sample - batch->samples };

	part->count += taken.count;
	part->bytes = bytes;
	batch->samples += taken.count;
	batch->count -= taken.count;
	return machine_bind(spread->machine, spread->tools.locator, &wave->snapshots, taken,
			    part->origins + first);
}

struct perch_error *spread_add(struct spread *spread, struct stored_batch batch)
{
	while (batch.count)
		TRY(stop_at(spread, fill_part(spread, &batch)));
	return NULL;
}

bool spread_is_possible(struct spread *spread)
{
	const struct recording *recording = spread->tools.locator->recording;

	while (spread->events_checked < recording->events.count &&
	       machine_may_lag(spread->machine, recording->events.items[spread->events_checked],
			       spread->first))
		spread->events_checked++;
	return spread->events_checked == recording->events.count;
}

struct perch_error *spread_new(struct reader *reader, struct machine *machine,
			       const struct analysis *first, const struct analysis *last,
			       struct spread **made)
{
	struct spread *spread = *made = NEED(calloc(1, sizeof(*spread)));

	spread->reader = reader;
	spread->tools = reader_tools(reader);
	spread->machine = machine;
	spread->first = first;
	spread->last = last;
	spread->filling = &spread->waves[0];
	spread->filling->number = 1;
	spread->adding = &spread->waves[1];
	if (!analysis_takes_parts(last) || first->refuses_parts)
		return NULL;
	spread->added.items = NEED(calloc(WAVE_PARTS, last->type->part_size));
	spread->merged.items = NEED(calloc(WAVE_PARTS, last->type->part_size));
	return NULL;
}

static void release_parts(struct spread *spread, struct part_list list)
{
	for (size_t i = 0; list.items && i < WAVE_PARTS; i++)
		spread->last->type->release_part(part_at(spread, list, i));
	free(list.items);
}

void spread_free(struct spread *spread)
{
	stop(spread);
	for (struct wave *wave = spread->waves; wave < spread->waves + COUNT_OF(spread->waves);
	     wave++) {
		for (size_t i = 0; i < WAVE_PARTS; i++) {
			vec_release(&wave->parts[i].results);
			vec_release(&wave->parts[i].frames);
			vec_release(&wave->parts[i].addresses);
		}
		vec_release(&wave->blocks);
		snapshots_release(&wave->snapshots);
	}
	release_parts(spread, spread->added);
	release_parts(spread, spread->merged);
	for (size_t i = 0; i < WAVE_PARTS; i++)
		free(spread->benches[i]);
	free(spread);
}
