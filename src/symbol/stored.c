/* symbol/stored.c: reads the section that store.c writes, and hands each dso its share. */
#include "symbol/stored.h"

#include "base/lock.h"
#include "base/text.h"
#include "elf/unpack.h"
#include "symbol/state.h"

static uint64_t path_hash(const char *path)
{
	return hash_bytes(path, strlen(path));
}

static void read_key(struct cursor *c, struct dso_key *key)
{
	key->kind = cursor_u8(c);
	key->path = cursor_string(c);
	uint8_t id_size = cursor_u8(c);
	const void *id = cursor_take(c, id_size, 1);

	if (id)
		key->build_id = build_id_of(id, id_size);
	key->device = cursor_u64(c);
	key->inode = cursor_u64(c);
	key->generation = cursor_u32(c);
	key->pid = (int32_t)cursor_u32(c);
	key->anchor_address = cursor_u64(c);
}

static uint32_t read_stamp(struct cursor parts)
{
	bool has_stamp = cursor_u8(&parts) == STORED_STAMP;

	cursor_u32(&parts);
	return has_stamp ? cursor_u32(&parts) : 0;
}

static struct perch_error *index_dsos(struct stored *stored, bool *is_whole)
{
	struct cursor c = stored_cursor(stored->plain.data, stored->plain.size);

	while (cursor_left(&c)) {
		struct stored_dso dso = {};

		read_key(&c, &dso.key);
		dso.parts = cursor_split(&c, cursor_u32(&c));
		if (c.overrun)
			break;
		dso.key.stamp = read_stamp(dso.parts);
		struct map_entry *first = NEED(map_entry(
			&stored->by_path, hash_mix(path_hash(dso.key.path), dso.key.pid)));
		dso.next = first->number;
		TRY(vec_push(&stored->dsos, dso));
		first->number = stored->dsos.count;
	}
	*is_whole = !c.overrun;
	return NULL;
}

struct perch_error *stored_read(struct stored *stored, struct span section,
				const struct notes *notes)
{
	struct cursor c = stored_cursor(section.data, section.size);
	uint32_t version = cursor_u32(&c), plain_size = cursor_u32(&c);
	struct cursor packed = cursor_split(&c, cursor_u32(&c));
	bool is_whole = !c.overrun && version == STORED_VERSION && plain_size <= STORED_LARGEST;

	if (!section.size)
		return NULL;
	if (is_whole && plain_size) {
		TRY(unpack(PACKING_ZSTD, cursor_rest(&packed), plain_size, &stored->plain));
		is_whole = stored->plain.size;
	}
	if (is_whole)
		TRY(index_dsos(stored, &is_whole));
	if (!is_whole)
		note(notes, NOTE_WARNING,
		     "the names in the recording are %s, so names come from this machine's files",
		     version > STORED_VERSION ? "from a newer perch" : "damaged");
	return NULL;
}

static const struct stored_dso *next_alike(const struct stored *stored,
					   const struct stored_dso *previous,
					   const struct dso_key *key)
{
	const struct map_entry *first =
		previous ? NULL
			 : map_find(&stored->by_path, hash_mix(path_hash(key->path), key->pid));

	for (size_t next = previous ? previous->next : first ? first->number : 0; next;) {
		const struct stored_dso *dso = &stored->dsos.items[next - 1];

		if (dso->key.kind == key->kind && dso->key.pid == key->pid &&
		    dso->key.anchor_address == key->anchor_address &&
		    text_equals(dso->key.path, key->path))
			return dso;
		next = dso->next;
	}
	return NULL;
}

void stored_identify(const struct stored *stored, struct dso_key *key)
{
	if (key->kind != DSO_FILE || !key->inode)
		return;
	for (const struct stored_dso *dso = NULL; (dso = next_alike(stored, dso, key));)
		if (dso_keys_share_inode(&dso->key, key) &&
		    (dso->key.stamp == key->stamp || !key->stamp)) {
			key->build_id = dso->key.build_id;
			key->id_is_listed = false;
		}
}

static bool is_same_file(const struct dso_key *stored, const struct dso_key *key)
{
	if (stored->stamp != key->stamp)
		return false;
	if (stored->build_id.size && key->build_id.size)
		return build_id_equals(&stored->build_id, &key->build_id);
	return key->kind != DSO_FILE || dso_keys_share_inode(stored, key);
}

static struct perch_error *read_symbols(struct cursor *c, struct table *table)
{
	for (uint64_t start = 0; cursor_left(c);) {
		struct table_entry entry = { .start = start += cursor_u64(c) };

		entry.size = cursor_u32(c);
		uint8_t flags = cursor_u8(c);
		entry.rank = flags & STORED_RANK_BITS;
		entry.is_stub = flags & STORED_IS_STUB;
		entry.is_familiar = flags & STORED_IS_FAMILIAR;
		entry.name = cursor_string(c);
		if (!c->overrun)
			TRY(vec_push(&table->entries, entry));
	}
	return table_finish(table);
}

static const char *text_or_null(struct cursor *c)
{
	const char *text = cursor_string(c);

	return *text ? text : NULL;
}

/* Only notes where each answer starts: few readers want any, and fewer want all. */
static struct perch_error *index_lines(struct cursor *c, struct dso_state *state)
{
	while (cursor_left(c)) {
		uint64_t offset = cursor_u64(c);
		struct cursor locations = cursor_split(c, cursor_u32(c));

		if (!c->overrun)
			NEED(map_entry(&state->stored.lines, offset))->pointer =
				NEED(arena_copy(&state->arena, &locations, sizeof(locations)));
	}
	return NULL;
}

struct perch_error *stored_find_lines(struct dso *dso, uint64_t offset,
				      struct source_locations *locations)
{
	const struct map_entry *entry = map_find(&dso->state->stored.lines, offset);
	AUTO(vec_release) VEC(struct source_location) found = {};

	if (!entry)
		return NULL;
	HOLD(&dso->state->lock);

	TRY(dso_await_prefetch(dso));
	for (struct cursor c = *(const struct cursor *)entry->pointer; cursor_left(&c);) {
		struct source_location location = { .function = text_or_null(&c) };

		location.file = text_or_null(&c);
		location.line = cursor_u32(&c);
		if (location.function)
			TRY(dso_shown_name(dso, &dso->state->arena, location.function,
					   &location.function));
		if (!c.overrun)
			TRY(vec_push(&found, location));
	}
	locations->items = NEED(
		arena_copy(&dso->state->arena, found.items, found.count * sizeof(*found.items)));
	locations->count = found.count;
	return NULL;
}

static struct perch_error *read_copy(struct cursor *c, struct dso_state *state)
{
	struct map_entry *copy = NEED(map_entry(&state->copies, cursor_u64(c)));

	copy->number = cursor_u8(c);
	return NULL;
}

static struct perch_error *read_callee(struct cursor *c, struct dso *dso)
{
	uint64_t offset = cursor_u64(c);
	struct symbol code = { .start = cursor_u64(c) };

	code.size = cursor_u32(c);
	const char *name = cursor_string(c);

	return c->overrun ? NULL : callees_add(dso, offset, &code, name);
}

static struct perch_error *read_part(struct dso *dso, enum stored_part part, struct cursor c)
{
	struct stored_names *names = &dso->state->stored;

	switch (part) {
	case STORED_SYMBOLS:
		return read_symbols(&c, &names->table);
	case STORED_UNNAMED:
		return read_symbols(&c, &dso->state->unnamed.stored);
	case STORED_WHY_NAMELESS:
		names->why_nameless = text_or_null(&c);
		return NULL;
	case STORED_FINGERPRINT:
		dso->state->fingerprint.size = cursor_u64(&c);
		dso->state->fingerprint.checksum = cursor_u32(&c);
		return NULL;
	case STORED_OVERWRITTEN:
		dso->state->was_overwritten = true;
		note(dso->state->symbols->options.notes, NOTE_WARNING,
		     "'%s' was overwritten while recording, and the recorder kept its first names, "
		     "so later runs may be misnamed; record it again",
		     dso->key.path);
		return NULL;
	case STORED_STAMP:
		cursor_u32(&c);
		dso->state->code.size = cursor_u64(&c);
		dso->state->code.checksum = cursor_u32(&c);
		return NULL;
	case STORED_OWNER:
		dso->state->owner = cursor_u32(&c);
		return NULL;
	case STORED_COPY:
		return read_copy(&c, dso->state);
	case STORED_CALLEE:
		return read_callee(&c, dso);
	case STORED_LINES:
		return index_lines(&c, dso->state);
	case STORED_JIT_MAP:
	case STORED_JITDUMP:
		return dso->state->jit ? jit_restore(dso, part, c) : NULL;
	default:
		return NULL;
	}
}

struct perch_error *stored_attach(const struct stored *stored, struct dso *dso)
{
	for (const struct stored_dso *match = NULL;
	     (match = next_alike(stored, match, &dso->key));) {
		struct cursor parts = match->parts;

		dso->state->id_is_doubtful |= dso_keys_share_only_id(&match->key, &dso->key);
		while (is_same_file(&match->key, &dso->key) && cursor_left(&parts)) {
			enum stored_part part = cursor_u8(&parts);

			TRY(read_part(dso, part, cursor_split(&parts, cursor_u32(&parts))));
		}
	}
	return NULL;
}

void stored_release(struct stored *stored)
{
	bytes_release(&stored->plain);
	vec_release(&stored->dsos);
	map_release(&stored->by_path);
}
