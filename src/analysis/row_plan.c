#include "analysis/row_plan.h"

#include "base/radix_sort.h"

#define LEFT_OUT UINT32_MAX

enum {
	CONTEXTS_PER_ENTRY = 64,
	DEPTH_SAMPLING = 64, /* one entry in so many tells how deep stacks are */
	STEPS_PER_SITE = 4 /* with more, to name every site is quicker than to see which are met */
};

/* Numbers in its arrays are kept plus one, so that zero means "not yet". */
struct row_planner {
	struct row_plan *plan;
	const struct rows *rows;
	uint32_t *head_of_context; /* NULL if the entries are too few to pay for it */
	uint8_t *parent_match_of_site;
	VEC(uint32_t) run_of_head; /* the latest */
	uint32_t *run_of_entry;	   /* for each event's entries in turn: its position, or LEFT_OUT */
	size_t entry_count;
	VEC(uint64_t) wanted; /* the sites whose spots are yet to be found */
};

static void planner_release(struct row_planner *planner)
{
	free(planner->head_of_context);
	free(planner->parent_match_of_site);
	vec_release(&planner->run_of_head);
	free(planner->run_of_entry);
	vec_release(&planner->wanted);
}

static const struct site *find_parent(struct row_planner *planner, struct site_path path)
{
	const struct rows *rows = planner->rows;

	for (uint32_t i = 0; i < path.depth; i++) {
		site_id id = path.sites[rows->options.callers_first ? path.depth - 1 - i : i];
		const struct site *site = &rows->sites->all.items[id];
		uint8_t *match = &planner->parent_match_of_site[id];

		if (!*match)
			*match = 1 + site_matches(site, rows->options.parent);
		if (*match - 1)
			return site;
	}
	return NULL;
}

static struct perch_error *find_head(struct row_planner *planner,
				     const struct histogram_context *context,
				     const struct site *parent, uint32_t *head)
{
	const struct rows *rows = planner->rows;

	*head = 0;
	for (size_t i = 0; i < rows->options.keys.count; i++) {
		const struct key *key = rows->options.keys.keys[i];
		struct key_subject subject = { .task = context->task,
					       .number = histogram_number(rows->histogram, context,
									  key),
					       .site = parent };
		const struct key_value *value;

		if (key->basis == KEY_OF_SITE)
			continue;
		if (key->basis == KEY_OF_FRAME)
			subject.site = &rows->sites->all.items[subject.number];
		TRY(key_value_of(rows->histogram->scope, key, &subject, &value));
		TRY(trie_descend(&planner->plan->heads, head, value->number));
	}
	return NULL;
}

static inline struct perch_error *head_of_entry(struct row_planner *planner,
						const struct histogram_entry *entry, uint32_t *head)
{
	const struct rows *rows = planner->rows;
	const struct histogram_context *context = &rows->histogram->contexts.items[entry->context];

	*head = LEFT_OUT;
	if (rows->options.admits && !rows->options.admits(rows->options.context, entry))
		return NULL;
	if (rows->options.parent) {
		const struct site *parent = find_parent(planner, rows_path_of(rows, entry));

		if (!parent && rows->options.only_with_parent)
			return NULL;
		return find_head(planner, context, parent, head);
	}
	if (unlikely(!planner->head_of_context))
		return find_head(planner, context, NULL, head);
	uint32_t *known = &planner->head_of_context[entry->context];

	if (unlikely(!*known)) {
		TRY(find_head(planner, context, NULL, head));
		*known = *head + 1;
	}
	*head = *known - 1;
	return NULL;
}

/* The mark of a cut stack has a name, but no dso or line. */
static bool shows_functions(const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i]->basis == KEY_OF_SITE && keys->keys[i]->needs_symbols &&
		    !keys->keys[i]->needs_lines)
			return true;
	return false;
}

static bool gets_row(const struct rows_options *options, const struct site *site)
{
	if (site->frame->marks_cut && !shows_functions(&options->keys))
		return false;
	return !options->function_part || site_name_has(site, options->function_part);
}

/* Up to BATCH_LIMIT. */
static struct perch_error *find_spots(struct row_planner *planner, const uint64_t *ids,
				      size_t id_count)
{
	const struct rows *rows = planner->rows;
	struct trie *trie = &planner->plan->spots;
	const struct key_value *values[BATCH_LIMIT];
	const struct site *sites[BATCH_LIMIT];
	uint32_t *spots[BATCH_LIMIT];
	size_t count = 0;

	for (size_t i = 0; i < id_count; i++) {
		sites[count] = &rows->sites->all.items[ids[i]];
		spots[count] = &planner->plan->spot_of_site[ids[i]];
		if (gets_row(&rows->options, sites[count]))
			*spots[count++] = ROOT_SPOT;
	}
	for (size_t k = 0; k < rows->options.keys.count; k++) {
		const struct key *key = rows->options.keys.keys[k];

		if (key->basis != KEY_OF_SITE)
			continue;
		TRY(key_values_of_sites(rows->histogram->scope, key, sites, count, values));
		for (size_t i = 0; i < count; i++)
			hash_index_prefetch(&trie->index, trie_hash(*spots[i], values[i]->number));
		for (size_t i = 0; i < count; i++)
			TRY(trie_descend(trie, spots[i], values[i]->number));
	}
	return NULL;
}

/* In the order of the sites, which is the order of their frames in memory. */
static struct perch_error *find_wanted_spots(struct row_planner *planner)
{
	size_t count = planner->wanted.count;

	TRY(radix_sort(planner->wanted.items, count, sizeof(uint64_t)));
	planner->wanted.count = 0;
	for (size_t i = 0; i < count; i += BATCH_LIMIT)
		TRY(find_spots(planner, planner->wanted.items + i, MIN(count - i, BATCH_LIMIT)));
	return NULL;
}

static inline struct perch_error *want_spot(struct row_planner *planner, site_id id)
{
	if (likely(planner->plan->spot_of_site[id]))
		return NULL;
	planner->plan->spot_of_site[id] = NO_SPOT;
	return vec_push(&planner->wanted, id);
}

static struct perch_error *find_run(struct row_planner *planner, uint32_t head, uint32_t member,
				    uint32_t *run)
{
	struct row_plan *plan = planner->plan;

	TRY(vec_cover(&planner->run_of_head, head));
	uint32_t *latest = &planner->run_of_head.items[head];

	if (!*latest || plan->runs.items[*latest - 1].member != member) {
		/* Until the runs are sorted, first is the run's own position. */
		TRY(vec_push(&plan->runs, (struct entry_run){ head, member, plan->runs.count }));
		*latest = plan->runs.count;
	}
	*run = *latest - 1;
	return NULL;
}

static struct perch_error *survey_event(struct row_planner *planner, uint32_t member)
{
	const struct rows *rows = planner->rows;
	struct entry_list list =
		histogram_entries_of(rows->histogram, rows->options.events[member]);
	const struct histogram_entry *entries = rows->histogram->table.entries.items;
	uint32_t *run_of_entry = planner->run_of_entry + planner->entry_count;
	uint32_t head, last_head = LEFT_OUT, run = LEFT_OUT;
	struct row_plan *plan = planner->plan;

	for (size_t i = 0; i < list.count; i++) {
		const struct histogram_entry *entry = &entries[entry_list_at(list, i)];

		TRY(head_of_entry(planner, entry, &head));
		if (head == LEFT_OUT) {
			run_of_entry[i] = LEFT_OUT;
			continue;
		}
		if (head != last_head)
			TRY(find_run(planner, last_head = head, member, &run));
		if (run) /* if there is but one, no page is touched */
			run_of_entry[i] = run;
		plan->runs.items[run].count++;
		TRY(want_spot(planner, own_site(rows, entry)));
	}
	planner->entry_count += list.count;
	plan->step_count += list.count;
	for (size_t i = 0; rows->options.with_children && i < list.count; i += DEPTH_SAMPLING)
		plan->step_count += MIN(list.count - i, DEPTH_SAMPLING) *
				    rows_path_of(rows, &entries[entry_list_at(list, i)]).depth;
	return NULL;
}

static int compare_runs(const void *a_run, const void *b_run)
{
	const struct entry_run *a = a_run, *b = b_run;

	return COMPARE(a->head, b->head) ?: COMPARE(a->member, b->member);
}

static struct perch_error *sort_entries(struct row_planner *planner)
{
	const struct rows *rows = planner->rows;
	const uint32_t *run = planner->run_of_entry;
	struct row_plan *plan = planner->plan;
	AUTO(vec_release) VEC(uint32_t) next_of_run = {};

	if (plan->runs.count == 1 && plan->runs.items->count == planner->entry_count) {
		plan->entries = histogram_entries_of(
			rows->histogram, rows->options.events[plan->runs.items->member]);
		return NULL;
	}
	TRY(vec_resize(&next_of_run, plan->runs.count + 1));
	vec_sort(&plan->runs, compare_runs);
	vec_for_each(each, &plan->runs) {
		next_of_run.items[each->first] = plan->entries.count;
		each->first = plan->entries.count;
		plan->entries.count += each->count;
	}
	plan->numbers = NEED(calloc(plan->entries.count + 1, sizeof(uint32_t)));
	plan->entries.numbers = plan->numbers;
	for (size_t member = 0; member < rows->options.event_count; member++) {
		struct entry_list list =
			histogram_entries_of(rows->histogram, rows->options.events[member]);

		for (size_t i = 0; i < list.count; i++, run++)
			if (*run != LEFT_OUT)
				plan->numbers[next_of_run.items[*run]++] = entry_list_at(list, i);
	}
	return NULL;
}

static struct perch_error *want_spots_of_callers(struct row_planner *planner)
{
	const struct row_plan *plan = planner->plan;
	const struct rows *rows = planner->rows;

	if (plan->step_count / STEPS_PER_SITE >= rows->sites->all.count) {
		vec_for_each(range, &rows->sites->of_frame)
			for (uint32_t i = 0; i < range->count; i++)
				TRY(want_spot(planner, range->first + i));
		return NULL;
	}
	for (size_t i = 0; i < plan->entries.count; i++) {
		struct site_path path = rows_path_of(
			rows,
			&rows->histogram->table.entries.items[entry_list_at(plan->entries, i)]);

		for (uint32_t k = 0; k < path.depth; k++)
			TRY(want_spot(planner, path.sites[k]));
	}
	return NULL;
}

struct perch_error *row_plan_make(struct row_plan *plan, const struct rows *rows)
{
	AUTO(planner_release) struct row_planner planner = { .plan = plan, .rows = rows };
	size_t site_count = rows->sites->all.count, entry_count = 0;

	for (size_t i = 0; i < rows->options.event_count; i++)
		entry_count += histogram_entries_of(rows->histogram, rows->options.events[i]).count;
	if (entry_count >= rows->histogram->contexts.count / CONTEXTS_PER_ENTRY)
		planner.head_of_context =
			NEED(calloc(rows->histogram->contexts.count + 1, sizeof(uint32_t)));
	planner.run_of_entry = NEED(calloc(entry_count + 1, sizeof(uint32_t)));
	planner.parent_match_of_site = NEED(calloc(rows->options.parent ? site_count + 1 : 1, 1));
	plan->spot_of_site = NEED(calloc(site_count + 1, sizeof(uint32_t)));
	TRY(trie_init(&plan->heads));
	TRY(vec_resize(&plan->spots.nodes, ROOT_SPOT + 1));
	for (size_t member = 0; member < rows->options.event_count; member++)
		TRY(survey_event(&planner, member));
	TRY(sort_entries(&planner));
	/* A value is described by the first site to have it, and these are sure to be shown. */
	TRY(find_wanted_spots(&planner));
	if (rows->options.with_children)
		TRY(want_spots_of_callers(&planner));
	return find_wanted_spots(&planner);
}

void row_plan_values(const struct row_plan *plan, const struct rows *rows, uint32_t head,
		     uint32_t spot, const struct key_value **values)
{
	for (size_t i = rows->options.keys.count; i--;) {
		bool is_of_site = rows->options.keys.keys[i]->basis == KEY_OF_SITE;
		struct trie_node last =
			is_of_site ? plan->spots.nodes.items[spot] : plan->heads.nodes.items[head];

		values[i] = rows->histogram->scope->values.items[last.label];
		*(is_of_site ? &spot : &head) = last.parent;
	}
}

void row_plan_release(struct row_plan *plan)
{
	trie_release(&plan->heads);
	trie_release(&plan->spots);
	vec_release(&plan->runs);
	free(plan->spot_of_site);
	free(plan->numbers);
}
