/* stream/stages/build_ids.c: adds build ids, from this machine only if it is the recorded one. */
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "stream/stages/hit_dsos.h"
#include "stream/stages/rewriting.h"
#include "symbol/binary.h"
#include "symbol/identity.h"

struct build_ids {
	struct hit_dsos hit;
	size_t done;		  /* of hit.found */
	struct string_pool paths; /* that the output has an id for */
	bool is_same_host, is_same_kernel;
	size_t failures;
};

/* What a recording does not state is taken to agree. */
static bool agrees(const struct features *features, enum feature feature, const char *ours)
{
	const char *theirs = features_text(features, feature);

	return !theirs || text_equals(theirs, ours);
}

static struct perch_error *start(struct stage *stage)
{
	const struct features *features = &stage->stream->input->features;
	struct cursor entries = features_cursor(features, FEATURE_BUILD_ID);
	struct build_ids *state = stage->state;
	struct utsname host = {};

	uname(&host);
	state->is_same_kernel = features_has(features, FEATURE_OSRELEASE) &&
				agrees(features, FEATURE_OSRELEASE, host.release) &&
				agrees(features, FEATURE_ARCH, host.machine);
	state->is_same_host =
		state->is_same_kernel && agrees(features, FEATURE_HOSTNAME, host.nodename);
	for (struct recorded_build_id entry; build_id_entry_parse(&entries, &entry);)
		NEED(string_pool_intern(&state->paths, entry.path, SIZE_MAX));
	return hit_dsos_open(&state->hit, stage->stream->input,
			     rewrite_options_of(stage)->adds_all_build_ids);
}

/* Another host's files are judged by their inode alone. */
static struct perch_error *id_of_file(const struct build_ids *state, struct dso *dso,
				      struct build_id *id)
{
	struct elf_file *file;

	TRY(dso_binary(dso, &file));
	if (file &&
	    (dso->key.inode ? file->image->status.st_ino == dso->key.inode : state->is_same_host))
		*id = file->build_id;
	return NULL;
}

/* Its path is "[NAME]", or that of NAME.ko with '-' for '_'. */
static struct build_id id_of_module(const char *path)
{
	const char *file = strrchr(path, '/') ?: path;
	char name[NAME_MAX];

	file += *file == '/' || *file == '[';
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(file, ".]"), file);
	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return identity_of_module(name);
}

static struct build_id id_of(const struct build_ids *state, const struct dso_key *key)
{
	if (key->build_id.size)
		return key->build_id;
	if (key->kind == DSO_FILE || !state->is_same_kernel)
		return (struct build_id){};
	if (key->kind == DSO_MODULE)
		return id_of_module(key->path);
	return key->kind == DSO_KERNEL ? identity_of_kernel() : identity_of_vdso();
}

static struct perch_error *pass_entry(struct stage *stage, const struct recorded_build_id *entry)
{
	struct record record = {};

	stage->scratch.size = 0;
	build_id_entry_emit(&stage->scratch, entry);
	TRY(bytes_check(&stage->scratch));
	if (!record_parse(bytes_span(&stage->scratch), false, NULL, &record))
		return error_new(NULL, "cannot describe '%s'", entry->path);
	return stage_pass_one(stage, &record);
}

static struct perch_error *add(struct stage *stage, struct dso *dso)
{
	const struct dso_key *key = &dso->key;
	bool is_kernel = key->kind == DSO_KERNEL || key->kind == DSO_MODULE;
	struct build_ids *state = stage->state;
	size_t path_count = state->paths.strings.count;
	char text[BUILD_ID_TEXT_SIZE];

	NEED(string_pool_intern(&state->paths, key->path, SIZE_MAX));
	if (state->paths.strings.count == path_count)
		return NULL;
	struct recorded_build_id entry = { .pid = -1,
					   .cpumode = is_kernel ? PERF_RECORD_MISC_KERNEL
								: PERF_RECORD_MISC_USER,
					   .id = id_of(state, key),
					   .path = key->path };

	if (key->kind == DSO_FILE && !entry.id.size)
		TRY(id_of_file(state, dso, &entry.id));
	note(stage->stream->notes, NOTE_DETAIL, "%s: %s", key->path,
	     entry.id.size ? build_id_text(&entry.id, text) : "no build id");
	state->failures += !entry.id.size;
	return entry.id.size ? pass_entry(stage, &entry) : NULL;
}

static struct perch_error *add_new(struct stage *stage, const struct record *record)
{
	struct build_ids *state = stage->state;

	TRY(hit_dsos_feed(&state->hit, record));
	while (state->done < state->hit.found.count)
		TRY(add(stage, state->hit.found.items[state->done++]));
	return NULL;
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	struct cursor c =
		cursor_over(record->bytes.data, record->bytes.size, record->is_still_foreign);
	struct build_ids *state = stage->state;
	struct recorded_build_id entry;

	if (record->type == PERF_RECORD_HEADER_BUILD_ID && build_id_entry_parse(&c, &entry))
		NEED(string_pool_intern(&state->paths, entry.path, SIZE_MAX));
	TRY(add_new(stage, record));
	return stage_pass_one(stage, record);
}

static struct perch_error *finish(struct stage *stage)
{
	const struct build_ids *state = stage->state;

	TRY(add_new(stage, NULL));
	if (state->failures)
		note(stage->stream->notes, NOTE_WARNING,
		     "%zu binaries got no build id: they have none, or are not on this machine as "
		     "they were recorded; -v lists them",
		     state->failures);
	return NULL;
}

static void release(struct stage *stage)
{
	struct build_ids *state = stage->state;

	hit_dsos_release(&state->hit);
	string_pool_release(&state->paths);
}

const struct stage_type build_ids_stage = {
	.state_size = sizeof(struct build_ids),
	.start = start,
	.feed = stage_feed_each,
	.take = take,
	.finish = finish,
	.release = release,
};
