/* unwind/code.h: machine code, and where each of its instructions goes next. */
#pragma once

#include "elf/image.h"

struct machine_code {
	struct span bytes;
	struct image *image; /* that they must be fetched from; NULL if they are in memory */
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a jump on a condition */
	FLOW_RETURN,
	FLOW_TRAP, /* or no instruction at all */
};

struct control_transfer {
	enum flow flow;
	bool is_indirect;
	uint8_t size;
	int64_t distance; /* of a direct target, from the instruction's first byte */
};

static inline struct machine_code code_of_image(struct image *image)
{
	return (struct machine_code){ image->bytes, image };
}

/* As many of @size bytes from @offset as there are. */
static inline struct span code_at(const struct machine_code *code, uint64_t offset, uint64_t size)
{
	if (offset >= code->bytes.size)
		return (struct span){};

	struct span part = { code->bytes.data + offset, MIN(size, code->bytes.size - offset) };

	return code->image ? image_fetch(code->image, part) : part;
}

enum {
	MOST_JUMPS = 512,
	MOST_INSTRUCTIONS = 8192
};

/* Where a scan has been, over all its paths. */
struct visits {
	uint64_t jumps[MOST_JUMPS];
	size_t jump_count, instruction_count;
};

/* False if the scan has come round to this instruction again, or has gone on for too long. */
static inline bool visits_add(struct visits *visits, uint64_t offset, enum flow flow)
{
	if (flow != FLOW_JUMP && flow != FLOW_BRANCH)
		return ++visits->instruction_count < MOST_INSTRUCTIONS;
	for (size_t i = 0; i < visits->jump_count; i++)
		if (visits->jumps[i] == offset)
			return false;
	if (visits->jump_count == MOST_JUMPS)
		return false;
	visits->jumps[visits->jump_count++] = offset;
	return true;
}
