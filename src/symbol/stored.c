/* symbol/stored.c: reads the section that store.c writes, and hands each object its share. */
#include "symbol/stored.h"

#include "base/text.h"
#include "elf/unpack.h"
#include "symbol/state.h"

static uint64_t path_hash(const char *path)
{
	return hash_bytes(path, strlen(path));
}

static void read_key(struct cursor *c, struct object_key *key)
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

static struct perch_error *index_objects(struct stored *stored, bool *is_whole)
{
	struct cursor c = stored_cursor(stored->plain.data, stored->plain.size);

	while (cursor_left(&c)) {
		struct stored_object object = {};

		read_key(&c, &object.key);
		object.parts = cursor_split(&c, cursor_u32(&c));
		if (c.overrun)
			break;
		object.key.stamp = read_stamp(object.parts);
		struct map_entry *first = NEED(map_entry(
			&stored->by_path, hash_mix(path_hash(object.key.path), object.key.pid)));
		object.next = first->number;
		TRY(vec_push(&stored->objects, object));
		first->number = stored->objects.count;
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
		TRY(index_objects(stored, &is_whole));
	if (!is_whole)
		note(notes, NOTE_WARNING,
		     "the names in the recording are %s, so names come from this machine's files",
		     version > STORED_VERSION ? "from a newer perch" : "damaged");
	return NULL;
}

static const struct stored_object *next_alike(const struct stored *stored,
					      const struct stored_object *previous,
					      const struct object_key *key)
{
	const struct map_entry *first =
		previous ? NULL
			 : map_find(&stored->by_path, hash_mix(path_hash(key->path), key->pid));

	for (size_t next = previous ? previous->next : first ? first->number : 0; next;) {
		const struct stored_object *object = &stored->objects.items[next - 1];

		if (object->key.kind == key->kind && object->key.pid == key->pid &&
		    object->key.anchor_address == key->anchor_address &&
		    text_equals(object->key.path, key->path))
			return object;
		next = object->next;
	}
	return NULL;
}

void stored_identify(const struct stored *stored, struct object_key *key)
{
	if (key->kind != OBJECT_FILE || !key->inode)
		return;
	for (const struct stored_object *object = NULL; (object = next_alike(stored, object, key));)
		if (object_keys_share_inode(&object->key, key) &&
		    (object->key.stamp == key->stamp || !key->stamp)) {
			key->build_id = object->key.build_id;
			key->id_is_listed = false;
		}
}

static bool is_same_file(const struct object_key *stored, const struct object_key *key)
{
	if (stored->stamp != key->stamp)
		return false;
	if (stored->build_id.size && key->build_id.size)
		return build_id_equals(&stored->build_id, &key->build_id);
	return key->kind != OBJECT_FILE || object_keys_share_inode(stored, key);
}

static struct perch_error *read_symbols(struct cursor *c, struct table *table)
{
	for (uint64_t start = 0; cursor_left(c);) {
		struct table_entry entry = { .start = start += cursor_u64(c) };

		entry.size = cursor_u32(c);
		uint8_t flags = cursor_u8(c);
		entry.rank = flags & STORED_RANK_BITS;
		entry.is_stub = flags & STORED_IS_STUB;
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
static struct perch_error *index_lines(struct cursor *c, struct object_state *state)
{
	while (cursor_left(c)) {
		uint64_t offset = cursor_u64(c);
		struct cursor places = cursor_split(c, cursor_u32(c));

		if (!c->overrun)
			NEED(map_entry(&state->stored.lines, offset))->pointer =
				NEED(arena_copy(&state->arena, &places, sizeof(places)));
	}
	return NULL;
}

struct perch_error *stored_find_lines(struct object *object, uint64_t offset,
				      struct source_places *places)
{
	const struct map_entry *entry = map_find(&object->state->stored.lines, offset);
	AUTO(vec_release) VEC(struct source_place) found = {};

	if (!entry)
		return NULL;
	for (struct cursor c = *(const struct cursor *)entry->pointer; cursor_left(&c);) {
		struct source_place place = { .function = text_or_null(&c) };

		place.file = text_or_null(&c);
		place.line = cursor_u32(&c);
		if (place.function)
			TRY(object_shown_name(object, place.function, &place.function));
		if (!c.overrun)
			TRY(vec_push(&found, place));
	}
	places->items = NEED(
		arena_copy(&object->state->arena, found.items, found.count * sizeof(*found.items)));
	places->count = found.count;
	return NULL;
}

static struct perch_error *read_copy(struct cursor *c, struct object_state *state)
{
	struct map_entry *copy = NEED(map_entry(&state->copies, cursor_u64(c)));

	copy->number = cursor_u8(c);
	return NULL;
}

static struct perch_error *read_callee(struct cursor *c, struct object *object)
{
	uint64_t offset = cursor_u64(c);
	struct symbol code = { .start = cursor_u64(c) };

	code.size = cursor_u32(c);
	const char *name = cursor_string(c);

	return c->overrun ? NULL : callees_add(object, offset, &code, name);
}

static struct perch_error *read_part(struct object *object, enum stored_part part, struct cursor c)
{
	struct stored_names *names = &object->state->stored;

	switch (part) {
	case STORED_SYMBOLS:
		return read_symbols(&c, &names->table);
	case STORED_WHY_NAMELESS:
		names->why_nameless = text_or_null(&c);
		return NULL;
	case STORED_FINGERPRINT:
		object->state->fingerprint.size = cursor_u64(&c);
		object->state->fingerprint.checksum = cursor_u32(&c);
		return NULL;
	case STORED_OVERWRITTEN:
		object->state->was_overwritten = true;
		note(object->state->symbols->options.notes, NOTE_WARNING,
		     "'%s' was overwritten while recording, and the recorder kept its first names, "
		     "so later runs may be misnamed; record it again",
		     object->key.path);
		return NULL;
	case STORED_STAMP:
		cursor_u32(&c);
		object->state->code.size = cursor_u64(&c);
		object->state->code.checksum = cursor_u32(&c);
		return NULL;
	case STORED_OWNER:
		object->state->owner = cursor_u32(&c);
		return NULL;
	case STORED_COPY:
		return read_copy(&c, object->state);
	case STORED_CALLEE:
		return read_callee(&c, object);
	case STORED_LINES:
		return index_lines(&c, object->state);
	case STORED_JIT_MAP:
	case STORED_JITDUMP:
		return object->state->jit ? jit_restore(object, part, c) : NULL;
	default:
		return NULL;
	}
}

struct perch_error *stored_attach(const struct stored *stored, struct object *object)
{
	for (const struct stored_object *match = NULL;
	     (match = next_alike(stored, match, &object->key));) {
		struct cursor parts = match->parts;

		object->state->id_is_doubtful |=
			object_keys_share_only_id(&match->key, &object->key);
		while (is_same_file(&match->key, &object->key) && cursor_left(&parts)) {
			enum stored_part part = cursor_u8(&parts);

			TRY(read_part(object, part, cursor_split(&parts, cursor_u32(&parts))));
		}
	}
	return NULL;
}

void stored_release(struct stored *stored)
{
	bytes_release(&stored->plain);
	vec_release(&stored->objects);
	map_release(&stored->by_path);
}
