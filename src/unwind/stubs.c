/* unwind/stubs.c: rows for PLT entries and signal trampolines. */
#include "unwind/stubs.h"

enum {
	WORD = 8
};

static void start_row(const struct unwind_arch *arch, uint64_t frame_size, struct cfi_row *row)
{
	*row = (struct cfi_row){
		.cfa = { .kind = RECOVER_REGISTER, .column = arch->sp, .offset = frame_size },
		.return_column = arch->return_column
	};
}

/* Before the first call of a function, its entry pushes an index, and the header another word. */
static uint64_t words_pushed_on_x86_64(uint64_t offset)
{
	const uint64_t entry_size = 16, after_entry_push = 11, after_header_push = 6;

	if (offset < entry_size)
		return 1 + (offset >= after_header_push);
	return offset % entry_size >= after_entry_push;
}

/* The bytes of a header up to the end of its push, which may follow a landing pad; or 0. */
static uint64_t header_push_end(const struct unwind_arch *arch, struct span plt)
{
	/* push DISPLACEMENT(%rip), and stp x16, x30, [sp, #-16]! */
	bool is_x86 = arch == &unwind_x86_64;
	const uint8_t *push = is_x86 ? memmem(plt.data, MIN(plt.size, 2), "\xff\x35", 2)
				     : memmem(plt.data, MIN(plt.size, 8), "\xf0\x7b\xbf\xa9", 4);

	return push ? push - (const uint8_t *)plt.data + (is_x86 ? 6 : 4) : 0;
}

void stub_plt_row(const struct unwind_arch *arch, struct span plt, uint64_t offset,
		  struct cfi_row *row)
{
	uint64_t push_end = header_push_end(arch, plt);
	bool is_lazy = push_end; /* a static program's has no header */

	if (arch == &unwind_x86_64) {
		start_row(arch, WORD * (1 + (is_lazy ? words_pushed_on_x86_64(offset) : 0)), row);
		row->columns[arch->pc] =
			(struct recovery){ .kind = RECOVER_AT_OFFSET, .offset = -WORD };
		return;
	}
	const uint64_t header_size = 32;

	start_row(arch, is_lazy && offset >= push_end && offset < header_size ? 2 * WORD : 0, row);
}

bool stub_is_signal_return(const struct unwind_arch *arch, struct image *code, uint64_t offset)
{
	/* mov $15, %rax; syscall, and mov x8, #139; svc #0 */
	static const uint8_t x86_64[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };
	static const uint8_t arm64[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4 };
	struct span call = arch == &unwind_x86_64 ? (struct span){ x86_64, sizeof(x86_64) }
						  : (struct span){ arm64, sizeof(arm64) };

	uint64_t before = MIN(offset, call.size);
	struct span near = image_fetch_from(code, offset - before, before + 1 + call.size);

	return near.size && memmem(near.data, near.size, call.data, call.size);
}

/* Where the kernel's signal frame, at the stack pointer, holds each register. */
static uint64_t saved_at(const struct unwind_arch *arch, unsigned column)
{
	/* struct sigcontext has r8 to r15, and then these. */
	static const uint8_t x86_64_slots[] = { 13, 12, 14, 11, 9, 8, 10, 15 };
	const uint64_t x86_64_context = 40, arm64_context = 312;

	if (arch != &unwind_x86_64)
		return arm64_context + WORD * column;
	if (column < COUNT_OF(x86_64_slots))
		return x86_64_context + WORD * x86_64_slots[column];
	return x86_64_context +
	       WORD * (column == arch->pc ? column : column - COUNT_OF(x86_64_slots));
}

void stub_signal_row(const struct unwind_arch *arch, struct cfi_row *row)
{
	start_row(arch, 0, row);
	row->is_signal_frame = true;
	row->return_column = arch->pc;
	for (unsigned column = 0; column <= arch->pc; column++)
		row->columns[column] = (struct recovery){ .kind = RECOVER_AT_OFFSET,
							  .offset = saved_at(arch, column) };
}
