/* unwind/stubs.c: builds those rows from the architecture's table. */
#include "unwind/stubs.h"

enum {
	WORD = 8
};

void stub_frame_row(const struct arch *arch, unsigned column, uint64_t size, struct cfi_row *row)
{
	*row = (struct cfi_row){
		.cfa = { .kind = RECOVER_REGISTER, .column = column, .offset = size },
		.return_column = arch->unwind.return_column
	};
	if (arch_has_link_register(arch))
		return;
	row->cfa.offset += WORD;
	row->columns[arch->unwind.pc] =
		(struct recovery){ .kind = RECOVER_AT_OFFSET, .offset = -WORD };
}

void stub_plt_row(const struct arch *arch, struct span plt, uint64_t offset, struct cfi_row *row)
{
	stub_frame_row(arch, arch->unwind.sp, arch->unwind.pushed_in_plt(plt, offset), row);
}

bool stub_is_signal_return(const struct arch *arch, struct image *code, uint64_t offset)
{
	struct span call = arch->unwind.signal_return;
	uint64_t before = MIN(offset, call.size);
	struct span near = image_fetch_from(code, offset - before, before + 1 + call.size);

	return near.size && memmem(near.data, near.size, call.data, call.size);
}

void stub_signal_row(const struct arch *arch, struct cfi_row *row)
{
	*row = (struct cfi_row){ .cfa = { .kind = RECOVER_REGISTER, .column = arch->unwind.sp },
				 .return_column = arch->unwind.pc,
				 .is_signal_frame = true };
	for (unsigned column = 0; column <= arch->unwind.pc; column++)
		row->columns[column] =
			(struct recovery){ .kind = RECOVER_AT_OFFSET,
					   .offset = arch->unwind.signal_frame_slot(column) };
}
