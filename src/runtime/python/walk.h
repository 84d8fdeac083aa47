/*
 * runtime/python/walk.h: reads a thread's Python frames, one step to a call.
 *
 * It is compiled twice: into the BPF program that runs at each sample, and into perch, which reads
 * from outside. So its loops and bounds are plain enough for the kernel's verifier.
 */
#pragma once

#include "runtime/python/walk_types.h"

/* The includer defines these. A failed read zeroes @to. */
static bool python_read(struct python_walk *walk, uint64_t address, void *to, uint32_t size);
static bool python_knows_code(struct python_walk *walk, uint64_t id);
/* Calls python_copy_code() and keeps the result. */
static bool python_learn_code(struct python_walk *walk);

#define PYTHON_STEP static inline __attribute__((always_inline))
#define PYTHON_FIELD(type, bytes, offset) \
	({ \
		typedef type unaligned_ __attribute__((aligned(1), may_alias)); \
		*(const unaligned_ *)((bytes) + (offset)); \
	})
/* The empty asm keeps clang from testing one copy of the value and using another. */
#define PYTHON_AT_MOST(value, most) \
	({ \
		uint64_t value_ = (value); \
		__asm__ volatile("" : "+r"(value_)); \
		if (value_ > (most)) \
			value_ = (most); \
		__asm__ volatile("" : "+r"(value_)); \
		value_; \
	})

PYTHON_STEP uint64_t python_word(struct python_walk *walk, uint64_t address)
{
	uint64_t word;

	python_read(walk, address, &word, sizeof(word));
	return word;
}

PYTHON_STEP uint64_t python_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* CPython keeps a pthread_t, in which glibc and musl each keep the tid, even across a fork. */
PYTHON_STEP bool python_enter_thread(struct python_walk *walk, uint64_t thread)
{
	const struct python_layout *layout = &walk->target.layout;
	uint64_t self = python_word(walk, thread + layout->thread_id);

	if ((uint32_t)python_word(walk, self + layout->glibc_tid) != walk->tid &&
	    (uint32_t)python_word(walk, self + layout->musl_tid) != walk->tid)
		return false;
	walk->cframe =
		layout->thread_cframe ? python_word(walk, thread + layout->thread_cframe) : 0;
	walk->frame = python_word(walk, layout->thread_frame ? thread + layout->thread_frame
							     : walk->cframe + layout->cframe_frame);
	walk->thread = thread;
	return walk->frame;
}

/* Starts a walk. With one interpreter, a thread's last state, or 0, spares the search. */
PYTHON_STEP void python_begin(struct python_walk *walk, uint64_t last_thread)
{
	const struct python_layout *layout = &walk->target.layout;

	walk->stack.count = walk->stack.end = 0;
	walk->code = walk->frame = walk->thread = 0;
	walk->interpreter = python_word(walk, walk->target.runtime + layout->interpreters);
	if (last_thread && !python_word(walk, walk->interpreter + layout->interpreter_next))
		python_enter_thread(walk, last_thread);
	walk->candidate = python_word(walk, walk->interpreter + layout->threads);
}

PYTHON_STEP bool python_seek_thread(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target.layout;

	if (!walk->candidate) {
		walk->interpreter = python_word(walk, walk->interpreter + layout->interpreter_next);
		walk->candidate = python_word(walk, walk->interpreter + layout->threads);
	} else if (!python_enter_thread(walk, walk->candidate)) {
		walk->candidate = python_word(walk, walk->candidate + layout->thread_next);
	}
	return walk->interpreter;
}

/* Where a string's characters are. Those of a code object are compact, so they follow its head. */
PYTHON_STEP uint64_t python_text(struct python_walk *walk, uint64_t string, uint64_t *size,
				 uint8_t *width)
{
	const struct python_layout *layout = &walk->target.layout;
	uint32_t state =
		python_word(walk, string + layout->string_length + 16) >> layout->kind_shift;
	const uint32_t is_compact = 8, is_ascii = 16;

	*width = state & 7;
	*size = state & is_compact ? python_word(walk, string + layout->string_length) * *width : 0;
	return string + (state & is_ascii ? layout->ascii_head : layout->compact_head);
}

/* Mixes in the last of @size bytes that end at @end. */
PYTHON_STEP uint64_t python_mix_bytes(struct python_walk *walk, uint64_t hash, uint64_t end,
				      uint64_t size)
{
	uint64_t taken = PYTHON_AT_MOST(size, sizeof(walk->hashed));

	__builtin_memset(walk->hashed, 0, sizeof(walk->hashed));
	python_read(walk, end - taken, walk->hashed, taken);
	for (unsigned i = 0; i < sizeof(walk->hashed) / sizeof(*walk->hashed); i++)
		hash = python_mix(hash, walk->hashed[i]);
	return python_mix(hash, size);
}

/*
 * A freed code object's address is soon used again, and so are those of its strings. From 3.12 each
 * has a serial number. Before, its id must cover what those strings hold.
 */
PYTHON_STEP bool python_identify_code(struct python_walk *walk, uint64_t code)
{
	const struct python_layout *layout = &walk->target.layout;
	uint64_t size, id = python_mix(walk->target.serial, code);
	uint8_t width;

	walk->code = 0;
	if (!python_read(walk, code, walk->code_head, layout->code_size))
		return false;

	uint64_t name = PYTHON_FIELD(uint64_t, walk->code_head, layout->code_name);
	uint64_t file = PYTHON_FIELD(uint64_t, walk->code_head, layout->code_file);
	uint64_t table = PYTHON_FIELD(uint64_t, walk->code_head, layout->code_lines);

	id = python_mix(python_mix(python_mix(id, name), file), table);
	id = python_mix(id, PYTHON_FIELD(uint32_t, walk->code_head, layout->code_first_line));
	if (layout->minor >= 12) {
		id = python_mix(id, PYTHON_FIELD(uint32_t, walk->code_head, layout->code_version));
	} else {
		name = python_text(walk, name, &size, &width);
		id = python_mix_bytes(walk, id, name + size, size);
		file = python_text(walk, file, &size, &width);
		id = python_mix_bytes(walk, id, file + size, size);
		size = python_word(walk, table + layout->object_size);
		id = python_mix(id, size);
		size = PYTHON_AT_MOST(size,
				      sizeof(walk->hashed)); /* a change shows near its start */
		id = python_mix_bytes(walk, id, table + layout->bytes_head + size, size);
	}
	walk->code_id = id | 1;
	walk->code = code;
	walk->bytecode = code + layout->code_bytecode;
	if (layout->minor < 11)
		walk->bytecode = PYTHON_FIELD(uint64_t, walk->code_head, layout->code_bytecode) +
				 layout->bytes_head;
	return true;
}

/* Fills @text for walk->code, and gives its size; 0 if that is no code object. */
PYTHON_STEP uint64_t python_copy_code(struct python_walk *walk, struct python_code_text *text)
{
	const struct python_layout *layout = &walk->target.layout;
	const uint8_t *head = walk->code_head;
	uint64_t type = PYTHON_FIELD(uint64_t, head, layout->object_type), name_size, file_size;
	uint64_t table = PYTHON_FIELD(uint64_t, head, layout->code_lines);
	uint64_t type_name = 0;

	python_read(walk, python_word(walk, type + layout->type_name), &type_name, sizeof("code"));
	if (type_name != ('c' | 'o' << 8 | 'd' << 16 | 'e' << 24))
		return 0;

	uint64_t name = python_text(walk, PYTHON_FIELD(uint64_t, head, layout->code_name),
				    &name_size, &text->name_width);
	uint64_t file = python_text(walk, PYTHON_FIELD(uint64_t, head, layout->code_file),
				    &file_size, &text->file_width);
	uint64_t table_size = PYTHON_AT_MOST(python_word(walk, table + layout->object_size),
					     PYTHON_LONGEST_TABLE);

	name_size = PYTHON_AT_MOST(name_size, PYTHON_LONGEST_TEXT);
	file_size = PYTHON_AT_MOST(file_size, PYTHON_LONGEST_TEXT);
	text->head = (struct python_message){ .serial = walk->target.serial, .is_code = true };
	text->id = walk->code_id;
	text->first_line = PYTHON_FIELD(uint32_t, head, layout->code_first_line);
	text->name_size = name_size;
	text->file_size = file_size;
	text->table_size = table_size;
	if (!text->name_width || !text->file_width ||
	    !python_read(walk, name, text->data, name_size) ||
	    !python_read(walk, file, text->data + name_size, file_size) ||
	    !python_read(walk, table + layout->bytes_head, text->data + name_size + file_size,
			 table_size))
		return 0;
	return __builtin_offsetof(struct python_code_text, data) + name_size + file_size +
	       table_size;
}

PYTHON_STEP bool python_add(struct python_walk *walk, uint64_t code, uint64_t address,
			    uint32_t offset)
{
	uint64_t count = PYTHON_AT_MOST(walk->stack.count, PYTHON_MOST_FRAMES - 1);

	walk->stack.frames[count] = (struct python_frame){ code, address, offset, 0 };
	walk->stack.count = count + 1;
	return count + 1 < PYTHON_MOST_FRAMES;
}

/* The frame's place in its bytecode, of which a free-threaded build has a copy for each thread. */
PYTHON_STEP uint32_t python_offset(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target.layout;
	uint64_t copy = PYTHON_FIELD(uint32_t, walk->frame_head, layout->frame_copy);

	if (layout->minor < 11)
		return PYTHON_FIELD(uint32_t, walk->frame_head, layout->frame_instruction)
		       << (layout->minor == 10);
	if (layout->frame_copy && copy)
		walk->bytecode = python_word(
			walk, PYTHON_FIELD(uint64_t, walk->code_head, layout->code_copies) + 8 +
				      8 * copy);
	return PYTHON_FIELD(uint64_t, walk->frame_head, layout->frame_instruction) - walk->bytecode;
}

/* False, with stack.end set, if the walk can go no further. */
PYTHON_STEP bool python_take_frame(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->target.layout;
	uint64_t frame = walk->frame;

	walk->stack.end = PYTHON_BROKEN;
	if (!python_read(walk, frame, walk->frame_head, layout->frame_size))
		return false;

	uint64_t code = PYTHON_FIELD(uint64_t, walk->frame_head, layout->frame_code) & ~7ULL;
	uint8_t flag = walk->frame_head[layout->frame_flag];
	/* From 3.12, the evaluator links a frame of its own, on the C stack, before any other. */
	bool is_shim = layout->minor >= 12 && flag >= 3;

	walk->frame = PYTHON_FIELD(uint64_t, walk->frame_head, layout->frame_previous);
	if (!is_shim && code != walk->code &&
	    !(python_identify_code(walk, code) &&
	      (python_knows_code(walk, walk->code_id) || python_learn_code(walk))))
		return false;
	walk->stack.end = PYTHON_TOO_DEEP;
	if (!python_add(walk, is_shim ? 0 : walk->code_id, frame,
			is_shim ? 0 : python_offset(walk)))
		return false;
	if (layout->minor < 11 || (layout->minor == 11 && flag)) {
		if (!python_add(walk, 0, walk->cframe, 0))
			return false;
		if (walk->cframe)
			walk->cframe = python_word(walk, walk->cframe + layout->cframe_previous);
	}
	walk->stack.end = walk->frame ? PYTHON_TOO_DEEP : PYTHON_WHOLE;
	return walk->frame;
}

/* Call it until it gives false, or PYTHON_MOST_STEPS times. stack.end then says how far it got. */
PYTHON_STEP bool python_step(struct python_walk *walk)
{
	if (walk->frame)
		return python_take_frame(walk);
	if (python_seek_thread(walk))
		return true;
	walk->stack.end = PYTHON_WHOLE;
	return false;
}
