#include "dwarf/form.h"

int form_size(uint64_t form, struct dwarf_encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_GNU_ref_alt:
		return encoding.offset_size;
	default:
		return SIZE_VARIES;
	}
}

static uint64_t read_u24(struct cursor *c)
{
	uint32_t first = cursor_u8(c), rest = cursor_u16(c);

	return c->swap != HOST_IS_BIG_ENDIAN ? first << 16 | rest : rest << 8 | first;
}

static void read_varying(struct cursor *c, struct dwarf_value *value)
{
	switch (value->form) {
	case DW_FORM_sdata:
		value->number = cursor_sleb(c);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_str_index:
	case DW_FORM_GNU_addr_index:
		value->number = cursor_uleb(c);
		break;
	case DW_FORM_string:
		value->bytes = cursor_string(c);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(c, cursor_uleb(c), 1);
		break;
	case DW_FORM_block1:
		cursor_take(c, cursor_u8(c), 1);
		break;
	case DW_FORM_block2:
		cursor_take(c, cursor_u16(c), 1);
		break;
	case DW_FORM_block4:
		cursor_take(c, cursor_u32(c), 1);
		break;
	default:
		cursor_fail(c);
	}
}

struct dwarf_value form_read(struct cursor *c, uint64_t form, struct dwarf_encoding encoding)
{
	struct dwarf_value value = { .form = form == DW_FORM_indirect ? cursor_uleb(c) : form };
	int size = form_size(value.form, encoding);

	if (size == SIZE_VARIES)
		read_varying(c, &value);
	else if (size == 4 || size == 8)
		value.number = cursor_word(c, size);
	else if (size == 1)
		value.number = cursor_u8(c);
	else if (size == 2)
		value.number = cursor_u16(c);
	else if (size == 3)
		value.number = read_u24(c);
	else if (size)
		value.bytes = cursor_take(c, size, 1);
	return value;
}
