#include "runtime/node/leaf.h"

#include "base/hash.h"

enum {
	MOST_INSTRUCTIONS = 400,
	MOST_FORKS = 16,
	SLOTS = 64,
	FIRST_TOP = 24, /* the index in those of the word at the sampled stack pointer */
	REGISTERS = 16,
	MET_BITS = 1024,
};

/* One way through the code. Each word of the stack and register says where its value was at first.
 */
struct path {
	uint64_t pc;
	int64_t top;
	struct v8_return stack[SLOTS], registers[REGISTERS];
};

enum frame_clue {
	NOTHING_YET,
	HAS_FRAME,
	MAKES_FRAME
};

static const struct v8_return lost = { .place = V8_RETURN_LOST };

#define STARTS_WITH(code, bytes) \
	((code).size >= sizeof(bytes) - 1 && !memcmp((code).data, bytes, sizeof(bytes) - 1))

static struct v8_return word_at(const struct path *path, int64_t index)
{
	return index >= 0 && index < SLOTS ? path->stack[index] : lost;
}

static void store(struct path *path, int64_t index, struct v8_return value)
{
	if (index >= 0 && index < SLOTS)
		path->stack[index] = value;
}

static void push(struct path *path, struct v8_return value)
{
	store(path, --path->top, value);
}

/* The constant that ends an instruction, from byte @from on, in words. */
static int64_t words_in(struct span code, size_t from)
{
	struct cursor c = cursor_at(code, from, false);

	return (cursor_left(&c) == 1 ? (int8_t)cursor_u8(&c) : (int32_t)cursor_u32(&c)) / 8;
}

static void move_x86_stack(struct path *path, struct span code)
{
	if (STARTS_WITH(code, "\x48\x83\xc4") || STARTS_WITH(code, "\x48\x81\xc4")) { /* add */
		path->top += words_in(code, 3);
	} else if (STARTS_WITH(code, "\x48\x83\xec") || STARTS_WITH(code, "\x48\x81\xec")) {
		path->top -= words_in(code, 3);
	} else if (STARTS_WITH(code, "\x48\x8d\x64\x24") || STARTS_WITH(code, "\x48\x8d\xa4\x24")) {
		path->top += words_in(code, 4); /* lea */
	}
}

/* The index of the word that the operand at byte @at refers to, if it is N(%rsp); else -1. */
static int64_t stack_operand(const struct path *path, struct span code, size_t at)
{
	if (code.size < at + 2 || code.data[at] >> 6 == 3 || (code.data[at] & 7) != 4 ||
	    code.data[at + 1] != 0x24 || (at > 1 && code.data[0] & 3))
		return -1;
	return path->top + words_in(code, at + 2);
}

static void pop_x86_word(struct path *path, struct span code, size_t at)
{
	struct v8_return value = word_at(path, path->top++);

	store(path, stack_operand(path, code, at), value);
}

/* A 64-bit mov. Tail calls use it to shift the return address over their arguments. */
static void move_x86_word(struct path *path, struct span code)
{
	uint8_t rex = code.data[0], operands = code.data[2];
	struct v8_return *named = &path->registers[(operands >> 3 & 7) | (rex & 4) << 1];
	struct v8_return *other =
		operands >> 6 == 3 ? &path->registers[(operands & 7) | (rex & 1) << 3] : NULL;
	int64_t index = stack_operand(path, code, 2);

	if (code.data[1] == 0x8b)
		*named = other ? *other : word_at(path, index);
	else if (other)
		*other = *named;
	else
		store(path, index, *named);
}

/* @code is one instruction. A move between registers has two encodings. */
static enum frame_clue run_x86(struct path *path, struct span code)
{
	bool has_rex = code.size > 1 && code.data[0] >> 4 == 4;
	uint8_t opcode = code.data[has_rex];
	unsigned number = (opcode & 7) + (has_rex && code.data[0] & 1 ? 8 : 0);

	/* leave; pop %rbp; mov %rbp,%rsp; and, before a tail call, mov (%rbp),%rbp */
	if (STARTS_WITH(code, "\xc9") || STARTS_WITH(code, "\x5d") ||
	    STARTS_WITH(code, "\x48\x89\xec") || STARTS_WITH(code, "\x48\x8b\xe5") ||
	    STARTS_WITH(code, "\x48\x8b\x6d\x00"))
		return HAS_FRAME;
	if (STARTS_WITH(code, "\x48\x89\xe5") || STARTS_WITH(code, "\x48\x8b\xec")) {
		path->top++; /* mov %rsp,%rbp follows the push of %rbp */
		return MAKES_FRAME;
	}
	if (opcode >> 3 == 0x50 >> 3)
		push(path, path->registers[number]);
	else if (opcode >> 3 == 0x58 >> 3)
		path->registers[number] = word_at(path, path->top++);
	else if (opcode == 0x68 || opcode == 0x6a)
		push(path, lost); /* a constant */
	else if (opcode == 0xff && code.size > 1U + has_rex &&
		 (code.data[has_rex + 1] >> 3 & 7) == 6)
		push(path, word_at(path, stack_operand(path, code, has_rex + 1)));
	else if (code.size > 2 && code.data[0] >> 3 == 0x48 >> 3 && (opcode | 2) == 0x8b)
		move_x86_word(path, code);
	else if (opcode == 0x8f)
		pop_x86_word(path, code, has_rex + 1);
	else
		move_x86_stack(path, code);
	return NOTHING_YET;
}

static enum frame_clue run_arm64(struct span code)
{
	struct cursor c = cursor_at(code, 0, false);
	uint32_t instruction = cursor_u32(&c);

	if ((instruction & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
		return MAKES_FRAME;
	/* ldp x29, x30, [...] or ldp x30, x29, [...] */
	if ((instruction & 0xfe407c1f) == 0xa840781d || (instruction & 0xfe407c1f) == 0xa840741e)
		return HAS_FRAME;
	return NOTHING_YET;
}

bool v8_ends_with_call(const struct arch *arch, struct span code, size_t end)
{
	for (const uint8_t *size = arch->call_sizes; *size && end <= code.size; size++) {
		struct shape shape =
			*size <= end ? arch->shape((struct span){ code.data + end - *size, *size })
				     : NO_INSTRUCTION;

		if (shape.flow == FLOW_CALL && shape.size == *size)
			return true;
	}
	return false;
}

bool v8_precedes_prologue(const struct arch *arch, struct span code)
{
	return !arch_has_link_register(arch) &&
	       (STARTS_WITH(code, "\x55\x48\x89\xe5") || STARTS_WITH(code, "\x55\x48\x8b\xec"));
}

static struct v8_return return_of(const struct arch *arch, const struct path *path)
{
	if (arch_has_link_register(arch))
		return (struct v8_return){ V8_RETURN_IN_REGISTER,
					   (int8_t)arch->unwind.return_column };
	return word_at(path, path->top);
}

static void start_path(struct path *path, uint64_t pc)
{
	/* DWARF's number for each of x86's */
	static const int8_t numbers[REGISTERS] = { 0, 2, 1,  3,	 7,  6,	 4,  5,
						   8, 9, 10, 11, 12, 13, 14, 15 };

	path->pc = pc;
	path->top = FIRST_TOP;
	for (int i = 0; i < SLOTS; i++)
		path->stack[i] = i < FIRST_TOP ? lost
					       : (struct v8_return){ V8_RETURN_ON_STACK,
								     (int8_t)(i - FIRST_TOP) };
	for (int i = 0; i < REGISTERS; i++)
		path->registers[i] = (struct v8_return){ V8_RETURN_IN_REGISTER, numbers[i] };
}

/* Whether a jump to @target has been met before, and so perhaps closes a loop. */
static bool meet(uint64_t *met, uint64_t target)
{
	uint64_t bit = hash_mix(0, target) % MET_BITS;
	bool was_met = met[bit / 64] >> bit % 64 & 1;

	met[bit / 64] |= 1ULL << bit % 64;
	return was_met;
}

struct v8_return v8_find_return(const struct arch *arch, struct v8_text *text, uint64_t pc)
{
	const struct v8_return in_frame = { .place = V8_RETURN_IN_FRAME };
	struct v8_return likeliest = in_frame;
	struct path paths[MOST_FORKS], *path = paths;
	uint64_t met[MET_BITS / 64] = {};

	start_path(path, pc);
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		struct span code = text->at(text, path->pc);
		struct shape shape = code.size ? arch->shape(code) : NO_INSTRUCTION;
		uint64_t target = path->pc + shape.distance;
		enum frame_clue clue = NOTHING_YET;
		bool ends = shape.flow == FLOW_TRAP;

		code.size = shape.size;
		path->pc += shape.size;
		if (shape.flow == FLOW_NEXT) {
			clue = arch_has_link_register(arch) ? run_arm64(code) : run_x86(path, code);
		} else if (shape.flow == FLOW_CALL) {
			if (!v8_precedes_prologue(arch, text->at(text, path->pc)))
				clue = HAS_FRAME;
		} else if (flow_is_jump(shape.flow) && shape_is_indirect(shape)) {
			/* It may also be a switch, so the other paths decide if they can. */
			if (text->has_tail_calls && (likeliest.place == V8_RETURN_IN_FRAME ||
						     likeliest.place == V8_RETURN_LOST))
				likeliest = return_of(arch, path);
			ends = true;
		} else if (shape.flow == FLOW_JUMP) {
			ends = meet(met, target);
			path->pc = target;
		} else if (shape.flow == FLOW_BRANCH && path + 1 < paths + MOST_FORKS &&
			   !meet(met, target)) {
			path[1] = path[0];
			path++->pc = target;
		}
		if (clue == HAS_FRAME)
			return in_frame;
		if (clue == MAKES_FRAME || shape.flow == FLOW_RETURN) {
			likeliest = return_of(arch, path);
			ends = true;
			if (likeliest.place != V8_RETURN_LOST)
				break;
		}
		if (ends && path == paths)
			break;
		path -= ends;
	}
	return likeliest;
}
