#include "analysis/histogram.h"

#include "base/pool.h"
#include "machine/shards.h"

enum admission {
	ADMISSION_UNKNOWN,
	ADMISSION_ADMITTED,
	ADMISSION_FILTERED, /* counts towards the total only */
	ADMISSION_DROPPED
};

enum {
	MEMOS = 256
};

#define NO_CONTEXT UINT32_MAX

/* What a worker found for the last sample of a task and event. */
struct task_memo {
	const struct task *task;
	const struct recorded_event *event;
	uint32_t context; /* NO_CONTEXT if it is not known, or differs between samples */
	bool is_admitted; /* the task, by the filter */
};

struct histogram_part {
	struct sharded_part sharded;
	struct part_entry {
		uint64_t period;
		uint32_t context;
		frame_id leaf;
	} entries[PART_LIMIT];
	struct part_stack {
		struct stack_hash hash;
		uint32_t first_frame, depth;
	} stacks[PART_LIMIT];
};

struct histogram_shards {
	struct entry_table tables[SHARDS]; /* finish() joins them to the histogram's own */
	struct histogram_share {
		_Alignas(64) struct histogram_sums sums;
		stack_factors factors;
		struct task_memo *memos; /* MEMOS of them, once they are used */
	} of_worker[POOL_MOST_WORKERS];
};

/* One call of add(). */
struct adding {
	struct histogram *histogram;
	const struct resolved_batch *batch;
	struct histogram_sums *sums;
	stack_factors *factors;
	struct task_memo *memos;
	struct entry_batch *waiting; /* if there is no part */
};

static struct perch_error *make_shards(struct histogram *histogram)
{
	struct histogram_shards *shards = histogram->shards =
		NEED(aligned_alloc(_Alignof(struct histogram_shards), sizeof(*shards)));

	for (size_t i = 0; i < SHARDS; i++)
		shards->tables[i] = (struct entry_table){ .has_stacks = histogram->table.has_stacks,
							  .leaf_shift = __builtin_ctz(SHARDS) };
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++)
		shards->of_worker[i] = (struct histogram_share){ .sums.first_time = UINT64_MAX };
	return NULL;
}

struct perch_error *histogram_init(struct histogram *histogram,
				   const struct histogram_options *options, struct key_scope *scope)
{
	const uint64_t addresses = PERF_SAMPLE_ADDR | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_RAW;

	*histogram =
		(struct histogram){ .options = *options,
				    .scope = scope,
				    .table.has_stacks = options->with_stacks,
				    .sums.first_time = UINT64_MAX,
				    .address_fields =
					    options->by_branch ? PERF_SAMPLE_BRANCH_STACK : 0 };
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key *key = options->keys.keys[i];

		histogram->options.by_thread |= key->basis == KEY_OF_THREAD;
		histogram->address_fields |= key->needs_field & addresses;
		if (key->read)
			TRY(vec_push(&histogram->readers, key));
	}
	histogram->samples_differ =
		histogram->readers.count || options->with_parallelism || options->with_weights;
	histogram->is_plain = !histogram->samples_differ && !options->filter &&
			      !options->without_nameless && !options->by_branch &&
			      !options->by_weight;
	return make_shards(histogram);
}

static struct perch_error *judge_frame(const struct adding *call,
				       const struct resolved_sample *sample,
				       enum admission *admission)
{
	struct histogram *histogram = call->histogram;
	const struct filter *filter = histogram->options.filter;
	struct machine *machine = histogram->scope->machine;
	/* A frame has another address in each process. */
	bool is_memoized = !filter || !filter->addresses.count;

	*admission = sample->leaf < histogram->frame_admissions.count
			     ? histogram->frame_admissions.items[sample->leaf]
			     : ADMISSION_UNKNOWN;
	if (*admission)
		return NULL;
	if (is_memoized)
		TRY(batch_check_alone(call->batch));
	if (histogram->options.without_nameless || (filter && filter_needs_symbols(filter)))
		TRY(machine_name_frame(machine, sample->leaf, FRAME_SYMBOL));
	const struct frame *frame = machine_frame(machine, sample->leaf);

	if (histogram->options.without_nameless && !symbol_is_named(frame->symbol))
		*admission = ADMISSION_DROPPED;
	else if (filter && !filter_admits_frame(filter, frame, sample->record->sample.ip))
		*admission = ADMISSION_FILTERED;
	else
		*admission = ADMISSION_ADMITTED;
	if (!is_memoized)
		return NULL;
	TRY(vec_cover(&histogram->frame_admissions, sample->leaf));
	histogram->frame_admissions.items[sample->leaf] = *admission;
	return NULL;
}

static struct perch_error *judge(const struct adding *call, const struct resolved_sample *sample,
				 const struct task_memo *memo, enum admission *admission)
{
	const struct filter *filter = call->histogram->options.filter;

	*admission = ADMISSION_DROPPED;
	if (filter && !filter_admits_moment(filter, &sample->record->sample))
		return NULL;
	TRY(judge_frame(call, sample, admission));
	if (!memo->is_admitted)
		*admission = MAX(*admission, ADMISSION_FILTERED);
	return NULL;
}

static const void *task_identity(const struct histogram *histogram, const struct task *task)
{
	return histogram->options.by_thread ? (const void *)task : task->comm;
}

static struct perch_error *intern_context(const struct adding *call,
					  struct histogram_context context, uint32_t *id)
{
	struct histogram *histogram = call->histogram;
	const void *task = task_identity(histogram, context.task);
	uint64_t hash = hash_mix(hash_mix(0, context.event->index), (uintptr_t)task);
	size_t size = histogram->readers.count * sizeof(*context.numbers);

	hash = hash_mix(hash, context.traits.parallelism);
	for (size_t i = 0; histogram->options.with_weights && i < WEIGHT_COUNT; i++)
		hash = hash_mix(hash, context.traits.weights[i]);
	for (size_t i = 0; i < histogram->readers.count; i++)
		hash = hash_mix(hash, context.numbers[i]);
	struct hash_search search = hash_search_start(&histogram->context_index, hash);
	while (hash_search_next(&search, id)) {
		const struct histogram_context *known = &histogram->contexts.items[*id];

		if (known->event == context.event &&
		    task_identity(histogram, known->task) == task &&
		    memcmp(&known->traits, &context.traits, sizeof(context.traits)) == 0 &&
		    (!size || memcmp(known->numbers, context.numbers, size) == 0))
			return NULL;
	}
	TRY(batch_check_alone(call->batch));
	context.numbers = NEED(arena_copy(&histogram->arena, context.numbers, size));
	*id = histogram->contexts.count;
	TRY(vec_push(&histogram->contexts, context));
	return hash_index_add(&histogram->context_index, hash, *id);
}

static struct perch_error *find_context(const struct adding *call, struct key_sample from,
					uint32_t *id)
{
	const struct histogram *histogram = call->histogram;
	const struct resolved_sample *sample = from.sample;
	uint64_t numbers[histogram->readers.count + 1];
	struct histogram_context context = { .event = sample->event,
					     .task = sample->task,
					     .traits = { .parallelism = from.parallelism },
					     .numbers = numbers };

	if (histogram->address_fields)
		TRY(batch_check_alone(call->batch));
	for (size_t i = 0; histogram->options.with_weights && i < WEIGHT_COUNT; i++)
		context.traits.weights[i] = sample_weight(sample, i);
	for (size_t i = 0; i < histogram->readers.count; i++) {
		from.key = histogram->readers.items[i];
		TRY(from.key->read(histogram->scope, &from, &numbers[i]));
	}
	return intern_context(call, context, id);
}

static struct perch_error *post_to_table(const struct adding *call, struct histogram_entry entry,
					 struct stack stack)
{
	struct entry_batch *waiting = call->waiting;
	size_t i = waiting->count++;

	waiting->entries[i] = entry;
	waiting->stacks[i] = stack;
	if (call->histogram->table.has_stacks)
		TRY(stack_hash_of(call->factors, stack, &waiting->hashes[i]));
	return waiting->count == BATCH_LIMIT ? entries_add(&call->histogram->table, waiting) : NULL;
}

static ALWAYS_INLINE struct perch_error *post(const struct adding *call,
					      const struct resolved_sample *sample,
					      uint32_t context, uint64_t period)
{
	struct histogram_part *part = call->batch->part;
	struct stack stack = { sample->frames, sample->depth };
	uint64_t shard = sample->leaf % SHARDS;

	if (!part)
		return post_to_table(call,
				     (struct histogram_entry){ .context = context,
							       .leaf = sample->leaf,
							       .period = period,
							       .samples = 1 },
				     stack);
	struct part_entry *entry = &part->entries[sample->slot];

	entry->period = period;
	entry->context = context;
	entry->leaf = sample->leaf;
	if (call->histogram->table.has_stacks) {
		struct part_stack *kept = &part->stacks[sample->slot];

		TRY(vec_reserve(&part->sharded.frames,
				part->sharded.frames.count + stack.depth + 1));
		kept->first_frame = part->sharded.frames.count;
		kept->depth = stack.depth;
		TRY(stack_hash_and_copy(call->factors, stack, &kept->hash,
					part->sharded.frames.items + part->sharded.frames.count));
		part->sharded.frames.count += stack.depth;
		shard = shard_of_hash(kept->hash.check);
	}
	shards_note(&part->sharded, sample->slot, shard);
	return NULL;
}

static struct perch_error *add_branches(const struct adding *call,
					const struct resolved_sample *sample, uint64_t parallelism)
{
	const struct branch_stack *branches = &sample->record->sample.branches;
	uint32_t context;

	for (size_t i = 0; i < branches->count; i++) {
		struct branch branch = branch_at(branches, i);

		TRY(find_context(call,
				 (struct key_sample){ .sample = sample,
						      .branch = &branch,
						      .parallelism = parallelism },
				 &context));
		TRY(post(call, sample, context, 1));
	}
	return NULL;
}

static inline struct perch_error *add_to_total(struct histogram_sums *sums,
					       const struct resolved_sample *sample,
					       uint64_t period, uint64_t parallelism)
{
	TRY(vec_cover(&sums->totals, sample->event->index));
	struct histogram_total *total = &sums->totals.items[sample->event->index];
	uint64_t time = sample->record->sample.time;

	total->period += period;
	total->latency += latency_of(period, parallelism);
	total->samples++;
	sums->sample_count++;
	sums->parallel_count += parallelism > 1;
	sums->first_time = MIN(sums->first_time, time);
	sums->last_time = MAX(sums->last_time, time);
	return NULL;
}

static struct perch_error *add_admitted(const struct adding *call,
					const struct resolved_sample *sample,
					struct task_memo *memo, uint64_t period,
					uint64_t parallelism)
{
	uint32_t context = memo->context;

	if (call->histogram->options.by_branch)
		return add_branches(call, sample, parallelism);
	if (context == NO_CONTEXT)
		TRY(find_context(
			call, (struct key_sample){ .sample = sample, .parallelism = parallelism },
			&context));
	if (!call->histogram->samples_differ)
		memo->context = context;
	return post(call, sample, context, period);
}

static NEVER_INLINE struct perch_error *add_any(const struct adding *call,
						const struct resolved_sample *sample,
						struct task_memo *memo)
{
	struct histogram *histogram = call->histogram;
	uint64_t period =
		histogram->options.by_weight ? sample_weight(sample, 0) ?: 1 : sample->period;
	enum admission admission = ADMISSION_ADMITTED;
	uint64_t parallelism = histogram->options.with_parallelism ? sample->parallelism : 1;
	const id_list *levels = histogram->options.parallelisms;
	const struct filter *filter = histogram->options.filter;

	if (memo->task != sample->task || memo->event != sample->event)
		*memo = (struct task_memo){
			.task = sample->task,
			.event = sample->event,
			.context = NO_CONTEXT,
			.is_admitted = !filter || filter_admits_task(filter, sample->task)
		};
	if (filter || histogram->options.without_nameless)
		TRY(judge(call, sample, memo, &admission));
	if (levels && id_list_find(levels, (int)parallelism) < 0)
		admission = MAX(admission, ADMISSION_FILTERED);
	if (histogram->options.by_branch)
		period = sample->record->sample.branches.count;
	if (admission == ADMISSION_ADMITTED)
		TRY(add_admitted(call, sample, memo, period, parallelism));
	else
		call->sums->has_refused = true;
	return admission == ADMISSION_DROPPED
		       ? NULL
		       : add_to_total(call->sums, sample, period, parallelism);
}

/* Most often nothing is filtered, and the task's last sample had the same context. */
static inline struct perch_error *add_sample(const struct adding *call,
					     const struct resolved_sample *sample)
{
	struct task_memo *memo =
		&call->memos[(sample->task->number + 37 * sample->event->index) % MEMOS];

	if (unlikely(!call->histogram->is_plain || memo->task != sample->task ||
		     memo->event != sample->event || memo->context == NO_CONTEXT))
		return batch_or_decline(call->batch, sample, add_any(call, sample, memo));
	TRY(add_to_total(call->sums, sample, sample->period, 1));
	return post(call, sample, memo->context, sample->period);
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct histogram *histogram = state;
	struct histogram_share *share = &histogram->shards->of_worker[batch->worker];
	struct entry_batch waiting;

	if (!share->memos)
		share->memos = NEED(calloc(MEMOS, sizeof(*share->memos)));
	struct adding call = { .histogram = histogram,
			       .memos = share->memos,
			       .batch = batch,
			       .sums = batch->part ? &share->sums : &histogram->sums,
			       .factors = &share->factors,
			       .waiting = &waiting };

	waiting.count = 0;
	resolved_for_each(sample, batch)
		TRY(add_sample(&call, sample));
	return entries_add(&histogram->table, &waiting);
}

static bool reads_addresses(const void *histogram, const struct recorded_event *event)
{
	return event->attr.sample_type & ((const struct histogram *)histogram)->address_fields;
}

static void close_part(void *state)
{
	struct histogram_part *part = state;
	uint8_t order[PART_LIMIT];

	shards_order(&part->sharded, order);
	shards_arrange(&part->sharded, part->entries, order);
	if (part->sharded.frames.items) /* only a table with stacks reserves any */
		shards_arrange(&part->sharded, part->stacks, order);
}

static struct perch_error *merge_some(void *table, const struct part_item *items, size_t count)
{
	bool has_stacks = ((struct entry_table *)table)->has_stacks;
	struct entry_batch batch;

	for (size_t i = 0; has_stacks && i < count; i++) {
		const struct histogram_part *part = items[i].part;
		const struct part_stack *kept = &part->stacks[items[i].position];

		batch.hashes[i] = kept->hash;
		batch.stacks[i] = (struct stack){ part->sharded.frames.items + kept->first_frame,
						  kept->depth };
	}
	for (size_t i = 0; i < count; i++) {
		const struct histogram_part *part = items[i].part;
		const struct part_entry *entry = &part->entries[items[i].position];

		batch.entries[i] = (struct histogram_entry){ .context = entry->context,
							     .leaf = entry->leaf,
							     .period = entry->period,
							     .samples = 1 };
	}
	batch.count = count;
	return entries_add(table, &batch);
}

static struct perch_error *merge(void *state, struct part_list parts, size_t shard)
{
	struct histogram *histogram = state;

	return shard_gather(parts, sizeof(struct histogram_part), shard, merge_some,
			    &histogram->shards->tables[shard]);
}

static struct perch_error *add_sums(struct histogram_sums *sums, const struct histogram_sums *more)
{
	TRY(vec_resize(&sums->totals, MAX(sums->totals.count, more->totals.count)));
	for (size_t i = 0; i < more->totals.count; i++) {
		sums->totals.items[i].period += more->totals.items[i].period;
		sums->totals.items[i].samples += more->totals.items[i].samples;
		sums->totals.items[i].latency += more->totals.items[i].latency;
	}
	sums->sample_count += more->sample_count;
	sums->parallel_count += more->parallel_count;
	sums->first_time = MIN(sums->first_time, more->first_time);
	sums->last_time = MAX(sums->last_time, more->last_time);
	sums->has_refused |= more->has_refused;
	return NULL;
}

struct perch_error *histogram_finish(struct histogram *histogram)
{
	uint64_t before = histogram->sums.sample_count;

	for (size_t i = 0; i < POOL_MOST_WORKERS; i++)
		TRY(add_sums(&histogram->sums, &histogram->shards->of_worker[i].sums));
	return entries_seal(&histogram->table, histogram->shards->tables,
			    histogram->sums.sample_count == before ? 0 : SHARDS);
}

static struct perch_error *finish(void *histogram)
{
	return histogram_finish(histogram);
}

struct analysis histogram_analysis(struct histogram *histogram)
{
	static const struct analysis_type type = { .add = add,
						   .finish = finish,
						   .reads_addresses = reads_addresses,
						   .part_size = sizeof(struct histogram_part),
						   .empty_part = shards_empty_part,
						   .close_part = close_part,
						   .release_part = shards_release_part,
						   .seal = shards_seal,
						   .merge = merge };

	return (struct analysis){ .type = &type,
				  .state = histogram,
				  .refuses_parts = histogram->options.by_branch };
}

/* Adds @entries, whose contexts and stacks are those of @from. The totals are left alone. */
static struct perch_error *import_entries(struct histogram *histogram, const struct histogram *from,
					  const struct histogram_entry *entries, size_t count)
{
	struct entry_batch waiting = {};
	struct adding call = { .histogram = histogram,
			       .batch = &(struct resolved_batch){},
			       .factors = &histogram->shards->of_worker->factors,
			       .waiting = &waiting };

	for (size_t i = 0; i < count; i++) {
		struct histogram_entry entry = entries[i];

		TRY(intern_context(&call, from->contexts.items[entry.context], &entry.context));
		TRY(post_to_table(&call, entry,
				  from->table.has_stacks ? from->table.stacks.all.items[entry.stack]
							 : (struct stack){}));
	}
	return entries_add(&histogram->table, &waiting);
}

static uint64_t part_of(uint64_t whole, uint64_t part, uint64_t out_of)
{
	return out_of ? whole / out_of * part + whole % out_of * part / out_of : 0;
}

/* Most entries have a sample or two. Rounding down would drop them all, so the rest carries. */
struct perch_error *histogram_copy_part(struct histogram *histogram, const struct histogram *from,
					unsigned eighths)
{
	AUTO(vec_release) VEC(struct histogram_total) in_entries = {};
	AUTO(vec_release) VEC(struct histogram_entry) entries = {};
	uint64_t carried = 0;

	if (!from->sums.totals.count)
		return NULL;
	TRY(vec_resize(&histogram->sums.totals, from->sums.totals.count));
	TRY(vec_resize(&in_entries, from->sums.totals.count));
	for (size_t i = 0, firsts = from->table.firsts.count;
	     i < firsts + from->table.entries.count; i++) {
		const struct histogram_entry *entry =
			i < firsts ? &from->table.firsts.items[i]
				   : &from->table.entries.items[i - firsts];

		if (!entry->samples)
			continue;
		size_t event = from->contexts.items[entry->context].event->index;
		struct histogram_entry kept = *entry;

		carried += entry->samples * eighths;
		kept.samples = carried / 8;
		kept.period = part_of(entry->period, kept.samples, entry->samples);
		carried %= 8;
		in_entries.items[event].period += entry->period;
		in_entries.items[event].samples += entry->samples;
		histogram->sums.totals.items[event].period += kept.period;
		histogram->sums.totals.items[event].samples += kept.samples;
		if (kept.samples)
			TRY(vec_push(&entries, kept));
	}
	for (size_t i = 0; i < from->sums.totals.count; i++) {
		const struct histogram_total *all = &from->sums.totals.items[i];
		struct histogram_total *total = &histogram->sums.totals.items[i];
		uint64_t filtered = all->samples - MIN(all->samples, in_entries.items[i].samples);

		if (histogram->options.by_branch) { /* its entries count branches, not samples */
			total->samples = part_of(all->samples, eighths, 8);
			total->period +=
				part_of(all->period - in_entries.items[i].period, eighths, 8);
			continue;
		}
		total->samples += part_of(filtered, eighths, 8);
		total->period += part_of(all->period - in_entries.items[i].period,
					 part_of(filtered, eighths, 8), filtered);
	}
	return import_entries(histogram, from, entries.items, entries.count);
}

struct histogram_total histogram_total(const struct histogram *histogram,
				       const struct recorded_event *event)
{
	if (event->index < histogram->sums.totals.count)
		return histogram->sums.totals.items[event->index];
	return (struct histogram_total){};
}

uint64_t histogram_number(const struct histogram *histogram,
			  const struct histogram_context *context, const struct key *key)
{
	for (size_t i = 0; i < histogram->readers.count; i++)
		if (histogram->readers.items[i] == key)
			return context->numbers[i];
	return 0;
}

static uint32_t event_of(const struct histogram *histogram, const struct histogram_entry *entry)
{
	return histogram->contexts.items[entry->context].event->index;
}

struct perch_error *histogram_list_events(struct histogram *histogram)
{
	bool has_several = false;
	uint32_t end = 0;

	histogram->event_ends.count = 0;
	vec_for_each(context, &histogram->contexts)
		has_several |= context->event != histogram->contexts.items->event;
	if (!has_several)
		return NULL;
	TRY(vec_resize(&histogram->by_event, histogram->table.entries.count));
	TRY(vec_resize(&histogram->event_ends, histogram->sums.totals.count));
	uint32_t *ends = histogram->event_ends.items;

	vec_for_each(entry, &histogram->table.entries)
		ends[event_of(histogram, entry)]++;
	vec_for_each(count, &histogram->event_ends) {
		end += *count;
		*count = end - *count;
	}
	vec_for_each(entry, &histogram->table.entries)
		histogram->by_event.items[ends[event_of(histogram, entry)]++] =
			entry - histogram->table.entries.items;
	return NULL;
}

struct entry_list histogram_entries_of(const struct histogram *histogram,
				       const struct recorded_event *event)
{
	const uint32_t *ends = histogram->event_ends.items;

	if (event->index < histogram->event_ends.count) {
		uint32_t first = event->index ? ends[event->index - 1] : 0;

		return (struct entry_list){ histogram->by_event.items + first,
					    ends[event->index] - first };
	}
	bool has_all = histogram->contexts.count &&
		       histogram->contexts.items->event->index == event->index;

	return (struct entry_list){ .count = has_all ? histogram->table.entries.count : 0 };
}

void histogram_release(struct histogram *histogram)
{
	for (size_t i = 0; histogram->shards && i < SHARDS; i++)
		entries_release(&histogram->shards->tables[i]);
	for (size_t i = 0; histogram->shards && i < POOL_MOST_WORKERS; i++) {
		vec_release(&histogram->shards->of_worker[i].sums.totals);
		vec_release(&histogram->shards->of_worker[i].factors);
		free(histogram->shards->of_worker[i].memos);
	}
	free(TAKE(histogram->shards));
	entries_release(&histogram->table);
	vec_release(&histogram->contexts);
	vec_release(&histogram->sums.totals);
	vec_release(&histogram->by_event);
	vec_release(&histogram->event_ends);
	vec_release(&histogram->readers);
	vec_release(&histogram->frame_admissions);
	hash_index_release(&histogram->context_index);
	arena_release(&histogram->arena);
}
