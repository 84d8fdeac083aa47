/* Scans compiled x86-64 code from each instruction, and expects what its compiler's tables say. */
#include "unwind/scan.h"

#include <dlfcn.h>
#include <elf.h>

#include "arch/x86_decode.h"
#include "unit.h"
#include "unwind/calls.h"
#include "unwind/tables.h"

#define CODE(text) (&(struct machine_code){ { (const uint8_t *)(text), sizeof(text) - 1 } })

struct tally {
	size_t functions, misdecoded, instructions, agreed, differed;
};

static void scan_function(const struct dso_tables *tables, const struct cfi_entry *entry,
			  struct tally *tally)
{
	const struct arch *arch = &arch_x86_64;
	struct shape last = { .size = 1 };
	uint64_t offset, at;

	assert_true(elf_file_offset_of(tables->binary, entry->start, &offset));
	for (at = 0; at < entry->size && last.size; at += last.size) {
		struct x86_instruction in =
			x86_decode(code_at(&tables->code, offset + at, ARCH_LONGEST_INSTRUCTION));
		bool is_padding = in.opcode == 0x90 || in.opcode == 0x11f;
		struct cfi_row told, found;

		/* What follows a call may be another branch, if that call never returns. */
		if (!is_padding && last.flow != FLOW_CALL &&
		    cfi_row_find(&tables->eh_frame, entry->start + at, &told) &&
		    rule_from_row(arch, &told).kind == RULE_FROM_SP) {
			bool has_row =
				scan_row(&arch_x86_64, &tables->code, offset + at, false, &found) &&
				found.cfa.column == arch->unwind.sp;

			tally->instructions++;
			tally->agreed += has_row && found.cfa.offset == told.cfa.offset;
			/* A scan's last resort is no frame at all, which the unwinder's check
			 * refutes. */
			tally->differed += has_row && found.cfa.offset != told.cfa.offset &&
					   found.cfa.offset != sizeof(uint64_t);
		}
		last = in.shape;
	}
	tally->functions++;
	tally->misdecoded += at != entry->size;
}

TEST(the_c_library_scans_as_its_tables_say)
{
	AUTO(symbols_release) struct symbols *symbols = NULL;
	struct unwind_tables all = {};
	struct dso_tables *tables;
	struct tally tally = {};
	struct dso *dso;
	struct cfi_entry entry;
	Dl_info library;

	assert_true(dladdr(stdout, &library));
	assert_ok(symbols_new(&(struct symbols_options){}, &symbols));
	assert_ok(symbols_dso(symbols, &(struct dso_key){ DSO_FILE, library.dli_fname }, &dso));
	assert_ok(unwind_tables_of(&all, &arch_x86_64, dso, &tables));
	for (uint64_t address = 0; tables && address < tables->code.bytes.size; address += 8192)
		if (cfi_find(&tables->eh_frame, address, &entry) && !entry.is_signal_frame)
			scan_function(tables, &entry, &tally);
	unwind_tables_release(&all);
	if (tally.functions < 20) {
		print_message("the C library has no x86-64 tables\n");
		skip();
	}
	print_message("of %zu instructions, %zu agree and %zu differ\n", tally.instructions,
		      tally.agreed, tally.differed);
	assert_int_equal(tally.misdecoded, 0);
	assert_true(tally.agreed > tally.instructions * 9 / 10);
	assert_true(tally.differed < tally.instructions / 200);
}

static void assert_frame(const struct machine_code *code, unsigned base, int size, int fp_slot)
{
	struct cfi_row row;

	assert_true(scan_row(&arch_x86_64, code, 0, false, &row));

	struct rule rule = rule_from_row(&arch_x86_64, &row);

	assert_int_equal(rule.kind, base);
	assert_int_equal(rule.cfa_offset, size);
	assert_int_equal(rule.fp_offset, fp_slot);
}

TEST(each_way_to_undo_a_frame)
{
	/* push %rbp; mov %rsp, %rbp; and $-32, %rsp; leave; ret, from each of the first three */
	assert_frame(CODE("\x55\x48\x89\xe5\x48\x83\xe4\xe0\xc9\xc3"), RULE_FROM_SP, 8, 0);
	assert_frame(CODE("\x48\x89\xe5\x48\x83\xe4\xe0\xc9\xc3"), RULE_FROM_SP, 16, -16);
	assert_frame(CODE("\x48\x83\xe4\xe0\xc9\xc3"), RULE_FROM_FP, 16, -16);
	/* lea -8(%rbp), %rsp; pop %rbx; pop %rbp; ret */
	assert_frame(CODE("\x48\x8d\x65\xf8\x5b\x5d\xc3"), RULE_FROM_FP, 16, -16);
	/* mov 16(%rsp), %rbp; add $24, %rsp; ret */
	assert_frame(CODE("\x48\x8b\x6c\x24\x10\x48\x83\xc4\x18\xc3"), RULE_FROM_SP, 32, -16);
	/* je past a call that never returns and the function after it; pop %rbx; ret */
	assert_frame(CODE("\x74\x06\xe8\0\0\0\0\xc3\x5b\xc3"), RULE_FROM_SP, 16, 0);
	/* pop %r13; jmp *0(%rip) */
	assert_frame(CODE("\x41\x5d\xff\x25\0\0\0\0"), RULE_FROM_SP, 16, 0);
}

TEST(what_cannot_be_followed_gives_no_row)
{
	const struct machine_code *obstacles[] = {
		CODE("\x48\x89\xdc\xc3"), /* mov %rbx, %rsp */
		CODE("\x48\x29\xc4\xc3"), /* sub %rax, %rsp */
		CODE("\x0f\x0b\xc3"),	  /* ud2 */
		CODE("\xeb\xfe\xc3"),	  /* jmp to itself */
		CODE("\x48\x83\xc4"),	  /* half an instruction */
	};

	for (size_t i = 0; i < COUNT_OF(obstacles); i++)
		assert_false(scan_row(&arch_x86_64, obstacles[i], 0, false, &(struct cfi_row){}));
}

static bool ends_in_call(const struct arch *arch, const struct machine_code *code)
{
	return call_before(arch, code, code->bytes.size, &(struct shape){});
}

TEST(calls_are_known_from_behind)
{
	assert_true(ends_in_call(&arch_x86_64, CODE("\xe8\xfb\xff\xff\xff")));
	assert_true(ends_in_call(&arch_x86_64, CODE("\x41\xff\xd1")));
	assert_true(ends_in_call(&arch_x86_64, CODE("\xff\x15\1\2\3\4")));
	assert_true(ends_in_call(&arch_x86_64, CODE("\x41\xff\x94\x24\1\2\3\4")));
	assert_false(ends_in_call(&arch_x86_64, CODE("\xe8\0\0\0\x40"))); /* of nothing */
	assert_false(ends_in_call(&arch_x86_64, CODE("\xff\xd0\xc3")));
	assert_false(ends_in_call(&arch_x86_64, CODE("\xff\xe0")));
	assert_true(ends_in_call(&arch_arm64, CODE("\0\0\0\x94")));	  /* bl */
	assert_true(ends_in_call(&arch_arm64, CODE("\x20\0\x3f\xd6")));	  /* blr x1 */
	assert_true(ends_in_call(&arch_arm64, CODE("\x22\x08\x3f\xd7"))); /* blraa x1, x2 */
	assert_false(ends_in_call(&arch_arm64, CODE("\x20\0\x1f\xd6")));  /* br x1 */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_library_scans_as_its_tables_say),
		cmocka_unit_test(each_way_to_undo_a_frame),
		cmocka_unit_test(what_cannot_be_followed_gives_no_row),
		cmocka_unit_test(calls_are_known_from_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
