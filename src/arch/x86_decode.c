/* arch/x86_decode.c: prefixes, opcode maps, ModRM and immediates, in 64-bit mode. */
#include "arch/x86_decode.h"

/* Bits of a REX prefix. APX's REX2 has a second B, X and R, four bits higher. */
enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

/*
 * What follows each opcode:
 *   .  nothing           m  ModRM                j  a distance of 1 byte; J, of 4
 *   b  1 byte            B  ModRM and b          o  a whole address
 *   w  2 bytes; e, 3     W  ModRM and w          v  an operand of full size
 *   z  2 or 4 bytes      Z  ModRM and z          t  B for TEST, or else m; T, likewise Z
 *   p  it is a prefix    r  it is REX            x  it is invalid, or an escape
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "rrrrrrrrrrrrrrrr"
				     "................"
				     "xxxmppppzZbB...."
				     "jjjjjjjjjjjjjjjj"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "oooo....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.xxBZe.w..bx."
				     "mmmmxxx.mmmmmmmm"
				     "jjjjbbbbJJxj...."
				     "p.pp..tT......mm";

static const char two_byte_forms[] = "mmmmx.....x.xm.B"
				     "mmmmmmmmmmmmmmmm"
				     "bbbbxxxxmmmmmmmm"
				     "......x.xxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmxxmmmm"
				     "JJJJJJJJJJJJJJJJ"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmmm...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

struct decoding {
	struct cursor c;
	bool has_66, has_67, has_f2;
	uint8_t rex, map, opcode, modrm;
	bool is_rip_relative;
};

static void read_prefixes(struct decoding *d)
{
	for (;;) {
		d->opcode = cursor_u8(&d->c);
		char form = one_byte_forms[d->opcode];

		if (form != 'p' && form != 'r')
			return;
		d->rex = form == 'r' ? d->opcode & 0xf : 0;
		d->has_66 |= d->opcode == 0x66;
		d->has_67 |= d->opcode == 0x67;
		d->has_f2 |= d->opcode == 0xf2;
	}
}

static char read_escaped(struct decoding *d)
{
	d->map = 1;
	d->opcode = cursor_u8(&d->c);
	if (d->opcode == 0x38 || d->opcode == 0x3a) {
		d->map = d->opcode == 0x38 ? 2 : 3;
		d->opcode = cursor_u8(&d->c);
		return d->map == 2 ? 'm' : 'B';
	}
	if (d->opcode == 0x78 && (d->has_66 || d->has_f2)) /* EXTRQ, INSERTQ */
		return 'W';
	return two_byte_forms[d->opcode];
}

/* APX repeats the one-byte arithmetic opcodes in map 4 of EVEX. */
static char promoted_form(uint8_t opcode)
{
	if (opcode == 0x24 || opcode == 0x2c) /* SHLD, SHRD */
		return 'B';
	return strchr("BZtT", one_byte_forms[opcode]) ? one_byte_forms[opcode] : 'm';
}

/* VEX, EVEX and XOP: the first of the @size bytes after the escape has the opcode's map. */
static char read_vector(struct decoding *d, size_t size, uint8_t map_mask)
{
	const uint8_t *fields = cursor_take(&d->c, size, 1);

	d->opcode = cursor_u8(&d->c);
	if (!fields)
		return 'x';
	d->map = map_mask ? fields[0] & map_mask : 1;
	switch (d->map) {
	case 1:
		return d->opcode == 0x77 ? '.' : two_byte_forms[d->opcode] == 'B' ? 'B' : 'm';
	case 2:
	case 5:
	case 6:
	case 9:
		return 'm';
	case 3:
	case 8:
		return 'B';
	case 4:
		d->has_66 = size == 3 && (fields[1] & 0x83) == 1;
		return promoted_form(d->opcode);
	case 7:
	case 10:
		return 'Z';
	default:
		return 'x';
	}
}

static char read_rex2(struct decoding *d)
{
	uint8_t fields = cursor_u8(&d->c);

	d->rex = fields & 0x7f;
	d->map = fields >> 7;
	d->opcode = cursor_u8(&d->c);
	return (d->map ? two_byte_forms : one_byte_forms)[d->opcode];
}

static char read_opcode(struct decoding *d)
{
	read_prefixes(d);
	struct cursor ahead = d->c;

	if (d->opcode == 0x0f)
		return read_escaped(d);
	if (d->opcode == 0xc5)
		return read_vector(d, 1, 0);
	if (d->opcode == 0xc4 || (d->opcode == 0x8f && cursor_u8(&ahead) & 0x18))
		return read_vector(d, 2, 0x1f);
	if (d->opcode == 0x62)
		return read_vector(d, 3, 7);
	if (d->opcode == 0xd5)
		return read_rex2(d);
	return one_byte_forms[d->opcode];
}

static bool has_modrm(char form)
{
	return form == 'm' || form == 'B' || form == 'W' || form == 'Z' || form == 't' ||
	       form == 'T';
}

static int64_t read_signed(struct cursor *c, size_t size)
{
	if (size == 1)
		return (int8_t)cursor_u8(c);
	if (size == 4)
		return (int32_t)cursor_u32(c);
	cursor_take(c, size, 1); /* no such number is a distance, or moves a stack pointer */
	return 0;
}

/* The register in the low three bits of @field, which @rex_bit extends. */
static uint8_t register_in(const struct decoding *d, unsigned field, unsigned rex_bit)
{
	return (field & 7) | (d->rex & rex_bit ? 8 : 0) | (d->rex >> 4 & rex_bit ? 16 : 0);
}

static void read_modrm(struct decoding *d, struct x86_instruction *in)
{
	d->modrm = cursor_u8(&d->c);
	unsigned mode = d->modrm >> 6;

	in->reg = register_in(d, d->modrm >> 3, REX_R);
	if (mode == 3) {
		in->rm = register_in(d, d->modrm, REX_B);
		return;
	}
	bool has_sib = (d->modrm & 7) == X86_RSP;
	uint8_t last = has_sib ? cursor_u8(&d->c) : d->modrm;
	bool has_index = has_sib && register_in(d, last >> 3, REX_X) != X86_RSP;
	bool has_base = mode || (last & 7) != X86_RBP;

	if (has_base && !has_index)
		in->base = register_in(d, last, REX_B);
	d->is_rip_relative = !has_base && !has_sib;
	in->displacement = read_signed(&d->c, mode == 2 || !has_base ? 4 : mode);
}

/* For the opcodes that share a byte, and are told apart by ModRM. */
static unsigned extension_of(const struct decoding *d)
{
	return d->modrm >> 3 & 7;
}

static size_t immediate_size(const struct decoding *d, char form)
{
	size_t z = d->has_66 && !(d->rex & REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
	case 'j':
		return 1;
	case 'w':
	case 'W':
		return 2;
	case 'J':
		return 4;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return z;
	case 'v':
		return d->rex & REX_W ? 8 : z;
	case 'o':
		return d->has_67 ? 4 : 8;
	case 't':
		return extension_of(d) < 2;
	case 'T':
		return extension_of(d) < 2 ? z : 0;
	default:
		return 0;
	}
}

static enum flow flow_of(const struct decoding *d, uint16_t opcode, bool is_direct)
{
	/* clang-format off */
	switch (opcode) {
	case 0xe8:
		return FLOW_CALL;
	case 0xe9: case 0xeb:
		return FLOW_JUMP;
	case 0xc2: case 0xc3:
		return FLOW_RETURN;
	case 0xca ... 0xcc: case 0xcf: case 0xf4: case 0x10b: case 0x1b9: case 0x1ff:
		return FLOW_TRAP; /* far returns, int3, hlt, and the three ud instructions */
	case 0xff:
		if (extension_of(d) == 2)
			return FLOW_CALL;
		return extension_of(d) == 4 ? FLOW_JUMP : FLOW_NEXT;
	default:
		return is_direct ? FLOW_BRANCH : FLOW_NEXT;
	}
	/* clang-format on */
}

struct x86_instruction x86_decode(struct span code)
{
	struct decoding d = { .c = cursor_over(code.data, MIN(code.size, ARCH_LONGEST_INSTRUCTION),
					       HOST_IS_BIG_ENDIAN) };
	char form = read_opcode(&d);
	struct x86_instruction in = { .opcode = d.map << 8 | d.opcode,
				      .is_wide = d.rex & REX_W,
				      .reg = register_in(&d, d.opcode, REX_B),
				      .rm = X86_NO_REGISTER,
				      .base = X86_NO_REGISTER };

	if (has_modrm(form))
		read_modrm(&d, &in);
	if (in.opcode == 0xc7 && d.modrm == 0xf8 && !d.has_66) /* XBEGIN */
		form = 'J';
	in.immediate = read_signed(&d.c, immediate_size(&d, form));
	if (d.c.overrun || form == 'x' || form == 'p' || form == 'r')
		return (struct x86_instruction){ .shape = NO_INSTRUCTION };

	bool is_direct = form == 'j' || form == 'J';
	enum reference reference = d.is_rip_relative ? REFERS_TO_DATA : REFERS_TO_NOTHING;
	uint8_t size = d.c.pos - code.data;

	in.shape =
		(struct shape){ .size = size,
				.flow = flow_of(&d, in.opcode, is_direct),
				.reference = is_direct ? REFERS_TO_CODE : reference,
				.distance = size + (is_direct ? in.immediate : in.displacement) };
	return in;
}
