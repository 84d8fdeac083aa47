/* unwind/cfi_row.c: runs an entry's instructions up to an address. */
#include "unwind/cfi_row.h"

#include <dwarf.h>

#include "base/leb128.h"

enum {
	REMEMBERED_ROWS = 8, /* compilers nest one deep */
	PACKED_OPERAND_MASK = 0x3f,
	/* Of arm64; older <dwarf.h> lacks them. */
	SET_RA_STATE = 0x2b,
	NEGATE_RA_STATE_WITH_PC = 0x2c,
};

struct interpreter {
	const struct cfi_table *table;
	struct cfi_entry entry;
	uint64_t location;
	struct cfi_row *row;
	const struct cfi_row *initial; /* NULL while the CIE's instructions run */
	struct cfi_row remembered[REMEMBERED_ROWS];
	size_t remembered_count;
};

/* Vector registers never lead to a caller. */
static void set_column(struct interpreter *in, uint64_t column, struct recovery recovery)
{
	if (column < CFI_COLUMNS)
		in->row->columns[column] = recovery;
}

static void set_offset(struct interpreter *in, uint64_t column, enum recovery_kind kind,
		       uint64_t factored)
{
	set_column(
		in, column,
		(struct recovery){ .kind = kind, .offset = factored * in->entry.data_alignment });
}

static void restore_column(struct interpreter *in, uint64_t column)
{
	if (column < CFI_COLUMNS)
		set_column(in, column,
			   in->initial ? in->initial->columns[column] : (struct recovery){});
}

static struct recovery read_expression(struct cursor *c, enum recovery_kind kind)
{
	return (struct recovery){ .kind = kind, .expression = cursor_span(c, cursor_uleb(c)) };
}

static uint32_t read_column(struct cursor *c)
{
	uint64_t column = cursor_uleb(c);

	return MIN(column, CFI_COLUMNS);
}

/* The instructions whose first operand is a column. False for any other. */
static bool run_column_instruction(struct interpreter *in, uint8_t opcode, struct cursor *c)
{
	uint32_t column = read_column(c);

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_offset(in, column, RECOVER_AT_OFFSET,
			   cursor_leb128(c, opcode == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_offset(in, column, RECOVER_AT_OFFSET, -cursor_uleb(c));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_offset(in, column, RECOVER_IS_OFFSET,
			   cursor_leb128(c, opcode == DW_CFA_val_offset_sf));
		return true;
	case DW_CFA_restore_extended:
		restore_column(in, column);
		return true;
	case DW_CFA_undefined:
		set_column(in, column, (struct recovery){ .kind = RECOVER_UNDEFINED });
		return true;
	case DW_CFA_same_value:
		set_column(in, column, (struct recovery){ .kind = RECOVER_SAME });
		return true;
	case DW_CFA_register:
		set_column(in, column,
			   (struct recovery){ .kind = RECOVER_REGISTER, .column = read_column(c) });
		return true;
	case DW_CFA_expression:
		set_column(in, column, read_expression(c, RECOVER_AT_EXPRESSION));
		return true;
	case DW_CFA_val_expression:
		set_column(in, column, read_expression(c, RECOVER_IS_EXPRESSION));
		return true;
	default:
		return false;
	}
}

static void read_cfa_offset(struct interpreter *in, struct cursor *c, bool is_factored)
{
	in->row->cfa.offset =
		is_factored ? cursor_sleb(c) * in->entry.data_alignment : cursor_uleb(c);
}

static bool run_instruction(struct interpreter *in, uint8_t opcode, struct cursor *c)
{
	struct recovery *cfa = &in->row->cfa;

	switch (opcode) {
	case DW_CFA_nop:
	case NEGATE_RA_STATE_WITH_PC:
	case DW_CFA_AARCH64_negate_ra_state: /* every return address loses its signature anyway */
		return true;
	case SET_RA_STATE:
		cursor_uleb(c);
		cursor_sleb(c);
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb(c);
		return true;
	case DW_CFA_set_loc:
		in->location = cfi_pointer(c, in->entry.pointer_encoding, &in->table->frames);
		return true;
	case DW_CFA_advance_loc1:
		in->location += cursor_u8(c) * in->entry.code_alignment;
		return true;
	case DW_CFA_advance_loc2:
		in->location += cursor_u16(c) * in->entry.code_alignment;
		return true;
	case DW_CFA_advance_loc4:
		in->location += cursor_u32(c) * in->entry.code_alignment;
		return true;
	case DW_CFA_remember_state:
		if (in->remembered_count == REMEMBERED_ROWS)
			return false;
		in->remembered[in->remembered_count++] = *in->row;
		return true;
	case DW_CFA_restore_state:
		if (!in->remembered_count)
			return false;
		*in->row = in->remembered[--in->remembered_count];
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
		cfa->kind = RECOVER_REGISTER;
		cfa->column = read_column(c);
		if (opcode != DW_CFA_def_cfa_register)
			read_cfa_offset(in, c, opcode == DW_CFA_def_cfa_sf);
		return true;
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		read_cfa_offset(in, c, opcode == DW_CFA_def_cfa_offset_sf);
		return true;
	case DW_CFA_def_cfa_expression:
		cfa->kind = RECOVER_IS_EXPRESSION;
		cfa->expression = read_expression(c, cfa->kind).expression;
		return true;
	default:
		return run_column_instruction(in, opcode, c);
	}
}

static bool run_until(struct interpreter *in, struct span instructions, uint64_t address)
{
	struct cursor c = cfi_cursor(instructions);

	while (cursor_left(&c) && in->location <= address) {
		uint8_t opcode = cursor_u8(&c), operand = opcode & PACKED_OPERAND_MASK;

		switch (opcode & ~PACKED_OPERAND_MASK) {
		case DW_CFA_advance_loc:
			in->location += operand * in->entry.code_alignment;
			break;
		case DW_CFA_offset:
			set_offset(in, operand, RECOVER_AT_OFFSET, cursor_uleb(&c));
			break;
		case DW_CFA_restore:
			restore_column(in, operand);
			break;
		default:
			if (!run_instruction(in, opcode, &c))
				return false;
		}
	}
	return !c.overrun;
}

bool cfi_row_find(const struct cfi_table *table, uint64_t address, struct cfi_row *row)
{
	struct interpreter in; /* not zeroed: the remembered rows are large */

	if (!cfi_find(table, address, &in.entry) || in.entry.return_column >= CFI_COLUMNS)
		return false;
	in.table = table;
	in.location = in.entry.start;
	in.row = row;
	in.initial = NULL;
	in.remembered_count = 0;
	*row = (struct cfi_row){ .return_column = in.entry.return_column,
				 .is_signal_frame = in.entry.is_signal_frame };
	if (!run_until(&in, in.entry.initial_instructions, address))
		return false;

	struct cfi_row initial = *row;

	in.initial = &initial;
	return run_until(&in, in.entry.instructions, address) && row->cfa.kind != RECOVER_SAME;
}
