#include "symbol/copied_text.h"

#include <sys/uio.h>

#include "base/lock.h"
#include "symbol/state.h"

enum {
	COMPARED_BYTES = 4096,
	PATCHED_ONE_IN = 16 /* breakpoints and probes change a few bytes */
};

enum copy_match text_copy_compare(const struct text_copy *copy, const struct elf_file *file)
{
	uint8_t memory[COMPARED_BYTES];
	struct span code =
		image_fetch_from(file->image, copy->offset, MIN(copy->size, sizeof(memory)));
	struct iovec ours = { memory, code.size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process */
	struct iovec theirs = { (void *)(uintptr_t)copy->address, code.size };
	size_t filled = 0, different = 0;

	if (process_vm_readv(copy->pid, &ours, 1, &theirs, 1, 0) != (ssize_t)code.size)
		return COPY_UNKNOWN;
	/* Zeros prove nothing: they pad code, and fill new memory. */
	for (size_t i = 0; i < code.size; i++) {
		filled += memory[i] != 0;
		different += memory[i] && memory[i] != code.data[i];
	}
	if (!filled)
		return COPY_UNKNOWN;
	return different <= filled / PATCHED_ONE_IN ? COPY_SAME : COPY_DIFFERENT;
}

void dso_mark_program(struct dso *dso)
{
	HOLD(&dso->state->lock);

	dso->state->is_program = true;
}

struct perch_error *dso_is_copied(struct dso *dso, const struct text_copy *copy, bool *is_copied)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);
	uint64_t key = copy->address ^ (uint64_t)copy->pid << 42;

	TRY(dso_await_prefetch(dso));
	if (state->is_adopted && state->files.binary) {
		enum copy_match seen = text_copy_compare(copy, state->files.binary);

		if (seen)
			NEED(map_entry(&state->copies, key))->number = seen;
	}
	const struct map_entry *known = map_find(&state->copies, key);

	*is_copied = known ? known->number == COPY_SAME : state->is_program;
	return NULL;
}
