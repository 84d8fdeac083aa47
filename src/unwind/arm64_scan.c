/* unwind/arm64_scan.c: follows arm64 instructions to a return. */
#include "unwind/scanner.h"
#include "unwind/stubs.h"

enum {
	WORD = 8,
	INSTRUCTION_SIZE = 4,
	FP = 29,
	LR = 30,
	SP = 31,
	/* gcc puts the size of a frame of over 4 KiB in one of these. */
	FIRST_SCRATCH = 12,
	LAST_SCRATCH = 17,
};

/* What a path does to fp or lr. */
struct fate {
	bool is_saved; /* by the path itself, so a later load only restores it */
	bool is_loaded;
	int64_t slot; /* relative to sp at the start of the scan */
};

struct arm64_path {
	uint64_t offset;
	int64_t sp; /* relative to its value at the start of the scan */
	struct fate fates[2];
	bool lost_link;	  /* a call has overwritten it */
	unsigned scratch; /* the register that holds @constant; or 0 */
	uint16_t constant;
};

static int64_t signed_field(uint32_t instruction, unsigned low, unsigned width)
{
	return (int32_t)(instruction << (32 - low - width)) >> (32 - width);
}

static void transfer(struct arm64_path *path, unsigned number, bool is_load, int64_t slot)
{
	if (number != FP && number != LR)
		return;
	struct fate *fate = &path->fates[number - FP];

	if (is_load && !fate->is_saved)
		*fate = (struct fate){ .is_loaded = true, .slot = slot };
	fate->is_saved |= !is_load && !fate->is_loaded;
	if (is_load && number == LR)
		path->lost_link = false;
}

/* Loads and stores of one or two 64-bit registers, at sp. Two bits give the kind of indexing. */
static void follow_transfer(struct arm64_path *path, uint32_t instruction)
{
	const unsigned after = 1, before = 3;
	bool is_pair = (instruction & 0xfe000000) == 0xa8000000 ||
		       (instruction & 0xfe000000) == 0x6c000000;
	bool is_indexed = (instruction & 0xfba00000) == 0xf8000000;
	bool is_scaled = (instruction & 0xfb800000) == 0xf9000000;
	bool is_load = instruction >> 22 & 1, is_vector = instruction >> 26 & 1;

	if ((instruction >> 5 & 31) != SP || !(is_pair || is_indexed || is_scaled))
		return;
	unsigned indexing = is_scaled ? 0 : instruction >> (is_pair ? 23 : 10) & 3;
	int64_t distance = is_pair	? signed_field(instruction, 15, 7) * WORD
			   : is_indexed ? signed_field(instruction, 12, 9)
					: (int64_t)(instruction >> 10 & 0xfff) * WORD;
	int64_t slot = path->sp + (indexing == after ? 0 : distance);

	if (!is_vector)
		transfer(path, instruction & 31, is_load, slot);
	if (!is_vector && is_pair)
		transfer(path, instruction >> 10 & 31, is_load, slot + WORD);
	if (indexing == after || indexing == before)
		path->sp += distance;
}

static void follow_scratch(struct arm64_path *path, uint32_t instruction, enum flow flow)
{
	unsigned target = instruction & 31;
	bool is_move = (instruction & 0xffe00000) == 0xd2800000;

	if (is_move && target >= FIRST_SCRATCH && target <= LAST_SCRATCH) {
		path->scratch = target;
		path->constant = instruction >> 5;
	} else if (target == path->scratch || flow == FLOW_CALL) {
		path->scratch = 0;
	}
}

/* False if sp becomes something other than itself plus a constant. */
static bool follow_arithmetic(struct arm64_path *path, uint32_t instruction)
{
	bool by_constant = (instruction & 0xbf800000) == 0x91000000;
	bool by_register = (instruction & 0xbfe00000) == 0x8b200000;
	bool is_masking = (instruction & 0xff800000) == 0x92000000;

	if ((instruction & 31) != SP || !(by_constant || by_register || is_masking))
		return true;
	bool by_scratch = (instruction & 0xbfe0fc00) == 0x8b206000 && path->scratch &&
			  (instruction >> 16 & 31) == path->scratch;
	int64_t amount = by_scratch
				 ? path->constant
				 : (instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0);

	path->sp += instruction >> 30 & 1 ? -amount : amount;
	return (by_constant || by_scratch) && (instruction >> 5 & 31) == SP;
}

struct arm64_search {
	const struct machine_code *code;
	struct visits visits;
};

static bool find_return(struct arm64_search *search, struct arm64_path *path)
{
	for (;;) {
		struct span bytes = code_at(search->code, path->offset, INSTRUCTION_SIZE);
		struct shape shape = arch_arm64.shape(bytes);
		struct cursor c = cfi_cursor(bytes);
		uint32_t instruction = cursor_u32(&c);
		struct arm64_path other = *path;

		if (!visits_add(&search->visits, path->offset, shape.flow))
			return false;
		if (shape.flow == FLOW_RETURN)
			return !path->lost_link && path->sp >= 0;
		if (shape.flow == FLOW_TRAP ||
		    (shape.flow == FLOW_JUMP && shape_is_indirect(shape)) ||
		    !follow_arithmetic(path, instruction))
			return false;
		follow_transfer(path, instruction);
		follow_scratch(path, instruction, shape.flow);
		/* A call that never returns runs into a function, which saves the lost link. */
		if (path->lost_link && path->fates[1].is_saved != other.fates[1].is_saved)
			return false;
		path->lost_link |= shape.flow == FLOW_CALL;
		other.offset += shape.distance;
		path->offset += shape.flow == FLOW_JUMP ? shape.distance : INSTRUCTION_SIZE;
		if (shape.flow != FLOW_BRANCH)
			continue;
		if (find_return(search, path))
			return true;
		*path = other;
	}
}

bool arm64_scan_row(const struct machine_code *code, uint64_t offset, UNUSED bool is_caller,
		    struct cfi_row *row)
{
	struct arm64_search search = { .code = code };
	struct arm64_path path = { .offset = offset - offset % INSTRUCTION_SIZE };

	if (!find_return(&search, &path))
		return false;
	stub_frame_row(&arch_arm64, SP, path.sp, row);
	for (unsigned i = 0; i < COUNT_OF(path.fates); i++)
		if (path.fates[i].is_loaded)
			row->columns[FP + i] =
				(struct recovery){ .kind = RECOVER_AT_OFFSET,
						   .offset = path.fates[i].slot - path.sp };
	return true;
}
