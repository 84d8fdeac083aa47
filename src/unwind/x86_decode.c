/* unwind/x86_decode.c: prefixes, opcode, operands and immediate, by the opcode maps. */
#include "unwind/x86_decode.h"

#include "base/cursor.h"

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

struct x86_decoder {
	struct cursor c;
	uint8_t rex;
	bool has_short_operands, has_short_addresses;
};

static bool is_legacy_prefix(uint8_t byte)
{
	return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || byte == 0xf2 ||
	       byte == 0xf3;
}

static uint16_t read_opcode(struct x86_decoder *d)
{
	uint8_t byte, map = 0;

	while (byte = cursor_u8(&d->c), is_legacy_prefix(byte) || (byte & 0xf0) == 0x40) {
		d->rex = is_legacy_prefix(byte) ? 0 : byte;
		d->has_short_operands |= byte == 0x66;
		d->has_short_addresses |= byte == 0x67;
	}
	if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { /* VEX, short or long, and EVEX */
		map = cursor_u8(&d->c) & 7;
		cursor_take(&d->c, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2, 1);
		return (byte == 0xc5 ? 1 : map) << 8 | cursor_u8(&d->c);
	}
	if (byte != 0x0f)
		return byte;
	byte = cursor_u8(&d->c);
	if (byte != 0x38 && byte != 0x3a)
		return 0x100 | byte;
	return (byte == 0x38 ? 0x200 : 0x300) | cursor_u8(&d->c);
}

/* clang-format off */
static bool has_modrm(uint16_t opcode)
{
	switch (opcode) {
	case 0x00 ... 0x3f:
		return (opcode & 7) < 4;
	case 0x63: case 0x69: case 0x6b: case 0x80 ... 0x8f: case 0xc0: case 0xc1: case 0xc6:
	case 0xc7: case 0xd0 ... 0xd3: case 0xd8 ... 0xdf: case 0xf6: case 0xf7: case 0xfe: case 0xff:
		return true;
	case 0x105 ... 0x109: case 0x10b: case 0x10e: case 0x130 ... 0x137: case 0x177:
	case 0x180 ... 0x18f: case 0x1a0 ... 0x1a2: case 0x1a8 ... 0x1aa: case 0x1c8 ... 0x1cf:
		return false;
	default:
		return opcode >= 0x100;
	}
}

static size_t immediate_size(const struct x86_decoder *d, const struct x86_instruction *in)
{
	size_t full = d->has_short_operands && !in->is_wide ? 2 : 4;

	switch (in->opcode) {
	case 0x00 ... 0x3f:
		return (in->opcode & 7) == 4 ? 1 : (in->opcode & 7) == 5 ? full : 0;
	case 0x6a: case 0x6b: case 0x70 ... 0x80: case 0x83: case 0xa8: case 0xb0 ... 0xb7:
	case 0xc0: case 0xc1: case 0xc6: case 0xcd: case 0xe0 ... 0xe7: case 0xeb: case 0x10f:
	case 0x170 ... 0x173: case 0x1a4: case 0x1ac: case 0x1ba: case 0x1c2: case 0x1c4 ... 0x1c6:
	case 0x300 ... 0x3ff:
		return 1;
	case 0x68: case 0x69: case 0x81: case 0xa9: case 0xc7:
		return full;
	case 0xe8: case 0xe9: case 0x180 ... 0x18f:
		return 4;
	case 0xa0 ... 0xa3:   return d->has_short_addresses ? 4 : 8;
	case 0xb8 ... 0xbf:   return in->is_wide ? 8 : full;
	case 0xc2: case 0xca: return 2;
	case 0xc8:            return 3;
	case 0xf6:            return (in->reg & 7) < 2;
	case 0xf7:            return (in->reg & 7) < 2 ? full : 0;
	default:              return 0;
	}
}

static enum flow flow_of(const struct x86_instruction *in)
{
	switch (in->opcode) {
	case 0xe8:
		return FLOW_CALL;
	case 0xe9: case 0xeb:
		return FLOW_JUMP;
	case 0x70 ... 0x7f: case 0xe0 ... 0xe3: case 0x180 ... 0x18f:
		return FLOW_BRANCH;
	case 0xc2: case 0xc3:
		return FLOW_RETURN;
	case 0xca ... 0xcc: case 0xcf: case 0xf4: case 0x10b: case 0x1b9: case 0x1ff:
		return FLOW_TRAP;
	case 0xff:
		return (in->reg & 7) == 2 ? FLOW_CALL : (in->reg & 7) == 4 ? FLOW_JUMP : FLOW_NEXT;
	default:
		return FLOW_NEXT;
	}
}
/* clang-format on */

static int64_t read_signed(struct cursor *c, size_t size)
{
	if (size == 1)
		return (int8_t)cursor_u8(c);
	if (size == 4)
		return (int32_t)cursor_u32(c);
	cursor_take(c, size, 1); /* no such number moves a stack pointer */
	return 0;
}

static uint8_t extended(const struct x86_decoder *d, unsigned field, unsigned rex_bit)
{
	return (field & 7) | (d->rex & rex_bit ? 8 : 0);
}

static void read_operands(struct x86_decoder *d, struct x86_instruction *in)
{
	uint8_t modrm = cursor_u8(&d->c), mode = modrm >> 6;

	in->reg = extended(d, modrm >> 3, REX_R);
	if (mode == 3) {
		in->rm = extended(d, modrm, REX_B);
		return;
	}
	bool has_sib = (modrm & 7) == X86_RSP;
	uint8_t last = has_sib ? cursor_u8(&d->c) : modrm;
	bool has_index = has_sib && extended(d, last >> 3, REX_X) != X86_RSP;
	bool has_base = mode || (last & 7) != X86_RBP;

	if (has_base && !has_index)
		in->base = extended(d, last, REX_B);
	in->is_rip_relative = !has_base && !has_sib;
	in->displacement = read_signed(&d->c, mode == 2 || !has_base ? 4 : mode);
}

struct x86_instruction x86_decode(struct span bytes)
{
	struct x86_decoder d = { .c = cursor_over(bytes.data, MIN(bytes.size, X86_LONGEST),
						  HOST_IS_BIG_ENDIAN) };
	struct x86_instruction in = { .opcode = read_opcode(&d),
				      .rm = X86_NO_REGISTER,
				      .base = X86_NO_REGISTER };

	in.is_wide = d.rex & REX_W;
	in.reg = extended(&d, in.opcode, REX_B);
	if (has_modrm(in.opcode))
		read_operands(&d, &in);
	in.immediate = read_signed(&d.c, immediate_size(&d, &in));
	if (d.c.overrun || !bytes.size)
		return (struct x86_instruction){ .control.flow = FLOW_TRAP };
	in.control = (struct control_transfer){ .flow = flow_of(&in),
						.is_indirect = in.opcode == 0xff,
						.size = d.c.pos - bytes.data };
	in.control.distance = in.control.size + in.immediate;
	return in;
}
