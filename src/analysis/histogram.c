#include "analysis/histogram.h"

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_ADMITTED,
	VERDICT_FILTERED, /* counts towards the total only */
	VERDICT_DROPPED
};

struct task_memo {
	const struct recorded_event *event; /* of the task's last sample */
	uint32_t context;		    /* likewise */
	uint8_t verdict;
};

/* Makes items[@index] exist. */
#define COVER(vec, index) \
	(likely((index) < (vec)->count) ? NULL : vec_resize(vec, (size_t)(index) + 1))

struct perch_error *ledger_init(struct ledger *ledger, const struct ledger_options *options,
				struct key_scope *scope)
{
	*ledger = (struct ledger){ *options, scope, .first_time = UINT64_MAX };
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key *key = options->keys.keys[i];

		ledger->options.by_thread |= key->basis == KEY_OF_THREAD;
		if (key->read)
			TRY(vec_push(&ledger->readers, key));
	}
	ledger->samples_differ =
		ledger->readers.count || options->with_parallelism || options->with_weights;
	ledger->is_plain = !ledger->samples_differ && !options->filter &&
			   !options->without_nameless && !options->by_branch && !options->by_weight;
	return vec_resize(&ledger->numbers, ledger->readers.count);
}

static struct perch_error *judge_frame(struct ledger *ledger, const struct profile_sample *sample,
				       enum verdict *verdict)
{
	const struct filter *filter = ledger->options.filter;
	struct profile *profile = ledger->scope->profile;

	TRY(COVER(&ledger->frame_verdicts, sample->leaf));
	*verdict = ledger->frame_verdicts.items[sample->leaf];
	if (*verdict)
		return NULL;
	if (ledger->options.without_nameless || (filter && filter_needs_symbols(filter)))
		TRY(profile_name_frame(profile, sample->leaf, FRAME_SYMBOL));
	const struct frame *frame = profile_frame(profile, sample->leaf);

	if (ledger->options.without_nameless && !frame->symbol)
		*verdict = VERDICT_DROPPED;
	else if (filter && !filter_admits_frame(filter, frame, sample->item->record.sample.ip))
		*verdict = VERDICT_FILTERED;
	else
		*verdict = VERDICT_ADMITTED;
	/* A frame has another address in each process. */
	if (!filter || !filter->addresses.count)
		ledger->frame_verdicts.items[sample->leaf] = *verdict;
	return NULL;
}

static struct perch_error *judge(struct ledger *ledger, const struct profile_sample *sample,
				 struct task_memo *memo, enum verdict *verdict)
{
	const struct filter *filter = ledger->options.filter;

	*verdict = VERDICT_DROPPED;
	if (filter && !filter_admits_moment(filter, &sample->item->record.sample))
		return NULL;
	if (!memo->verdict)
		memo->verdict = !filter || filter_admits_task(filter, sample->task)
					? VERDICT_ADMITTED
					: VERDICT_FILTERED;
	TRY(judge_frame(ledger, sample, verdict));
	*verdict = MAX(*verdict, memo->verdict);
	return NULL;
}

static struct perch_error *judge_parallelism(struct ledger *ledger,
					     const struct profile_sample *sample, uint64_t *level,
					     enum verdict *verdict)
{
	const id_list *wanted = ledger->options.parallelisms;

	TRY(parallelism_at(&ledger->parallelism, sample, level));
	if (wanted && id_list_find(wanted, (int)*level) < 0)
		*verdict = MAX(*verdict, VERDICT_FILTERED);
	return NULL;
}

static const void *task_identity(const struct ledger *ledger, const struct task *task)
{
	return ledger->options.by_thread ? (const void *)task : task->comm;
}

static struct perch_error *intern_context(struct ledger *ledger, struct ledger_context context,
					  uint32_t *id)
{
	const void *task = task_identity(ledger, context.task);
	uint64_t hash = hash_mix(hash_mix(0, context.event->index), (uintptr_t)task);
	size_t size = ledger->readers.count * sizeof(*context.numbers);

	hash = hash_mix(hash, context.traits.parallelism);
	for (size_t i = 0; ledger->options.with_weights && i < WEIGHT_COUNT; i++)
		hash = hash_mix(hash, context.traits.weights[i]);
	for (size_t i = 0; i < ledger->readers.count; i++)
		hash = hash_mix(hash, context.numbers[i]);
	struct hash_search search = hash_search_start(&ledger->context_index, hash);
	while (hash_search_next(&search, id)) {
		const struct ledger_context *known = &ledger->contexts.items[*id];

		if (known->event == context.event && task_identity(ledger, known->task) == task &&
		    memcmp(&known->traits, &context.traits, sizeof(context.traits)) == 0 &&
		    (!size || memcmp(known->numbers, context.numbers, size) == 0))
			return NULL;
	}
	context.numbers = NEED(arena_copy(&ledger->arena, context.numbers, size));
	*id = ledger->contexts.count;
	TRY(vec_push(&ledger->contexts, context));
	return hash_index_add(&ledger->context_index, hash, *id);
}

static struct perch_error *find_context(struct ledger *ledger, struct key_sample from, uint32_t *id)
{
	const struct profile_sample *sample = from.sample;
	struct ledger_context context = {
		sample->event, sample->task, { from.parallelism }, ledger->numbers.items
	};

	for (size_t i = 0; ledger->options.with_weights && i < WEIGHT_COUNT; i++)
		context.traits.weights[i] = sample_weight(sample, i);
	for (size_t i = 0; i < ledger->readers.count; i++) {
		from.key = ledger->readers.items[i];
		TRY(from.key->read(ledger->scope, &from, &ledger->numbers.items[i]));
	}
	return intern_context(ledger, context, id);
}

static bool same_cell(const struct ledger_cell *a, const struct ledger_cell *b)
{
	return a->context == b->context && a->leaf == b->leaf && a->stack == b->stack;
}

static struct perch_error *add_cell(struct ledger *ledger, struct ledger_cell cell)
{
	struct ledger_total *total =
		&ledger->totals.items[ledger->contexts.items[cell.context].event->index];

	cell.next = 0;
	TRY(vec_push(&ledger->cells, cell));
	if (total->last_cell)
		ledger->cells.items[total->last_cell - 1].next = ledger->cells.count;
	else
		total->first_cell = ledger->cells.count;
	total->last_cell = ledger->cells.count;
	return NULL;
}

static struct perch_error *add_to_later_cell(struct ledger *ledger, const struct ledger_cell *cell)
{
	uint64_t hash =
		hash_mix(hash_mix(0, (uint64_t)cell->context << 32 | cell->leaf), cell->stack);
	struct hash_search search = hash_search_start(&ledger->cell_index, hash);

	for (uint32_t i; hash_search_next(&search, &i);) {
		struct ledger_cell *known = &ledger->cells.items[i];

		if (same_cell(known, cell)) {
			known->period += cell->period;
			known->samples++;
			return NULL;
		}
	}
	TRY(add_cell(ledger, *cell));
	return hash_index_add(&ledger->cell_index, hash, ledger->cells.count - 1);
}

static uint32_t place_of(const struct ledger *ledger, const struct ledger_cell *cell)
{
	return ledger->options.with_stacks ? cell->stack : cell->leaf;
}

/* Most places have one cell, which is found by the place's number with no hashing. */
static inline struct perch_error *add_to_cell(struct ledger *ledger, const struct ledger_cell *cell)
{
	uint32_t *first = &ledger->first_cells.items[place_of(ledger, cell)]; /* plus one */

	if (unlikely(!*first)) {
		TRY(add_cell(ledger, *cell));
		*first = ledger->cells.count;
		return NULL;
	}
	struct ledger_cell *known = &ledger->cells.items[*first - 1];

	if (!same_cell(known, cell))
		return add_to_later_cell(ledger, cell);
	known->period += cell->period;
	known->samples++;
	return NULL;
}

static struct perch_error *intern_waiting_stacks(struct ledger *ledger, size_t count)
{
	struct stack batch[STACKS_BATCH] = {};
	stack_id ids[STACKS_BATCH];

	for (size_t i = 0, used = 0; i < count; used += batch[i++].depth)
		if (ledger->waiting[i].stack)
			batch[i] = (struct stack){ ledger->waiting_frames.items + used,
						   ledger->waiting[i].stack };
	ledger->waiting_frames.count = 0;
	TRY(stacks_intern_batch(&ledger->stacks, batch, count, ids));
	for (size_t i = 0; i < count; i++)
		ledger->waiting[i].stack = ids[i];
	return NULL;
}

/* The recording streams through the cache, so cells are fetched for a whole batch at once. */
struct perch_error *ledger_settle(struct ledger *ledger)
{
	size_t count = ledger->waiting_count;

	ledger->waiting_count = 0;
	if (ledger->options.with_stacks)
		TRY(intern_waiting_stacks(ledger, count));
	for (size_t i = 0; i < count; i++) {
		uint32_t place = place_of(ledger, &ledger->waiting[i]);

		TRY(COVER(&ledger->first_cells, place));
		if (ledger->first_cells.items[place])
			__builtin_prefetch(
				&ledger->cells.items[ledger->first_cells.items[place] - 1]);
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_to_cell(ledger, &ledger->waiting[i]));
	return NULL;
}

static NEVER_INLINE struct perch_error *post_stack(struct ledger *ledger,
						   const struct profile_sample *sample)
{
	size_t used = ledger->waiting_frames.count;

	TRY(vec_reserve(&ledger->waiting_frames, used + sample->depth));
	memcpy(ledger->waiting_frames.items + used, sample->frames,
	       sample->depth * sizeof(frame_id));
	ledger->waiting_frames.count += sample->depth;
	return NULL;
}

static ALWAYS_INLINE struct perch_error *post(struct ledger *ledger,
					      const struct profile_sample *sample,
					      struct ledger_cell cell)
{
	if (sample->depth && ledger->options.with_stacks) {
		TRY(post_stack(ledger, sample));
		cell.stack = sample->depth;
	}
	ledger->waiting[ledger->waiting_count++] = cell;
	return unlikely(ledger->waiting_count == STACKS_BATCH) ? ledger_settle(ledger) : NULL;
}

static struct perch_error *add_branches(struct ledger *ledger, const struct profile_sample *sample,
					uint64_t parallelism, struct ledger_cell cell)
{
	const struct branch_stack *branches = &sample->item->record.sample.branches;

	cell.period = 1;
	for (size_t i = 0; i < branches->count; i++) {
		struct branch branch = branch_at(branches, i);

		TRY(find_context(ledger, (struct key_sample){ sample, &branch, parallelism },
				 &cell.context));
		TRY(post(ledger, sample, cell));
	}
	return NULL;
}

static inline void add_to_total(struct ledger *ledger, const struct profile_sample *sample,
				uint64_t period, uint64_t parallelism)
{
	struct ledger_total *total = &ledger->totals.items[sample->event->index];
	uint64_t time = sample->item->record.sample.time;

	total->period += period;
	total->latency += latency_of(period, parallelism);
	total->samples++;
	ledger->sample_count++;
	ledger->parallel_count += parallelism > 1;
	ledger->first_time = MIN(ledger->first_time, time);
	ledger->last_time = MAX(ledger->last_time, time);
}

static NEVER_INLINE struct perch_error *add_any(struct ledger *ledger,
						const struct profile_sample *sample)
{
	uint64_t period =
		ledger->options.by_weight ? sample_weight(sample, 0) ?: 1 : sample->period;
	enum verdict verdict = VERDICT_ADMITTED;
	uint64_t parallelism = 1;

	TRY(COVER(&ledger->tasks, sample->task->number));
	struct task_memo *memo = &ledger->tasks.items[sample->task->number];

	if (ledger->options.filter || ledger->options.without_nameless)
		TRY(judge(ledger, sample, memo, &verdict));
	if (ledger->options.with_parallelism)
		TRY(judge_parallelism(ledger, sample, &parallelism, &verdict));
	if (ledger->options.by_branch)
		period = sample->item->record.sample.branches.count;
	if (verdict != VERDICT_DROPPED) {
		TRY(COVER(&ledger->totals, sample->event->index));
		add_to_total(ledger, sample, period, parallelism);
	}
	if (verdict != VERDICT_ADMITTED) {
		ledger->has_refused = true;
		return NULL;
	}
	struct ledger_cell cell = { .leaf = sample->leaf, .period = period, .samples = 1 };

	if (ledger->options.by_branch)
		return add_branches(ledger, sample, parallelism, cell);
	if (unlikely(memo->event != sample->event || ledger->samples_differ)) {
		TRY(find_context(ledger, (struct key_sample){ sample, NULL, parallelism },
				 &memo->context));
		memo->event = sample->event;
	}
	cell.context = memo->context;
	return post(ledger, sample, cell);
}

/* Most often nothing is filtered, and the task's last sample had the same context. */
struct perch_error *ledger_add(struct ledger *ledger, const struct profile_sample *sample)
{
	uint32_t task = sample->task->number;

	if (unlikely(!ledger->is_plain || task >= ledger->tasks.count ||
		     ledger->tasks.items[task].event != sample->event))
		return add_any(ledger, sample);
	add_to_total(ledger, sample, sample->period, 1);
	return post(ledger, sample,
		    (struct ledger_cell){ ledger->tasks.items[task].context, sample->leaf,
					  .period = sample->period, .samples = 1 });
}

static uint64_t part_of(uint64_t whole, uint64_t part, uint64_t out_of)
{
	return out_of ? whole / out_of * part + whole % out_of * part / out_of : 0;
}

static struct perch_error *absorb_cell(struct ledger *ledger, const struct ledger *from,
				       struct ledger_cell cell)
{
	TRY(intern_context(ledger, from->contexts.items[cell.context], &cell.context));
	if (ledger->options.with_stacks) {
		const struct stack *stack = &from->stacks.all.items[cell.stack];

		TRY(stacks_intern(&ledger->stacks, stack->frames, stack->depth, &cell.stack));
	}
	TRY(COVER(&ledger->first_cells, place_of(ledger, &cell)));
	return add_to_cell(ledger, &cell);
}

/* Most cells have a sample or two. Rounding each down would drop them all, so the rest carries. */
struct perch_error *ledger_absorb(struct ledger *ledger, struct ledger *from, unsigned eighths)
{
	AUTO(vec_release) VEC(struct ledger_total) in_cells = {};
	uint64_t carried = 0;

	TRY(ledger_settle(from));
	if (!from->totals.count)
		return NULL;
	TRY(vec_resize(&ledger->totals, from->totals.count));
	TRY(vec_resize(&in_cells, from->totals.count));
	vec_for_each(cell, &from->cells) {
		size_t event = from->contexts.items[cell->context].event->index;
		struct ledger_cell kept = *cell;

		carried += cell->samples * eighths;
		kept.samples = carried / 8;
		kept.period = part_of(cell->period, kept.samples, cell->samples);
		carried %= 8;
		in_cells.items[event].period += cell->period;
		in_cells.items[event].samples += cell->samples;
		ledger->totals.items[event].period += kept.period;
		ledger->totals.items[event].samples += kept.samples;
		if (kept.samples)
			TRY(absorb_cell(ledger, from, kept));
	}
	for (size_t i = 0; i < from->totals.count; i++) {
		const struct ledger_total *all = &from->totals.items[i];
		struct ledger_total *total = &ledger->totals.items[i];
		uint64_t filtered = all->samples - MIN(all->samples, in_cells.items[i].samples);

		if (ledger->options.by_branch) { /* its cells count branches, not samples */
			total->samples = part_of(all->samples, eighths, 8);
			total->period +=
				part_of(all->period - in_cells.items[i].period, eighths, 8);
			continue;
		}
		total->samples += part_of(filtered, eighths, 8);
		total->period += part_of(all->period - in_cells.items[i].period,
					 part_of(filtered, eighths, 8), filtered);
	}
	return NULL;
}

struct ledger_total ledger_total(const struct ledger *ledger, const struct recorded_event *event)
{
	if (event->index < ledger->totals.count)
		return ledger->totals.items[event->index];
	return (struct ledger_total){};
}

uint64_t ledger_number(const struct ledger *ledger, const struct ledger_context *context,
		       const struct key *key)
{
	for (size_t i = 0; i < ledger->readers.count; i++)
		if (ledger->readers.items[i] == key)
			return context->numbers[i];
	return 0;
}

struct perch_error *ledger_close(struct ledger *ledger)
{
	TRY(ledger_settle(ledger));
	hash_index_release(&ledger->stacks.index);
	hash_index_release(&ledger->cell_index);
	vec_release(&ledger->first_cells);
	return NULL;
}

void ledger_release(struct ledger *ledger)
{
	vec_release(&ledger->contexts);
	vec_release(&ledger->cells);
	stacks_release(&ledger->stacks);
	vec_release(&ledger->totals);
	parallelism_release(&ledger->parallelism);
	vec_release(&ledger->waiting_frames);
	vec_release(&ledger->readers);
	vec_release(&ledger->numbers);
	vec_release(&ledger->tasks);
	vec_release(&ledger->frame_verdicts);
	vec_release(&ledger->first_cells);
	hash_index_release(&ledger->context_index);
	hash_index_release(&ledger->cell_index);
	arena_release(&ledger->arena);
}
