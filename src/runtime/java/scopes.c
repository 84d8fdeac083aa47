/*
 * runtime/java/scopes.c: an nmethod has a sorted table of PcDescs, each of which leads to a chain
 * of scopes. By default there are none between safepoints, nor for calls of stubs and of plain C.
 */
#include "runtime/java/scopes.h"

#include "base/search.h"
#include "unwind/code.h"

enum {
	LONGEST_RUN = 4096 /* of code, in bytes, that is followed to a PcDesc */
};

/* 0 beyond the table. */
static int32_t pc_field(const struct jvm_layout *layout, const struct code_blob *blob, size_t index,
			enum jvm_field field)
{
	struct cursor c = cursor_at(
		blob->pcs, index * jvm_offset(layout, JVM_PC_SIZE) + jvm_offset(layout, field),
		false);

	return (int32_t)cursor_u32(&c);
}

static uint64_t pc_of(const struct jvm_layout *layout, const struct code_blob *blob, size_t index)
{
	return blob->code_start + pc_field(layout, blob, index, JVM_PC_OFFSET);
}

static size_t first_from(const struct jvm_layout *layout, const struct code_blob *blob, uint64_t pc)
{
	return count_leading(i, blob->pcs.size / (jvm_offset(layout, JVM_PC_SIZE) ?: 1),
			     pc_of(layout, blob, i) < pc);
}

bool scopes_describe(const struct jvm *jvm, const struct code_blob *blob, uint64_t pc)
{
	return pc_of(&jvm->layout, blob, first_from(&jvm->layout, blob, pc)) == pc;
}

/* Leaves @scopes empty if the PcDesc has none, or they are damaged. */
static void decode(const struct jvm_layout *layout, const struct code_blob *blob, size_t index,
		   struct java_scopes *scopes)
{
	uint32_t next = pc_field(layout, blob, index, JVM_PC_SCOPE);

	for (scopes->first = scopes->end = 0; next && scopes->end < MOST_SCOPES;) {
		struct cursor c = cursor_at(blob->scopes, next, false);

		next = jvm_number(layout, &c);

		/* Both are stored plus one, and a method's entry has the index -1. */
		uint64_t number = jvm_number(layout, &c);
		uint32_t bytecode = jvm_number(layout, &c);
		struct cursor methods = cursor_at(blob->metadata, (number - 1) * JVM_WORD, false);

		scopes->items[scopes->end++] =
			(struct java_scope){ cursor_u64(&methods), bytecode ? bytecode - 1 : 0 };
	}
	if (next || (scopes->end && scopes->items[scopes->end - 1].method != blob->method))
		scopes->end = 0;
}

/*
 * Whether the code at @pc is likely to be of the same methods as that at @described: it runs
 * straight there, or is in a loop that the safepoint follows, as C2 arranges for counted ones.
 */
static bool leads_to(const struct code_blob *blob, uint64_t pc, uint64_t described)
{
	struct machine_code code = { .bytes = blob->code };
	struct shape shape = {};
	bool is_in_loop = false;

	if (described - pc > LONGEST_RUN)
		return false;
	for (uint64_t at = pc; at < described; at += shape.size) {
		shape = shape_at(blob->arch, &code, at - blob->code_start);

		uint64_t target = shape_is_indirect(shape) ? 0 : at + shape.distance;

		if (!shape.size || shape.flow == FLOW_RETURN || shape.flow == FLOW_TRAP ||
		    (shape.flow == FLOW_JUMP && (target <= pc || target > described)))
			return false;
		is_in_loop |= shape.flow == FLOW_BRANCH && target <= pc;
	}
	return !is_in_loop || shape.flow != FLOW_CALL;
}

/* Keeps the outer scopes that @other has too. */
static void keep_common(struct java_scopes *scopes, const struct java_scopes *other)
{
	size_t count = 0;

	while (count < MIN(scopes->end, other->end)) {
		struct java_scope *own = &scopes->items[scopes->end - 1 - count];
		const struct java_scope *theirs = &other->items[other->end - 1 - count];

		if (own->method != theirs->method)
			break;
		count++;
		if (own->index != theirs->index) {
			own->index = NO_INDEX;
			break;
		}
	}
	scopes->first = scopes->end - count;
}

void scopes_at(const struct jvm *jvm, const struct code_blob *blob, uint64_t pc, bool is_caller,
	       struct java_scopes *scopes)
{
	const struct jvm_layout *layout = &jvm->layout;
	/* A call's PcDesc is at its return address, but a safepoint's is at its instruction. */
	size_t index = first_from(layout, blob, pc + !is_caller);
	bool is_at_poll = !is_caller && pc_of(layout, blob, index - 1) == pc &&
			  !layout->describes_every_pc && !blob_follows_call(blob, pc);
	uint64_t described = pc_of(layout, blob, index -= is_at_poll);

	decode(layout, blob, pc ? index : 0, scopes);
	scopes->is_estimate =
		pc && described != pc && !layout->describes_every_pc && blob->scopes.size;
	if (scopes->is_estimate && (is_caller || !leads_to(blob, pc, described))) {
		struct java_scopes before;

		decode(layout, blob, index - 1, &before);
		keep_common(scopes, &before);
	}
	if (!pc || scopes->first == scopes->end) {
		scopes->items[0] = (struct java_scope){ blob->method, NO_INDEX };
		scopes->first = 0;
		scopes->end = 1;
	}
}
