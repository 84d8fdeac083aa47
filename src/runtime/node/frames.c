#include "runtime/node/frames.h"

#define COPY_CHECK_NS (100 * NS_PER_MS)
#define NOT_BUILTIN UINT64_MAX

enum {
	PAGE = CACHED_PAGE_SIZE
};

struct copied_page {
	uint64_t offset; /* among the builtins; or NOT_BUILTIN */
	uint64_t expiry;
};

/* The machine code of the process, from perch's own copies where it has them. */
struct text_reader {
	struct v8_text text; /* first */
	const struct v8_frames *frames;
	const struct v8_code *code; /* may be NULL */
	uint8_t bytes[ARCH_LONGEST_INSTRUCTION];
};

static struct span text_at(struct v8_text *text, uint64_t address)
{
	struct text_reader *reader = (struct text_reader *)text;
	const struct v8_heap *heap = &reader->frames->codes.heap;
	struct span builtins = heap->layout->builtins;
	const struct v8_code *code = reader->code;

	if (code && address - code->start < code->text.size)
		return (struct span){ code->text.data + (address - code->start),
				      code->text.size - (address - code->start) };
	for (size_t i = 0; i < V8_REMEMBERED_MAPS; i++) {
		uint64_t offset = address - reader->frames->builtin_maps[i];

		if (offset < builtins.size)
			return (struct span){ builtins.data + offset, builtins.size - offset };
	}
	if (!memory_read(heap->memory, address, reader->bytes, sizeof(reader->bytes)))
		return (struct span){};
	return (struct span){ reader->bytes, sizeof(reader->bytes) };
}

static void remember_map(struct v8_frames *frames, uint64_t start)
{
	for (size_t i = 0; i < V8_REMEMBERED_MAPS; i++)
		if (frames->builtin_maps[i] == start)
			return;
	frames->builtin_maps[frames->next_map++ % V8_REMEMBERED_MAPS] = start;
}

/* A copy of the builtins starts at a page, so each of its pages is one of theirs. */
static struct perch_error *find_copy(struct v8_frames *frames, uint64_t address, uint64_t *offset)
{
	struct v8_heap *heap = &frames->codes.heap;
	struct span builtins = heap->layout->builtins;
	struct map_entry *entry = NEED(map_entry(&frames->copied_pages, address / PAGE));
	uint8_t bytes[PAGE];

	if (!entry->pointer)
		entry->pointer =
			NEED(arena_copy(&heap->arena, &(struct copied_page){ NOT_BUILTIN, 0 },
					sizeof(struct copied_page)));

	struct copied_page *page = entry->pointer;

	if (frames->codes.heap.now >= page->expiry &&
	    memory_read(heap->memory, address - address % PAGE, bytes, PAGE)) {
		*page = (struct copied_page){ NOT_BUILTIN, frames->codes.heap.now + COPY_CHECK_NS };
		for (size_t at = 0; at < builtins.size && page->offset == NOT_BUILTIN; at += PAGE)
			if (!memcmp(builtins.data + at, bytes, MIN(PAGE, builtins.size - at)))
				page->offset = at;
	}
	*offset = page->offset == NOT_BUILTIN ? NOT_BUILTIN : page->offset + address % PAGE;
	return NULL;
}

static struct v8_slots slots_of(const struct v8_layout *layout, const struct unwind_state *given)
{
	struct v8_slots slots = {};
	uint64_t fp;

	if (!given || !unwind_get(given, given->arch->unwind.fp, &fp))
		return slots;

	struct unwind_state state = *given;

	unwind_read(&state, fp + layout->fp_marker, V8_WORD, &slots.marker);
	/* A frame of JavaScript has its context there. Any other has its type. */
	if (!v8_is_object(slots.marker))
		return slots;
	unwind_read(&state, fp + layout->fp_closure, V8_WORD, &slots.closure);
	unwind_read(&state, fp + layout->fp_bytecode, V8_WORD, &slots.bytecode);
	unwind_read(&state, fp + layout->fp_bytecode_offset, V8_WORD, &slots.bytecode_offset);
	unwind_read(&state, fp + layout->fp_bytecode_offset - V8_WORD, V8_WORD, &slots.feedback);
	return slots;
}

/* On x86, the first call of baseline code is of a builtin that makes its frame. */
static bool is_before_baseline_frame(const struct arch *arch, const struct v8_code *code,
				     uint64_t pc)
{
	struct cursor c = cursor_at(code->text, 0, false);

	while (code->tier == V8_BASELINE && !arch_has_link_register(arch) && cursor_left(&c)) {
		struct shape shape = arch->shape(cursor_rest(&c));

		if (pc - code->start == (size_t)(c.pos - code->text.data))
			return true;
		if (shape.flow != FLOW_NEXT)
			break;
		cursor_take(&c, shape.size, 1);
	}
	return false;
}

static struct v8_return find_return(const struct v8_frames *frames,
				    const struct native_frame *native, const struct v8_frame *frame)
{
	const struct arch *arch = frames->codes.heap.layout->arch;
	struct text_reader reader = { .text = { text_at, frame->kind == V8_BUILTIN },
				      .frames = frames,
				      .code = frame->code };

	if (native->is_caller)
		return (struct v8_return){
			.place = frame->code && v8_precedes_prologue(
							arch, text_at(&reader.text, native->pc))
					 ? V8_RETURN_ON_STACK
					 : V8_RETURN_IN_FRAME
		};
	if (frame->code && is_before_baseline_frame(arch, frame->code, native->pc))
		return (struct v8_return){ .place = V8_RETURN_ON_STACK };
	return v8_find_return(arch, &reader.text, native->pc);
}

struct perch_error *v8_examine(struct v8_frames *frames, const struct native_frame *native,
			       struct v8_frame *frame)
{
	const struct v8_layout *layout = frames->codes.heap.layout;
	const struct dso *dso = native->frame->dso;
	uint64_t address = native->pc - native->is_caller;

	*frame = (struct v8_frame){ .builtin = NOT_BUILTIN };
	if (dso == frames->binary) {
		/* The frame's offset may be that of the pc, or of the byte before. */
		uint64_t file_start = (native->pc - native->frame->offset) / PAGE * PAGE;

		frame->builtin = address - file_start - layout->builtins_offset;
		if (frame->builtin >= layout->builtins.size)
			return NULL;
	} else if (!dso || dso->key.kind != DSO_JIT) {
		return NULL;
	}
	frame->slots = slots_of(layout, native->state);
	if (dso != frames->binary) {
		TRY(v8_find_code(&frames->codes, native->pc, native->is_caller, &frame->slots,
				 &frame->code));
		if (!frame->code)
			TRY(find_copy(frames, address, &frame->builtin));
	}
	frame->kind = frame->builtin < layout->builtins.size ? V8_BUILTIN : V8_GENERATED;
	if (frame->kind == V8_BUILTIN)
		remember_map(frames, address - frame->builtin);
	frame->return_address = find_return(frames, native, frame);
	return NULL;
}

static struct perch_error *follows_call(struct v8_frames *frames, const struct unwind_state *state,
					uint64_t address, bool *follows)
{
	const struct arch *arch = state->arch;
	struct text_reader reader = { .frames = frames };

	if (!text_at(&reader.text, address - 1).size && frames->codes.heap.memory->is_gone) {
		struct v8_slots slots = slots_of(frames->codes.heap.layout, state);

		TRY(v8_find_code(&frames->codes, address, true, &slots, &reader.code));
	}
	*follows = v8_ends_with_call(arch, text_at(&reader.text, address - V8_LONGEST_CALL),
				     V8_LONGEST_CALL);
	return NULL;
}

struct perch_error *v8_step(struct v8_frames *frames, const struct v8_frame *frame,
			    struct unwind_state *state, enum step_result *step)
{
	struct v8_return where = frame->return_address;
	uint64_t sp = state->registers[state->arch->unwind.sp], address = 0;
	bool is_sound;

	if (where.place == V8_RETURN_IN_FRAME) {
		*step = step_by_frame_pointer(state);
		/* A builtin may make one of these frames with no return address above it. */
		if (*step != STEP_DONE ||
		    frame->slots.marker != 2ULL * frames->codes.heap.layout->internal_frame)
			return NULL;
		TRY(follows_call(frames, state, state->registers[state->arch->unwind.pc],
				 &is_sound));
		*step = is_sound ? STEP_DONE : STEP_FAILED;
		return NULL;
	}
	if (where.place == V8_RETURN_IN_REGISTER) {
		unwind_get(state, where.index, &address);
	} else if (where.place == V8_RETURN_ON_STACK) {
		sp += (where.index + 1LL) * V8_WORD;
		unwind_read(state, sp - V8_WORD, V8_WORD, &address);
	}
	TRY(follows_call(frames, state, address & state->address_mask, &is_sound));
	*step = is_sound ? step_to(state, sp, address) : STEP_FAILED;
	state->is_sp_exact &= !arch_has_link_register(state->arch);
	return NULL;
}

void v8_frames_release(struct v8_frames *frames)
{
	map_release(&frames->copied_pages);
	v8_codes_release(&frames->codes);
}
