#include "symbol/binary.h"

#include "base/lock.h"
#include "symbol/state.h"

struct perch_error *dso_binary(struct dso *dso, struct elf_file **file)
{
	HOLD(&dso->state->lock);

	TRY(dso_await_prefetch(dso));
	TRY(locate_binary(dso));
	*file = dso->state->files.binary;
	return NULL;
}

const char *dso_why_no_binary(const struct dso *dso)
{
	HOLD(&dso->state->lock);

	return dso->state->files.why_no_binary;
}

struct perch_error *dso_debug_file(struct dso *dso, struct elf_file **file)
{
	HOLD(&dso->state->lock);

	TRY(dso_await_prefetch(dso));
	TRY(locate_separate(dso));
	*file = located_dwarf(dso);
	return NULL;
}

struct perch_error *dso_locate_addresses(struct dso *dso)
{
	struct files *files = &dso->state->files;

	TRY(locate_binary(dso));
	if (!files->binary)
		TRY(locate_separate(dso));
	if (!located_layout(dso) || !dso_is_in_kernel(dso) || files->sought_shift)
		return NULL;
	TRY(kernel_file_shift(dso, &files->shift, &files->has_shift));
	files->sought_shift = true;
	return NULL;
}

bool dso_located_address(const struct dso *dso, uint64_t offset, uint64_t *address)
{
	const struct files *files = &dso->state->files;

	if (!dso_is_in_kernel(dso))
		return located_layout(dso) &&
		       elf_file_address_of(located_layout(dso), offset, address);
	*address = offset + files->shift;
	return files->has_shift;
}

struct perch_error *dso_address(struct dso *dso, uint64_t offset, uint64_t *address, bool *found)
{
	HOLD(&dso->state->lock);

	TRY(dso_await_prefetch(dso));
	TRY(dso_locate_addresses(dso));
	*found = dso_located_address(dso, offset, address);
	return NULL;
}
