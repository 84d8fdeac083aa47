#include "analysis/histogram.h"

enum admission {
	ADMISSION_UNKNOWN,
	ADMISSION_ADMITTED,
	ADMISSION_FILTERED, /* counts towards the total only */
	ADMISSION_DROPPED
};

struct task_memo {
	const struct recorded_event *event; /* of the task's last sample */
	uint32_t context;		    /* likewise */
	uint8_t admission;
};

struct perch_error *histogram_init(struct histogram *histogram,
				   const struct histogram_options *options, struct key_scope *scope)
{
	*histogram =
		(struct histogram){ .options = *options, .scope = scope, .first_time = UINT64_MAX };
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key *key = options->keys.keys[i];

		histogram->options.by_thread |= key->basis == KEY_OF_THREAD;
		if (key->read)
			TRY(vec_push(&histogram->readers, key));
	}
	histogram->samples_differ =
		histogram->readers.count || options->with_parallelism || options->with_weights;
	histogram->is_plain = !histogram->samples_differ && !options->filter &&
			      !options->without_nameless && !options->by_branch &&
			      !options->by_weight;
	return vec_resize(&histogram->numbers, histogram->readers.count);
}

static struct perch_error *judge_frame(struct histogram *histogram,
				       const struct resolved_sample *sample,
				       enum admission *admission)
{
	const struct filter *filter = histogram->options.filter;
	struct machine *machine = histogram->scope->machine;

	TRY(vec_cover(&histogram->frame_admissions, sample->leaf));
	*admission = histogram->frame_admissions.items[sample->leaf];
	if (*admission)
		return NULL;
	if (histogram->options.without_nameless || (filter && filter_needs_symbols(filter)))
		TRY(machine_name_frame(machine, sample->leaf, FRAME_SYMBOL));
	const struct frame *frame = machine_frame(machine, sample->leaf);

	if (histogram->options.without_nameless && !frame->symbol)
		*admission = ADMISSION_DROPPED;
	else if (filter && !filter_admits_frame(filter, frame, sample->record->sample.ip))
		*admission = ADMISSION_FILTERED;
	else
		*admission = ADMISSION_ADMITTED;
	/* A frame has another address in each process. */
	if (!filter || !filter->addresses.count)
		histogram->frame_admissions.items[sample->leaf] = *admission;
	return NULL;
}

static struct perch_error *judge(struct histogram *histogram, const struct resolved_sample *sample,
				 struct task_memo *memo, enum admission *admission)
{
	const struct filter *filter = histogram->options.filter;

	*admission = ADMISSION_DROPPED;
	if (filter && !filter_admits_moment(filter, &sample->record->sample))
		return NULL;
	if (!memo->admission)
		memo->admission = !filter || filter_admits_task(filter, sample->task)
					  ? ADMISSION_ADMITTED
					  : ADMISSION_FILTERED;
	TRY(judge_frame(histogram, sample, admission));
	*admission = MAX(*admission, memo->admission);
	return NULL;
}

static const void *task_identity(const struct histogram *histogram, const struct task *task)
{
	return histogram->options.by_thread ? (const void *)task : task->comm;
}

static struct perch_error *intern_context(struct histogram *histogram,
					  struct histogram_context context, uint32_t *id)
{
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
	context.numbers = NEED(arena_copy(&histogram->arena, context.numbers, size));
	*id = histogram->contexts.count;
	TRY(vec_push(&histogram->contexts, context));
	return hash_index_add(&histogram->context_index, hash, *id);
}

static struct perch_error *find_context(struct histogram *histogram, struct key_sample from,
					uint32_t *id)
{
	const struct resolved_sample *sample = from.sample;
	struct histogram_context context = { .event = sample->event,
					     .task = sample->task,
					     .traits = { .parallelism = from.parallelism },
					     .numbers = histogram->numbers.items };

	for (size_t i = 0; histogram->options.with_weights && i < WEIGHT_COUNT; i++)
		context.traits.weights[i] = sample_weight(sample, i);
	for (size_t i = 0; i < histogram->readers.count; i++) {
		from.key = histogram->readers.items[i];
		TRY(from.key->read(histogram->scope, &from, &histogram->numbers.items[i]));
	}
	return intern_context(histogram, context, id);
}

static bool same_entry(const struct histogram_entry *a, const struct histogram_entry *b)
{
	return a->context == b->context && a->leaf == b->leaf && a->stack == b->stack;
}

static struct perch_error *add_entry(struct histogram *histogram, struct histogram_entry entry)
{
	struct histogram_total *total =
		&histogram->totals.items[histogram->contexts.items[entry.context].event->index];

	entry.next = 0;
	TRY(vec_push(&histogram->entries, entry));
	if (total->last_entry)
		histogram->entries.items[total->last_entry - 1].next = histogram->entries.count;
	else
		total->first_entry = histogram->entries.count;
	total->last_entry = histogram->entries.count;
	return NULL;
}

static struct perch_error *add_to_later_entry(struct histogram *histogram,
					      const struct histogram_entry *entry)
{
	uint64_t hash =
		hash_mix(hash_mix(0, (uint64_t)entry->context << 32 | entry->leaf), entry->stack);
	struct hash_search search = hash_search_start(&histogram->entry_index, hash);

	for (uint32_t i; hash_search_next(&search, &i);) {
		struct histogram_entry *known = &histogram->entries.items[i];

		if (same_entry(known, entry)) {
			known->period += entry->period;
			known->samples += entry->samples;
			return NULL;
		}
	}
	TRY(add_entry(histogram, *entry));
	return hash_index_add(&histogram->entry_index, hash, histogram->entries.count - 1);
}

static uint32_t slot_of(const struct histogram *histogram, const struct histogram_entry *entry)
{
	return histogram->options.with_stacks ? entry->stack : entry->leaf;
}

/* Most stacks, or leaves, have one entry, which is found by their number with no hashing. */
static inline struct perch_error *add_to_entry(struct histogram *histogram,
					       const struct histogram_entry *entry)
{
	uint32_t *first = &histogram->first_entries.items[slot_of(histogram, entry)]; /* plus one */

	if (unlikely(!*first)) {
		TRY(add_entry(histogram, *entry));
		*first = histogram->entries.count;
		return NULL;
	}
	struct histogram_entry *known = &histogram->entries.items[*first - 1];

	if (!same_entry(known, entry))
		return add_to_later_entry(histogram, entry);
	known->period += entry->period;
	known->samples += entry->samples;
	return NULL;
}

/* The recording streams through the cache, so entries are fetched for a whole batch at once. */
struct perch_error *histogram_settle(struct histogram *histogram)
{
	size_t count = histogram->waiting_count;

	histogram->waiting_count = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t slot = slot_of(histogram, &histogram->waiting[i]);

		TRY(vec_cover(&histogram->first_entries, slot));
		__builtin_prefetch(&histogram->first_entries.items[slot]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t slot = slot_of(histogram, &histogram->waiting[i]);

		if (histogram->first_entries.items[slot])
			__builtin_prefetch(
				&histogram->entries
					 .items[histogram->first_entries.items[slot] - 1]);
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_to_entry(histogram, &histogram->waiting[i]));
	return NULL;
}

static ALWAYS_INLINE struct perch_error *post(struct histogram *histogram,
					      struct histogram_entry entry)
{
	histogram->waiting[histogram->waiting_count++] = entry;
	return unlikely(histogram->waiting_count == BATCH_LIMIT) ? histogram_settle(histogram)
								 : NULL;
}

static struct perch_error *add_branches(struct histogram *histogram,
					const struct resolved_sample *sample, uint64_t parallelism,
					struct histogram_entry entry)
{
	const struct branch_stack *branches = &sample->record->sample.branches;

	entry.period = 1;
	for (size_t i = 0; i < branches->count; i++) {
		struct branch branch = branch_at(branches, i);

		TRY(find_context(histogram,
				 (struct key_sample){ .sample = sample,
						      .branch = &branch,
						      .parallelism = parallelism },
				 &entry.context));
		TRY(post(histogram, entry));
	}
	return NULL;
}

static inline void add_to_total(struct histogram *histogram, const struct resolved_sample *sample,
				uint64_t period, uint64_t parallelism)
{
	struct histogram_total *total = &histogram->totals.items[sample->event->index];
	uint64_t time = sample->record->sample.time;

	total->period += period;
	total->latency += latency_of(period, parallelism);
	total->samples++;
	histogram->sample_count++;
	histogram->parallel_count += parallelism > 1;
	histogram->first_time = MIN(histogram->first_time, time);
	histogram->last_time = MAX(histogram->last_time, time);
}

static NEVER_INLINE struct perch_error *add_any(struct histogram *histogram,
						const struct resolved_sample *sample)
{
	uint64_t period =
		histogram->options.by_weight ? sample_weight(sample, 0) ?: 1 : sample->period;
	enum admission admission = ADMISSION_ADMITTED;
	uint64_t parallelism = histogram->options.with_parallelism ? sample->parallelism : 1;
	const id_list *levels = histogram->options.parallelisms;

	TRY(vec_cover(&histogram->tasks, sample->task->number));
	struct task_memo *memo = &histogram->tasks.items[sample->task->number];

	if (histogram->options.filter || histogram->options.without_nameless)
		TRY(judge(histogram, sample, memo, &admission));
	if (levels && id_list_find(levels, (int)parallelism) < 0)
		admission = MAX(admission, ADMISSION_FILTERED);
	if (histogram->options.by_branch)
		period = sample->record->sample.branches.count;
	if (admission != ADMISSION_DROPPED) {
		TRY(vec_cover(&histogram->totals, sample->event->index));
		add_to_total(histogram, sample, period, parallelism);
	}
	if (admission != ADMISSION_ADMITTED) {
		histogram->has_refused = true;
		return NULL;
	}
	struct histogram_entry entry = {
		.leaf = sample->leaf, .stack = sample->stack, .period = period, .samples = 1
	};

	if (histogram->options.by_branch)
		return add_branches(histogram, sample, parallelism, entry);
	if (unlikely(memo->event != sample->event || histogram->samples_differ)) {
		TRY(find_context(histogram,
				 (struct key_sample){ .sample = sample,
						      .branch = NULL,
						      .parallelism = parallelism },
				 &memo->context));
		memo->event = sample->event;
	}
	entry.context = memo->context;
	return post(histogram, entry);
}

/* Most often nothing is filtered, and the task's last sample had the same context. */
static inline struct perch_error *add_sample(struct histogram *histogram,
					     const struct resolved_sample *sample)
{
	uint32_t task = sample->task->number;

	if (unlikely(!histogram->is_plain || task >= histogram->tasks.count ||
		     histogram->tasks.items[task].event != sample->event))
		return add_any(histogram, sample);
	add_to_total(histogram, sample, sample->period, 1);
	return post(histogram,
		    (struct histogram_entry){ .context = histogram->tasks.items[task].context,
					      .leaf = sample->leaf,
					      .stack = sample->stack,
					      .period = sample->period,
					      .samples = 1 });
}

static struct perch_error *add(void *histogram, const struct resolved_batch *batch)
{
	resolved_for_each(sample, batch)
		TRY(add_sample(histogram, sample));
	return NULL;
}

/* Adds @entries, whose contexts and stacks are those of @from. The totals are left alone. */
static struct perch_error *import_entries(struct histogram *histogram, const struct histogram *from,
					  const struct histogram_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct histogram_entry entry = entries[i];

		TRY(intern_context(histogram, from->contexts.items[entry.context], &entry.context));
		if (histogram->options.with_stacks)
			TRY(stacks_intern(&histogram->stacks, &from->stacks.all.items[entry.stack],
					  1, &entry.stack));
		TRY(post(histogram, entry));
	}
	return histogram_settle(histogram);
}

/* The two must share a key scope, which gives the numbers of some keys their meaning. */
static struct perch_error *merge(void *state, void *later_state)
{
	struct histogram *histogram = state, *later = later_state;

	TRY(histogram_settle(later));
	TRY(vec_resize(&histogram->totals, MAX(histogram->totals.count, later->totals.count)));
	for (size_t i = 0; i < later->totals.count; i++) {
		histogram->totals.items[i].period += later->totals.items[i].period;
		histogram->totals.items[i].samples += later->totals.items[i].samples;
		histogram->totals.items[i].latency += later->totals.items[i].latency;
	}
	histogram->sample_count += later->sample_count;
	histogram->parallel_count += later->parallel_count;
	histogram->first_time = MIN(histogram->first_time, later->first_time);
	histogram->last_time = MAX(histogram->last_time, later->last_time);
	histogram->has_refused |= later->has_refused;
	return import_entries(histogram, later, later->entries.items, later->entries.count);
}

static struct perch_error *finish(void *state)
{
	struct histogram *histogram = state;

	TRY(histogram_settle(histogram));
	stacks_seal(&histogram->stacks);
	hash_index_release(&histogram->entry_index);
	vec_release(&histogram->first_entries);
	return NULL;
}

struct analysis histogram_analysis(struct histogram *histogram)
{
	static const struct analysis_type type = { .add = add, .merge = merge, .finish = finish };

	return (struct analysis){ .type = &type,
				  .state = histogram,
				  .stacks = histogram->options.with_stacks ? &histogram->stacks
									   : NULL };
}

static uint64_t part_of(uint64_t whole, uint64_t part, uint64_t out_of)
{
	return out_of ? whole / out_of * part + whole % out_of * part / out_of : 0;
}

/* Most entries have a sample or two. Rounding down would drop them all, so the rest carries. */
struct perch_error *histogram_copy_part(struct histogram *histogram, struct histogram *from,
					unsigned eighths)
{
	AUTO(vec_release) VEC(struct histogram_total) in_entries = {};
	AUTO(vec_release) VEC(struct histogram_entry) entries = {};
	uint64_t carried = 0;

	TRY(histogram_settle(from));
	if (!from->totals.count)
		return NULL;
	TRY(vec_resize(&histogram->totals, from->totals.count));
	TRY(vec_resize(&in_entries, from->totals.count));
	vec_for_each(entry, &from->entries) {
		size_t event = from->contexts.items[entry->context].event->index;
		struct histogram_entry kept = *entry;

		carried += entry->samples * eighths;
		kept.samples = carried / 8;
		kept.period = part_of(entry->period, kept.samples, entry->samples);
		carried %= 8;
		in_entries.items[event].period += entry->period;
		in_entries.items[event].samples += entry->samples;
		histogram->totals.items[event].period += kept.period;
		histogram->totals.items[event].samples += kept.samples;
		if (kept.samples)
			TRY(vec_push(&entries, kept));
	}
	for (size_t i = 0; i < from->totals.count; i++) {
		const struct histogram_total *all = &from->totals.items[i];
		struct histogram_total *total = &histogram->totals.items[i];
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
	if (event->index < histogram->totals.count)
		return histogram->totals.items[event->index];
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

void histogram_release(struct histogram *histogram)
{
	vec_release(&histogram->contexts);
	vec_release(&histogram->entries);
	stacks_release(&histogram->stacks);
	vec_release(&histogram->totals);
	vec_release(&histogram->readers);
	vec_release(&histogram->numbers);
	vec_release(&histogram->tasks);
	vec_release(&histogram->frame_admissions);
	vec_release(&histogram->first_entries);
	hash_index_release(&histogram->context_index);
	hash_index_release(&histogram->entry_index);
	arena_release(&histogram->arena);
}
