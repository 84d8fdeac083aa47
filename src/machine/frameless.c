#include "machine/frameless.h"

#include "unwind/scan.h"

enum {
	/* A frame is hot if it is in one call chain of this many. Leaves spread more thinly. */
	HOT_CALLER_ONE_IN = 200,
	HOT_LEAF_ONE_IN = 1000,
	FEW = 3,
	NOTABLE_ONE_IN = 100,
	WORD = 8,
};

/* How many callchains could have lost a caller at the frame. */
static uint64_t chains_at_stake(const struct unwinder *unwinder, frame_id id,
				const struct frameless_options *options)
{
	const struct frames *frames = &unwinder->resolver->frames;
	const struct frame *frame = &frames->all.items[id];

	if (frame->cpumode != PERF_RECORD_MISC_USER || !frame->dso ||
	    !(frame->is_return || options->with_leaves))
		return 0;
	return frames->hits[HIT_ANYWHERE].items[id] -
	       (options->callerless_count ? frames->hits[HIT_ALONE].items[id] : 0);
}

/* Reduces *@chains to the number that did lose a caller at the frame. */
static struct perch_error *count_lost_callers(struct unwinder *unwinder, frame_id id,
					      uint64_t *chains)
{
	const struct frames *frames = &unwinder->resolver->frames;
	const struct frame *frame = &frames->all.items[id];
	const struct arch *arch = unwinder->arch;
	struct dso_tables *tables;
	uint64_t address, at_stake = *chains;
	struct cfi_row row;

	*chains = 0;
	TRY(unwind_tables_of(&unwinder->tables, arch, frame->dso, &tables));
	if (!tables ||
	    !elf_file_address_of(tables->binary, frame->offset - frame->is_return, &address))
		return NULL;

	bool has_table = cfi_row_find(&tables->eh_frame, address, &row);

	if (!has_table && (arch_has_link_register(arch) ||
			   !scan_row(arch, &tables->code, frame->offset - frame->is_return,
				     frame->is_return, &row)))
		return NULL;

	struct rule rule = rule_from_row(arch, &row);
	bool may_have_record = rule.fp_offset && rule.return_offset == rule.fp_offset + WORD;
	bool is_in_link_register = !rule.return_offset && unwinder->has_link_registers;

	if (rule.kind != RULE_FROM_SP || may_have_record || is_in_link_register)
		return NULL;
	/* A chain's end may be a thread's root, but not in code that restores rbp and returns. */
	if (has_table)
		*chains = at_stake - (frame->is_return ? frames->hits[HIT_NEAR_ROOT].items[id] : 0);
	else if (rule.fp_offset)
		*chains = at_stake;
	return NULL;
}

struct perch_error *frameless_find(struct unwinder *unwinder,
				   const struct frameless_options *options, struct cuts *cuts,
				   struct map *marks)
{
	struct frames *frames = &unwinder->resolver->frames;
	uint64_t uncut =
		options->callchain_count -
		MIN(options->callchain_count, cuts_total(cuts) + options->callerless_count);
	AUTO(map_release) struct map lost_callers = {}; /* at hot frames, by dso */
	size_t count = arch_can_unwind(unwinder->arch) ? frames->all.count : 0;

	for (frame_id id = 0; id < count; id++) {
		uint64_t chains = chains_at_stake(unwinder, id, options);
		uint64_t one_in =
			frames->all.items[id].is_return ? HOT_CALLER_ONE_IN : HOT_LEAF_ONE_IN;

		if (chains < FEW || chains * one_in < options->callchain_count)
			continue;
		TRY(count_lost_callers(unwinder, id, &chains));
		if (chains >= FEW)
			NEED(map_entry(&lost_callers, frames->all.items[id].dso->number))->number +=
				chains;
	}
	for (frame_id id = 0; lost_callers.entries.count && id < count; id++) {
		uint64_t chains = chains_at_stake(unwinder, id, options);
		struct dso *dso = frames->all.items[id].dso;
		const struct map_entry *lost = chains ? map_find(&lost_callers, dso->number) : NULL;
		struct cut *cut;

		if (!lost || lost->number * NOTABLE_ONE_IN < options->callchain_count)
			continue;
		TRY(count_lost_callers(unwinder, id, &chains));
		if (!chains)
			continue;
		chains = MIN(chains, uncut); /* one chain may have several such frames */
		uncut -= chains;
		TRY(cuts_find(cuts, frames, CUT_FRAMELESS, dso, &cut));
		cut->count += chains;
		NEED(map_entry(marks, id))->number = cut->frame;
	}
	return NULL;
}
