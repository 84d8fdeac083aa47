/* unwind/code.h: reads a binary's or a JIT's machine code by offset. */
#pragma once

#include "arch/arch.h"
#include "elf/image.h"

struct machine_code {
	struct span bytes;
	struct image *image; /* to fetch @bytes from; NULL if they are in memory */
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

/* The shape of the instruction at @offset. */
static inline struct shape shape_at(const struct arch *arch, const struct machine_code *code,
				    uint64_t offset)
{
	if (arch->instruction_size && offset % arch->instruction_size)
		return NO_INSTRUCTION;
	return arch->shape(
		code_at(code, offset, arch->instruction_size ?: ARCH_LONGEST_INSTRUCTION));
}

/* Whether the bytes from @offset are @wanted. False if that is empty. */
static inline bool code_has(const struct machine_code *code, uint64_t offset, struct span wanted)
{
	struct span found = code_at(code, offset, wanted.size);

	return wanted.size && found.size == wanted.size &&
	       memcmp(found.data, wanted.data, wanted.size) == 0;
}
