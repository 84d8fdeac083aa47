#include "machine/unwinder.h"

#include "unwind/call_sites.h"

static const struct frame *frame_of(const struct unwinder *unwinder, frame_id id)
{
	return &unwinder->resolver->frames.all.items[id];
}

struct perch_error *unwinder_look_up(struct unwinder *unwinder, frame_id id, bool is_caller,
				     struct cfi_row *row)
{
	const struct arch *arch = unwinder->arch;
	const struct frame *frame = frame_of(unwinder, id);
	struct code_position position = { .dso = frame->dso,
					  .offset = frame->offset - frame->is_return,
					  .is_caller = is_caller };
	struct rule rule = { .kind = RULE_NONE };
	struct dso_tables *tables;

	TRY(unwinder_check_thawed(unwinder));
	TRY(vec_resize(&unwinder->rules, unwinder->resolver->frames.all.count));
	if (frame->dso)
		TRY(unwind_tables_find(&unwinder->tables, arch, &position, &rule, row));
	rule.call = unwinder->rules.items[id].call;
	if (is_caller && !rule.call) {
		TRY(unwind_tables_of(&unwinder->tables, arch, frame->dso, &tables));
		rule.call = call_site_before(tables, arch, position.offset + 1).kind;
	}
	unwinder->rules.items[id] = rule;
	return NULL;
}

static struct perch_error *find_relation(struct unwinder *unwinder, const struct frame *caller,
					 const struct frame *callee, enum relation *relation)
{
	const struct arch *arch = unwinder->arch;
	uint64_t offset = callee->dso == caller->dso ? callee->offset : UINT64_MAX;
	const struct symbol *function = NULL;
	struct dso_tables *tables;

	TRY(unwind_tables_of(&unwinder->tables, arch, caller->dso, &tables));

	struct call_site site = call_site_before(tables, arch, caller->offset + 1);

	*relation = RELATION_POSSIBLE;
	if (site.kind != CALL_DIRECT)
		return NULL;
	if (call_enters(tables, site.target, offset)) {
		*relation = RELATION_CALLS;
		return NULL;
	}
	if (callee->dso == caller->dso)
		TRY(dso_symbol(callee->dso, offset, &function));
	if (function && function->start == site.target)
		*relation = RELATION_CALLS;
	else if (!call_can_lead_to(tables, arch, site.target, offset))
		*relation = RELATION_NONE;
	return NULL;
}

struct perch_error *unwinder_relate(struct unwinder *unwinder, frame_id caller, frame_id callee,
				    enum relation *relation)
{
	struct map_entry *known =
		NEED(map_entry(&unwinder->relations, (uint64_t)caller << 32 | callee));

	*relation = known->number;
	if (!*relation)
		TRY(find_relation(unwinder, frame_of(unwinder, caller), frame_of(unwinder, callee),
				  relation));
	known->number = *relation;
	return NULL;
}

void unwinder_release(struct unwinder *unwinder)
{
	unwind_tables_release(&unwinder->tables);
	vec_release(&unwinder->rules);
	vec_release(&unwinder->habits);
	vec_release(&unwinder->trail);
	map_release(&unwinder->scanned_sizes);
	map_release(&unwinder->go_gaps);
	map_release(&unwinder->callers);
	map_release(&unwinder->relations);
}
