/* analysis/annotate/instructions.c: a function's bytes to lines, each with its samples. */
#include <inttypes.h>

#include "analysis/annotate/annotator.h"

enum {
	MNEMONIC_WIDTH = 7,
	COMMENT_COLUMN = 34
};

struct sweep {
	struct annotation *annotation;
	struct annotator *annotator;
	const struct function_code *code;
	const struct hit_spot *spots;
	size_t spot_count, next_spot;
	struct output text;
	size_t unknown_count, stray_bytes, misfits;
};

static void sweep_release(struct sweep *sweep)
{
	output_release(&sweep->text);
}

static uint64_t spot_offset(const struct sweep *sweep, size_t spot)
{
	return spot < sweep->spot_count ? sweep->spots[spot].offset - sweep->code->symbol->start
					: UINT64_MAX;
}

/* Gives @line the samples that are left, up to the offset @last. */
static struct perch_error *push_line(struct sweep *sweep, struct annotation_line line,
				     uint64_t last)
{
	struct annotation *annotation = sweep->annotation;
	size_t events = annotation->event_count;

	for (; sweep->next_spot < sweep->spot_count && spot_offset(sweep, sweep->next_spot) <= last;
	     sweep->next_spot++) {
		if (!line.counts)
			line.counts = NEED(arena_new(&annotation->arena, struct hit_count, events));
		hit_counts_add(line.counts, sweep->spots[sweep->next_spot].counts, events);
	}
	line.kind = ANNOTATION_INSTRUCTION;
	line.address = sweep->code->address + line.offset;
	return vec_push(&annotation->lines, line);
}

static void print_as_bytes(struct sweep *sweep, struct span bytes)
{
	struct cursor c = cursor_over(bytes.data, bytes.size, HOST_IS_BIG_ENDIAN);

	if (sweep->code->arch->instruction_size && bytes.size == sizeof(uint32_t)) {
		output_printf(&sweep->text, "%-*s 0x%08x", MNEMONIC_WIDTH, ".inst", cursor_u32(&c));
		return;
	}
	output_printf(&sweep->text, "%-*s 0x%02x", MNEMONIC_WIDTH, ".byte", cursor_u8(&c));
	while (cursor_left(&c))
		output_printf(&sweep->text, ",0x%02x", cursor_u8(&c));
}

static void start_comment(struct sweep *sweep)
{
	output_repeat(&sweep->text, ' ', MAX(COMMENT_COLUMN - (ptrdiff_t)sweep->text.size, 2));
	output_text(&sweep->text, sweep->code->arch->disassembly.comment_start);
}

static struct perch_error *print_instruction(struct sweep *sweep, const struct instruction *read,
					     struct annotation_line *line)
{
	struct output *text = &sweep->text;
	enum reference reference = read->shape.reference;
	bool replaces_operand = read->mnemonic && reference == REFERS_TO_CODE;
	struct referent referent;

	if (read->mnemonic) {
		const char *operands = read->operands, *last = strrchr(operands, ' ');

		output_printf(text, *operands ? "%-*s " : "%*s", *operands ? MNEMONIC_WIDTH : 0,
			      read->mnemonic);
		output_bytes(text, operands,
			     !replaces_operand ? strlen(operands)
			     : last	       ? (size_t)(last - operands) + 1
					       : 0);
	} else {
		print_as_bytes(sweep, line->bytes);
	}
	if (!reference)
		return NULL;
	if (!replaces_operand)
		start_comment(sweep);
	TRY(referents_print(&sweep->annotator->referents, sweep->code,
			    sweep->code->address + line->offset + read->shape.distance, text,
			    &referent));
	/* A jump through a variable leads wherever that points, which only the GOT tells. */
	if ((line->flow != FLOW_CALL && !flow_is_jump(line->flow)) ||
	    (reference == REFERS_TO_DATA && !referent.is_through_got))
		return NULL;
	if (referent.symbol == sweep->code->symbol)
		line->target_line = (ptrdiff_t)referent.offset;
	else
		line->target = referent.symbol;
	return NULL;
}

/* How far the first sample after @offset is from it. */
static uint64_t distance_to_sample(const struct sweep *sweep, uint64_t offset)
{
	size_t spot = sweep->next_spot;

	while (spot_offset(sweep, spot) <= offset)
		spot++;
	return spot_offset(sweep, spot) - offset;
}

/*
 * A sample proves that an instruction starts at its address, so decoding resynchronizes there. Not
 * so in the kernel, which patches itself, and so runs other instructions than its file has.
 */
static struct perch_error *read_instruction(struct sweep *sweep, uint64_t offset,
					    struct instruction *read)
{
	const struct function_code *code = sweep->code;
	struct span rest = { code->bytes.data + offset, code->bytes.size - offset };
	uint64_t room = distance_to_sample(sweep, offset);

	TRY(disassembler_read(sweep->annotator->disassembler, code->arch, rest,
			      code->address + offset, read));
	sweep->misfits += room < read->shape.size;
	if (room < read->shape.size && !code->arch->instruction_size &&
	    code->dso->key.kind != DSO_KERNEL) {
		*read = (struct instruction){ .shape.size = room };
	} else if (!read->shape.size) {
		read->shape.size = 1;
		sweep->stray_bytes++;
	} else {
		sweep->unknown_count += !read->mnemonic;
	}
	return NULL;
}

static struct perch_error *list_instructions(struct sweep *sweep)
{
	const struct function_code *code = sweep->code;
	struct instruction read;

	for (uint64_t offset = 0; offset < code->bytes.size; offset += read.shape.size) {
		TRY(read_instruction(sweep, offset, &read));
		struct annotation_line line = {
			.offset = offset,
			.bytes = { code->bytes.data + offset, read.shape.size },
			.flow = read.shape.flow,
			.target_line = -1,
		};

		sweep->text.size = 0;
		TRY(print_instruction(sweep, &read, &line));
		TRY(output_flush(&sweep->text));
		line.text = NEED(arena_strndup(&sweep->annotation->arena, sweep->text.data,
					       sweep->text.size));
		TRY(push_line(sweep, line, offset + read.shape.size - 1));
	}
	return NULL;
}

static struct perch_error *list_addresses(struct sweep *sweep)
{
	struct arena *arena = &sweep->annotation->arena;

	while (sweep->next_spot < sweep->spot_count) {
		uint64_t offset = spot_offset(sweep, sweep->next_spot);
		const char *text = NEED(arena_printf(arena, "<+0x%" PRIx64 ">", offset));
		struct annotation_line line = { .text = text, .offset = offset, .target_line = -1 };

		TRY(push_line(sweep, line, offset));
	}
	return NULL;
}

static struct perch_error *add_unknown_caveat(const struct sweep *sweep)
{
	const struct function_code *code = sweep->code;
	char remedy[96] = "";

	if (code->file)
		snprintf(remedy, sizeof(remedy),
			 "; try objdump -d --start-address=%#" PRIx64 " --stop-address=%#" PRIx64
			 " ",
			 code->address, code->address + code->bytes.size);
	return annotation_add_caveat(
		sweep->annotation,
		"capstone cannot read %zu of these instructions, shown as bytes%s%s",
		sweep->unknown_count, remedy, code->file ? code->file->path : "");
}

static struct perch_error *add_caveats(const struct sweep *sweep)
{
	struct annotation *annotation = sweep->annotation;
	bool is_kernel = sweep->code->dso->key.kind == DSO_KERNEL;

	if (is_kernel)
		TRY(annotation_add_caveat(annotation, "this is the code of vmlinux, parts of which "
						      "the kernel patches as it runs"));
	if (sweep->unknown_count)
		TRY(add_unknown_caveat(sweep));
	if (sweep->stray_bytes)
		TRY(annotation_add_caveat(annotation,
					  "no instruction starts with %zu of these bytes, so what "
					  "is near them may be data",
					  sweep->stray_bytes));
	if (sweep->misfits)
		TRY(annotation_add_caveat(annotation,
					  "samples fall inside %zu of these instructions, so the "
					  "code there was patched, or is data",
					  sweep->misfits));
	if (sweep->next_spot < sweep->spot_count)
		TRY(annotation_add_caveat(annotation, "its file ends before the function does"));
	return NULL;
}

struct perch_error *annotation_list_code(struct annotation *annotation, struct annotator *annotator,
					 const struct function_code *code,
					 const struct hit_function *samples)
{
	AUTO(sweep_release)
	struct sweep sweep = { .annotation = annotation,
			       .annotator = annotator,
			       .code = code,
			       .text = output_to(OUTPUT_TO_MEMORY) };

	if (samples) {
		sweep.spots = samples->spots.items;
		sweep.spot_count = samples->spots.count;
	}
	if (!code->why_not) {
		TRY(list_instructions(&sweep));
		TRY(add_caveats(&sweep));
	}
	return list_addresses(&sweep);
}
