/* Scans small arm64 functions from each instruction, and expects the frame that they have there. */
#include "unwind/scan.h"

#include "unit.h"

enum {
	NO_ROW = -1
};

struct instruction {
	uint32_t encoding;
	int frame_size;	      /* before it runs */
	int fp_slot, lr_slot; /* from the caller's sp; 0 if it is in its register */
};

static void assert_slot(const struct recovery *recovery, int slot)
{
	assert_int_equal(recovery->kind, slot ? RECOVER_AT_OFFSET : RECOVER_SAME);
	assert_int_equal((int64_t)recovery->offset, slot);
}

static void check(const struct instruction *code, size_t count)
{
	AUTO(image_release) struct image *image = NULL;
	struct bytes bytes = {};

	for (size_t i = 0; i < count; i++)
		bytes_put(&bytes, &(uint32_t){ htole32(code[i].encoding) }, sizeof(uint32_t));
	assert_ok(image_from_bytes("code", &bytes, &image));
	for (size_t i = 0; i < count; i++) {
		struct machine_code all = code_of_image(image);
		struct cfi_row row = {};

		assert_int_equal(scan_row(&arch_arm64, &all, i * sizeof(uint32_t), false, &row),
				 code[i].frame_size != NO_ROW);
		if (code[i].frame_size == NO_ROW)
			continue;
		assert_int_equal(row.cfa.column, arch_arm64.unwind.sp);
		assert_int_equal(row.cfa.offset, code[i].frame_size);
		assert_slot(&row.columns[arch_arm64.unwind.fp], code[i].fp_slot);
		assert_slot(&row.columns[arch_arm64.unwind.return_column], code[i].lr_slot);
	}
}

TEST(a_frame_record_and_locals)
{
	static const struct instruction code[] = {
		{ 0xd503233f, 0 },	      /* paciasp */
		{ 0xa9be7bfd, 0 },	      /* stp x29, x30, [sp, #-32]! */
		{ 0x910003fd, 32, -32, -24 }, /* mov x29, sp */
		{ 0xd10103ff, 32, -32, -24 }, /* sub sp, sp, #64 */
		{ 0xb4000040, 96, -32, -24 }, /* cbz x0, past the call */
		{ 0x94000000, 96, -32, -24 }, /* bl */
		{ 0x910103ff, 96, -32, -24 }, /* add sp, sp, #64 */
		{ 0xa8c27bfd, 32, -32, -24 }, /* ldp x29, x30, [sp], #32 */
		{ 0xd50323bf, 0 },	      /* autiasp */
		{ 0xd65f03c0, 0 },	      /* ret */
	};

	check(code, COUNT_OF(code));
}

TEST(only_the_link_register_is_saved)
{
	static const struct instruction code[] = {
		{ 0xf81f0ffe, 0 },	    /* str x30, [sp, #-16]! */
		{ 0xd63f0020, 16, 0, -16 }, /* blr x1 */
		{ 0xf84107fe, 16, 0, -16 }, /* ldr x30, [sp], #16 */
		{ 0xd65f0bff, 0 },	    /* retaa */
	};

	check(code, COUNT_OF(code));
}

TEST(a_large_frame_has_its_size_in_a_register)
{
	static const struct instruction code[] = {
		{ 0xf94003fe, 8256, 0, -8256 }, /* ldr x30, [sp] */
		{ 0xd284080c, 8256 },		/* mov x12, #8256 */
		{ 0x8b2c63ff, NO_ROW },		/* add sp, sp, x12 */
		{ 0xd65f03c0, 0 },		/* ret */
	};
	static const struct instruction changed[] = {
		{ 0xd284080c, NO_ROW }, /* mov x12, #8256 */
		{ 0xf2a0002c, NO_ROW }, /* movk x12, #1, lsl #16 */
		{ 0x8b2c63ff, NO_ROW }, /* add sp, sp, x12 */
		{ 0xd65f03c0, 0 },	/* ret */
	};

	check(code, COUNT_OF(code));
	check(changed, COUNT_OF(changed));
}

TEST(one_path_is_enough)
{
	static const struct instruction code[] = {
		{ 0xb5000040, 0 },	/* cbnz x0, to the return */
		{ 0xd61f0040, NO_ROW }, /* br x2 */
		{ 0xd65f03c0, 0 },	/* ret */
	};

	check(code, COUNT_OF(code));
}

TEST(what_cannot_be_followed_gives_no_row)
{
	static const uint32_t obstacles[] = {
		0x910003bf, /* mov sp, x29 */
		0xcb2363ff, /* sub sp, sp, x3 */
		0xd4200020, /* brk */
		0x14000000, /* b to itself */
		0x94000000, /* bl, with the link saved nowhere */
	};

	for (size_t i = 0; i < COUNT_OF(obstacles); i++)
		check((const struct instruction[]){ { obstacles[i], NO_ROW }, { 0xd65f03c0 } }, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_record_and_locals),
		cmocka_unit_test(only_the_link_register_is_saved),
		cmocka_unit_test(a_large_frame_has_its_size_in_a_register),
		cmocka_unit_test(one_path_is_enough),
		cmocka_unit_test(what_cannot_be_followed_gives_no_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
