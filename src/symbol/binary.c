#include "symbol/binary.h"

#include "base/lock.h"
#include "symbol/state.h"

struct perch_error *dso_binary(struct dso *dso, struct elf_file **file)
{
	HOLD(&dso->state->lock);

	TRY(job_wait(&dso->state->prefetch));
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

	TRY(job_wait(&dso->state->prefetch));
	TRY(locate_separate(dso));
	*file = located_dwarf(dso);
	return NULL;
}

struct perch_error *dso_find_address(struct dso *dso, uint64_t offset, uint64_t *address,
				     bool *found)
{
	struct files *files = &dso->state->files;

	TRY(job_wait(&dso->state->prefetch));
	TRY(locate_binary(dso));
	if (!files->binary)
		TRY(locate_separate(dso));
	*found = located_layout(dso);
	if (!*found)
		return NULL;
	if (!dso_is_in_kernel(dso)) {
		*found = elf_file_address_of(located_layout(dso), offset, address);
		return NULL;
	}
	if (!files->sought_shift)
		TRY(kernel_file_shift(dso, &files->shift, &files->has_shift));
	files->sought_shift = true;
	*address = offset + files->shift;
	*found = files->has_shift;
	return NULL;
}

struct perch_error *dso_address(struct dso *dso, uint64_t offset, uint64_t *address, bool *found)
{
	HOLD(&dso->state->lock);

	return dso_find_address(dso, offset, address, found);
}
