/* arch/shape_arm64.c: the branches, and the operands that are relative to the address. */
#include "arch/shape.h"

static const struct {
	uint32_t mask, bits;
	enum shape_flow flow;
	enum reference reference;
	uint8_t low, width; /* of a signed distance in words */
} kinds[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, REFERS_TO_CODE, 0, 26 }, /* B */
	{ 0xfc000000, 0x94000000, FLOW_CALL, REFERS_TO_CODE, 0, 26 }, /* BL */
	{ 0xff000000, 0x54000000, FLOW_JUMP, REFERS_TO_CODE, 5, 19 }, /* B.cond */
	{ 0x7e000000, 0x34000000, FLOW_JUMP, REFERS_TO_CODE, 5, 19 }, /* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, FLOW_JUMP, REFERS_TO_CODE, 5, 14 }, /* TBZ, TBNZ */
	{ 0x3b000000, 0x18000000, FLOW_ON, REFERS_TO_DATA, 5, 19 },   /* LDR of a literal */
	{ 0xff000000, 0x10000000, FLOW_ON, REFERS_TO_DATA, 5, 19 },   /* ADR of a whole word */
	{ 0xfeff0000, 0xd61f0000, FLOW_JUMP },			      /* BR, signed or not */
	{ 0xfeff0000, 0xd63f0000, FLOW_CALL },			      /* BLR */
	{ 0xffff0000, 0xd65f0000, FLOW_RETURN },
};

struct shape shape_of_arm64(struct span code, uint64_t address)
{
	struct cursor c = cursor_over(code.data, code.size, HOST_IS_BIG_ENDIAN);
	uint32_t word = cursor_u32(&c);

	if (c.overrun)
		return (struct shape){};
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		uint64_t range = 1ULL << kinds[i].width, words = word >> kinds[i].low & (range - 1);

		if ((word & kinds[i].mask) == kinds[i].bits)
			return (struct shape){ .size = sizeof(word),
					       .flow = kinds[i].flow,
					       .reference = kinds[i].reference,
					       .referent = address +
							   (words - (words & range / 2) * 2) * 4 };
	}
	return (struct shape){ .size = sizeof(word) };
}
