/* unwind/stubs.h: CFI rows for code that often has none: PLT entries and signal trampolines. */
#pragma once

#include "elf/image.h"
#include "unwind/state.h"

/* For a frame that ends @size bytes above register @column, before any pushed return address. */
void stub_frame_row(const struct arch *arch, unsigned column, uint64_t size, struct cfi_row *row);
/* @offset is in @plt, the contents of a section. */
void stub_plt_row(const struct arch *arch, struct span plt, uint64_t offset, struct cfi_row *row);

/* Whether byte @offset of @code is in the call of rt_sigreturn, or is the byte before it. */
bool stub_is_signal_return(const struct arch *arch, struct image *code, uint64_t offset);
void stub_signal_row(const struct arch *arch, struct cfi_row *row);
