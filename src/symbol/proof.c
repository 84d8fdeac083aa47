/* symbol/proof.c: whether a file is the one that ran, where a build id is missing or not enough. */
#include <zlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbol/identity.h"
#include "symbol/sample_clock.h"
#include "symbol/state.h"

/* How long perf may take, after its last record, to finish its file. */
static const uint64_t finishing_ns = 60 * NS_PER_SEC;

/* `cp -p` keeps a date, but not the inode's time. A link into perf's cache changes that too. */
static struct timespec time_of_change(const struct stat *status)
{
	return status->st_nlink > 1 ? status->st_mtim : status->st_ctim;
}

/* A time of day by which the dso had been mapped, from the recording's end; else UINT64_MAX. */
static uint64_t mapped_by(const struct dso *dso)
{
	const struct symbols *symbols = dso->state->symbols;
	uint64_t end = clock_timespec_ns(symbols->options.ended_by);
	uint64_t first = dso->key.first_mapped, last = symbols->latest_time;
	uint64_t before_end = first && last > first ? last - first : 0;

	before_end -= before_end / 1000; /* the clocks may drift apart */
	return end > before_end ? end - before_end : UINT64_MAX;
}

static bool changed_since_mapped(const struct dso *dso, const struct stat *status)
{
	struct timespec changed = time_of_change(status);

	/* Synthetic recordings have times near 0. */
	return clock_timespec_ns(changed) > mapped_by(dso) ||
	       (dso->key.first_mapped > NS_PER_SEC &&
		sample_clock_at(dso->state->symbols, changed).earliest >
			(int64_t)dso->key.first_mapped);
}

/* Overlay file systems show other numbers than the kernel records, and another device. */
static bool is_other_inode(const struct dso_key *key, const struct stat *status)
{
	return key->inode && key->device == status->st_dev && key->inode != status->st_ino;
}

static bool can_judge_by_dates(const struct symbols *symbols)
{
	return symbols->is_this_host && !symbols->options.symfs;
}

static bool was_replaced(const struct dso *dso, const struct elf_file *file)
{
	const struct fingerprint *stored = &dso->state->fingerprint;
	const struct stat *status = &file->image->status;
	const struct dso_key *key = &dso->key;

	if (stored->size)
		return stored->size != file->image->bytes.size ||
		       stored->checksum != image_checksum(file->image);
	if (key->stamp && !dso->state->symbols->options.symfs)
		return key->stamp != identity_stamp(file);
	if (!can_judge_by_dates(dso->state->symbols))
		return false;
	return changed_since_mapped(dso, status) || is_other_inode(key, status) ||
	       (key->device == status->st_dev && key->generation && file->generation &&
		key->generation != file->generation);
}

/* With no checksum or stamp, chmod and `cp -p` over the file look alike. */
static struct perch_error *explain_replacement(const struct dso *dso, const struct elf_file *file)
{
	if (dso->state->fingerprint.size || dso->key.stamp ||
	    is_other_inode(&dso->key, &file->image->status) ||
	    clock_timespec_ns(file->modified) > mapped_by(dso))
		return error_new(GIVE_SYMFS, "'%s' was replaced since it ran", file->path);
	return error_new("if it is the file that ran, give --symfs /",
			 "'%s' was replaced since it ran, or had its mode, owner or name changed",
			 file->path);
}

static struct perch_error *sum_code(struct elf_file *file, struct fingerprint *code)
{
	struct elf_section text;

	TRY(elf_file_section(file, ".text", &text));
	*code = (struct fingerprint){ file->image->bytes.size,
				      crc32_z(0, text.bytes.data, text.bytes.size) };
	return NULL;
}

/* Stripping keeps the build id and the code, and changes the size. */
static struct perch_error *is_other_build(const struct dso *dso, struct elf_file *file,
					  bool *is_other)
{
	const struct dso_state *state = dso->state;
	struct fingerprint code;

	/* With no checksum, an unstripped file at the recorded path must match the stamp. */
	*is_other = state->id_is_doubtful ||
		    (dso->key.stamp && !state->code.size && !file->lacks_code &&
		     !state->symbols->options.symfs && text_equals(file->path, dso->key.path) &&
		     elf_file_has_section(file, ".symtab"));
	if (file->lacks_code || (!*is_other && !state->code.size))
		return NULL;
	if (dso->key.stamp == identity_stamp(file)) {
		*is_other = false;
	} else if (!*is_other) {
		TRY(sum_code(file, &code));
		*is_other = code.checksum != state->code.checksum ||
			    (code.size == state->code.size && !state->symbols->options.symfs);
	}
	return NULL;
}

struct perch_error *proof_check(const struct dso *dso, struct elf_file *file)
{
	const struct dso_key *key = &dso->key;
	bool is_other;

	if (key->stamp == STAMP_UNKNOWN && !dso->state->symbols->options.symfs)
		return error_new(GIVE_SYMFS,
				 "'%s' changed just as it was run, or before the recorder could "
				 "read what had run",
				 key->path);
	if (!key->build_id.size)
		return was_replaced(dso, file) ? explain_replacement(dso, file) : NULL;
	TRY(is_other_build(dso, file, &is_other));
	if (!is_other)
		return NULL;
	if (!key->stamp)
		return error_new(GIVE_SYMFS,
				 "'%s' was replaced while recording, and the listed build id is "
				 "that of the later file",
				 key->path);
	return error_new(GIVE_SYMFS, "'%s' has the recorded build id, but is another file",
			 file->path);
}

/* perf 6.1 reads the ids for its list from the files that are there when it ends. */
void proof_judge_id(struct dso *dso)
{
	struct dso_state *state = dso->state;
	const struct dso_key *key = &dso->key;
	struct stat status;

	state->id_is_doubtful |= key->stamp == STAMP_UNKNOWN && !state->symbols->options.symfs;
	if (key->kind != DSO_FILE || !key->id_is_listed || key->stamp || !key->first_mapped ||
	    !can_judge_by_dates(state->symbols) || stat(key->path, &status) < 0 ||
	    clock_is_later(time_of_change(&status), state->symbols->options.ended_by))
		return;
	state->id_is_doubtful |=
		changed_since_mapped(dso, &status) ||
		(is_other_inode(key, &status) &&
		 clock_timespec_ns(time_of_change(&status)) + finishing_ns > mapped_by(dso));
}

struct perch_error *proof_take(struct dso *dso)
{
	struct dso_state *state = dso->state;
	struct elf_file *binary = state->files.binary;

	if (!binary->build_id.size)
		state->fingerprint = (struct fingerprint){ binary->image->bytes.size,
							   image_checksum(binary->image) };
	else if (!binary->image->blocks) /* the user's own builds, which are in memory */
		TRY(sum_code(binary, &state->code));
	return NULL;
}
