/* arch/shape_x86_64.c: prefixes, opcode maps, ModRM and immediates, in 64-bit mode. */
#include "arch/shape.h"

enum {
	LONGEST = 15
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
	bool has_66, has_67, has_f2, is_wide;
	bool is_one_byte;
	uint8_t opcode, modrm;
	bool is_relative; /* to the next instruction, by @distance */
	int64_t distance;
};

static void read_prefixes(struct decoding *d)
{
	for (;;) {
		d->opcode = cursor_u8(&d->c);
		char form = one_byte_forms[d->opcode];

		if (form != 'p' && form != 'r')
			return;
		d->is_wide = form == 'r' && d->opcode & 8;
		d->has_66 |= d->opcode == 0x66;
		d->has_67 |= d->opcode == 0x67;
		d->has_f2 |= d->opcode == 0xf2;
	}
}

static char read_escaped(struct decoding *d)
{
	d->opcode = cursor_u8(&d->c);
	if (d->opcode == 0x38 || d->opcode == 0x3a) {
		cursor_u8(&d->c);
		return d->opcode == 0x38 ? 'm' : 'B';
	}
	if (d->opcode == 0x78 && (d->has_66 || d->has_f2)) /* EXTRQ, INSERTQ */
		return 'W';
	return two_byte_forms[d->opcode];
}

/* APX gives the old arithmetic a second home. */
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
	switch (map_mask ? fields[0] & map_mask : 1) {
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

	d->is_wide = fields & 8;
	d->is_one_byte = !(fields & 0x80);
	d->opcode = cursor_u8(&d->c);
	return (d->is_one_byte ? one_byte_forms : two_byte_forms)[d->opcode];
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
	d->is_one_byte = true;
	return one_byte_forms[d->opcode];
}

static void read_modrm(struct decoding *d)
{
	d->modrm = cursor_u8(&d->c);
	unsigned mode = d->modrm >> 6, base = d->modrm & 7;

	if (mode == 3)
		return;
	d->is_relative = mode == 0 && base == 5;
	if (base == 4)
		base = cursor_u8(&d->c) & 7;
	if (mode == 1)
		cursor_u8(&d->c);
	else if (mode == 2 || base == 5)
		d->distance = (int32_t)cursor_u32(&d->c);
}

static unsigned extension_of(const struct decoding *d)
{
	return d->modrm >> 3 & 7;
}

static size_t immediate_size(const struct decoding *d, char form)
{
	size_t z = d->has_66 && !d->is_wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
	case 'W':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return z;
	case 'v':
		return d->is_wide ? 8 : z;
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

static enum shape_flow flow_of(const struct decoding *d, bool is_direct)
{
	if (is_direct)
		return d->is_one_byte && d->opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP;
	if (d->is_one_byte && (d->opcode == 0xc2 || d->opcode == 0xc3))
		return FLOW_RETURN;
	if (!d->is_one_byte || d->opcode != 0xff)
		return FLOW_ON;
	return extension_of(d) / 2 == 1	  ? FLOW_CALL
	       : extension_of(d) / 2 == 2 ? FLOW_JUMP
					  : FLOW_ON;
}

struct shape shape_of_x86_64(struct span code, uint64_t address)
{
	struct decoding d = { .c = cursor_over(code.data, MIN(code.size, LONGEST),
					       HOST_IS_BIG_ENDIAN) };
	char form = read_opcode(&d);

	if (strchr("mBWZtT", form))
		read_modrm(&d);
	if (d.is_one_byte && d.opcode == 0xc7 && d.modrm == 0xf8 && !d.has_66) /* XBEGIN */
		form = 'J';
	bool is_direct = form == 'j' || form == 'J';

	if (is_direct)
		d.distance = form == 'j' ? (int8_t)cursor_u8(&d.c) : (int32_t)cursor_u32(&d.c);
	cursor_take(&d.c, immediate_size(&d, form), 1);
	if (d.c.overrun || strchr("xpr", form))
		return (struct shape){};

	uint8_t size = d.c.pos - code.data;
	enum reference reference = d.is_relative ? REFERS_TO_DATA : REFERS_TO_NOTHING;

	return (struct shape){ .size = size,
			       .flow = flow_of(&d, is_direct),
			       .reference = is_direct ? REFERS_TO_CODE : reference,
			       .referent = address + size + d.distance };
}
