/* symbol/store.c: writes the names that were handed out as a section of the recording. */
#include <zstd.h>

#include "base/lock.h"
#include "symbol/embedded.h"
#include "symbol/state.h"

static void put_key(struct bytes *b, const struct dso *dso)
{
	const struct dso_key *key = &dso->key;
	const struct elf_file *file = located_layout(dso);
	const struct build_id *id = file && !key->build_id.size ? &file->build_id : &key->build_id;

	bytes_put_u8(b, key->kind);
	stored_put_text(b, key->path);
	bytes_put_u8(b, id->size);
	bytes_put(b, id->bytes, id->size);
	bytes_put_u64(b, key->device);
	bytes_put_u64(b, key->inode);
	bytes_put_u32(b, key->generation);
	bytes_put_u32(b, key->pid);
	bytes_put_u64(b, key->anchor_address);
}

static void put_symbols(struct bytes *b, enum stored_part tag, const struct table *table)
{
	size_t part = stored_begin(b, tag);
	uint64_t previous = 0;

	vec_for_each(entry, &table->entries) {
		bytes_put_u64(b, entry->start - previous);
		bytes_put_u32(b, entry->size);
		bytes_put_u8(b, (entry->rank & STORED_RANK_BITS) | entry->is_stub * STORED_IS_STUB |
					entry->is_familiar * STORED_IS_FAMILIAR);
		stored_put_text(b, entry->name);
		previous = entry->start;
	}
	stored_end(b, part);
}

/* Those that came from the recording itself are carried over. */
static void put_lines(struct bytes *b, const struct dso_state *state, const answers *found)
{
	size_t part = stored_begin(b, STORED_LINES);

	vec_for_each(entry, &state->stored.lines.entries) {
		const struct cursor *locations = entry->pointer;

		bytes_put_u64(b, entry->key);
		bytes_put_u32(b, cursor_left(locations));
		bytes_put(b, locations->pos, cursor_left(locations));
	}
	vec_for_each(answer, found) {
		bytes_put_u64(b, answer->offset);
		size_t size_at = b->size;

		bytes_put_u32(b, 0);
		for (size_t i = 0; i < answer->locations.count; i++) {
			stored_put_text(b, answer->locations.items[i].function);
			stored_put_text(b, answer->locations.items[i].file);
			bytes_put_u32(b, answer->locations.items[i].line);
		}
		stored_end(b, size_at);
	}
	stored_end(b, part);
}

static void put_fingerprint(struct bytes *b, const struct dso_state *state)
{
	size_t part = stored_begin(b, STORED_FINGERPRINT);

	bytes_put_u64(b, state->fingerprint.size);
	bytes_put_u32(b, state->fingerprint.checksum);
	stored_end(b, part);
}

static void put_stamp(struct bytes *b, const struct dso *dso)
{
	size_t part = stored_begin(b, STORED_STAMP);

	bytes_put_u32(b, dso->key.stamp);
	if (dso->state->code.size) {
		bytes_put_u64(b, dso->state->code.size);
		bytes_put_u32(b, dso->state->code.checksum);
	}
	stored_end(b, part);
}

static void put_callees(struct bytes *b, const struct dso_state *state)
{
	vec_for_each(call, &state->callees.entries) {
		const struct shown_symbol *callee = call->pointer;
		size_t part = stored_begin(b, STORED_CALLEE);

		bytes_put_u64(b, call->key);
		bytes_put_u64(b, callee->entry.start);
		bytes_put_u32(b, callee->entry.size);
		stored_put_text(b, callee->entry.name);
		stored_end(b, part);
	}
}

static struct perch_error *put_dso(struct bytes *b, struct dso *dso, bool with_lines)
{
	struct dso_state *state = dso->state;
	AUTO(table_release) struct table shown = {};
	AUTO(table_release) struct table unnamed = {};
	AUTO(vec_release) answers found = {};
	HOLD(&state->lock);

	TRY(dso_await_prefetch(dso));
	TRY(shown_list(&state->shown, &shown));
	TRY(unnamed_list(&state->unnamed, &unnamed));
	if (with_lines)
		TRY(source_list_answers(dso, &found));
	if (!shown.entries.count && !state->has_misses && !state->is_adopted && !state->jit)
		return NULL;
	put_key(b, dso);
	size_t size_at = b->size;

	bytes_put_u32(b, 0);
	if (dso->key.stamp)
		put_stamp(b, dso);
	if (state->jit)
		TRY(jit_store(dso, b));
	if (shown.entries.count)
		put_symbols(b, STORED_SYMBOLS, &shown);
	if (unnamed.entries.count)
		put_symbols(b, STORED_UNNAMED, &unnamed);
	if (state->has_misses && state->why_nameless) {
		size_t part = stored_begin(b, STORED_WHY_NAMELESS);

		stored_put_text(b, state->why_nameless);
		stored_end(b, part);
	}
	if (state->fingerprint.size)
		put_fingerprint(b, state);
	if (state->was_overwritten)
		stored_end(b, stored_begin(b, STORED_OVERWRITTEN));
	if (state->owner) {
		size_t part = stored_begin(b, STORED_OWNER);

		bytes_put_u32(b, state->owner);
		stored_end(b, part);
	}
	vec_for_each(copy, &state->copies.entries) {
		size_t part = stored_begin(b, STORED_COPY);

		bytes_put_u64(b, copy->key);
		bytes_put_u8(b, copy->number);
		stored_end(b, part);
	}
	put_callees(b, state);
	if (with_lines || state->stored.lines.entries.count)
		put_lines(b, state, &found);
	stored_end(b, size_at);
	return NULL;
}

DEFINE_RELEASE(compressor_release, ZSTD_CCtx *, ZSTD_freeCCtx)

struct perch_error *symbols_store(struct symbols *symbols, bool with_lines, struct bytes *section)
{
	AUTO(bytes_release) struct bytes plain = { .swap = HOST_IS_BIG_ENDIAN };

	vec_for_each(dso, &symbols->dsos)
		TRY(put_dso(&plain, *dso, with_lines));
	TRY(bytes_check(&plain));
	if (plain.size > STORED_LARGEST)
		return error_new(NULL, "the names take more than the 1 GiB that a recording holds");

	AUTO(compressor_release) ZSTD_CCtx *compressor = NEED(ZSTD_createCCtx());
	size_t room = ZSTD_compressBound(plain.size);
	AUTO(memory_release) void *packed = NEED(malloc(room));

	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, true);
	size_t size = ZSTD_compress2(compressor, packed, room, plain.data, plain.size);
	if (ZSTD_isError(size))
		return error_no_memory();
	uint32_t header[] = { htole32(STORED_VERSION), htole32(plain.size), htole32(size) };
	bytes_put(section, header, sizeof(header));
	bytes_put(section, packed, size);
	return bytes_check(section);
}
