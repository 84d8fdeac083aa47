/* symbol/jit/stored.c: the parts of a JIT's files that a recording carries. */
#include <inttypes.h>

#include "symbol/jit/state.h"

void jit_choose_stored(struct jit *jit, uint64_t time)
{
	vec_for_each(stored, &jit->stored_lives)
		if ((!time || stored->life.started <= time) &&
		    stored->life.started >= jit->stored.life.started)
			jit->stored = *stored;
	jit->life.started = jit->life.started ?: jit->stored.life.started;
	if (jit->stored.life.ended && !jit->life.is_replaced) {
		jit->life.ended = jit->stored.life.ended;
		jit->life.is_replaced = jit->stored.life.is_replaced;
	}
	jit->map.foreign_size = jit->map.foreign_size ?: jit->stored.foreign_size;
	jit->stored_map.file.stored = jit->stored.map;
	vec_for_each(dump, &jit->dumps)
		jit_choose_stored_dump(jit, dump);
}

/* A map that is stored with its times opens with a line "^ STARTED ENDED IS_REPLACED FOREIGN". */
static struct jit_life take_life(struct cursor *c, uint64_t *foreign_size)
{
	const uint8_t *end = cursor_left(c) ? memchr(c->pos, '\n', cursor_left(c)) : NULL;
	struct jit_life life = {};
	char line[96], *rest;

	if (!end || *c->pos != '^')
		return life;
	snprintf(line, sizeof(line), "%.*s", (int)(end - c->pos), c->pos);
	life.started = strtoull(line + 1, &rest, 10);
	life.ended = strtoull(rest, &rest, 10);
	life.is_replaced = strtoull(rest, &rest, 10);
	*foreign_size = strtoull(rest, NULL, 10);
	cursor_take(c, end + 1 - c->pos, 1);
	return life;
}

/* Each program's parts end with its map, even if that is empty. */
struct perch_error *jit_restore(struct dso *dso, enum stored_part part, struct cursor contents)
{
	struct jit *jit = dso->state->jit;
	size_t count = jit->stored_lives.count;

	if (part == STORED_JITDUMP)
		return vec_push(&jit->stored_dumps, contents);
	struct stored_life stored = {
		.dumps_start = count ? jit->stored_lives.items[count - 1].dumps_end : 0,
		.dumps_end = jit->stored_dumps.count,
	};

	stored.life = take_life(&contents, &stored.foreign_size);
	stored.map = cursor_rest(&contents);
	jit->stored_map.file.path = dso->long_name;
	return vec_push(&jit->stored_lives, stored);
}

static struct perch_error *store_dump(struct dso *dso, struct jit_dump *dump, struct bytes *parts)
{
	const struct jit *jit = dso->state->jit;

	TRY(jit_dump_read_more(dso, dump));
	if (!dump->log.pieces.count || jit_dump_is_foreign(jit, dump))
		return NULL;
	size_t part = stored_begin(parts, STORED_JITDUMP);

	stored_put_text(parts, dump->sighting.path);
	bytes_put_u64(parts, dump->log.file.used_size);
	TRY(jit_log_excerpt(&dump->log, &jit->asked, parts));
	stored_end(parts, part);
	return NULL;
}

struct perch_error *jit_store(struct dso *dso, struct bytes *parts)
{
	struct jit *jit = dso->state->jit;
	char line[96];

	if (!jit->asked.entries.count)
		return NULL;
	vec_for_each(dump, &jit->dumps)
		TRY(store_dump(dso, dump, parts));
	TRY(jit_map_read_more(&jit->map, dso));
	size_t part = stored_begin(parts, STORED_JIT_MAP);

	bytes_put(parts, line,
		  sprintf(line, "^ %" PRIu64 " %" PRIu64 " %d %" PRIu64 "\n", jit->life.started,
			  jit->life.ended, jit->life.is_replaced, jit->map.foreign_size));
	TRY(jit_map_store(&jit->stored_map, &jit->asked, parts));
	/* Addresses that the recording has already named keep those names. */
	AUTO(map_release) struct map others = {};
	struct jit_map_answer known;

	vec_for_each(address, &jit->asked.entries) {
		TRY(jit_map_find(&jit->stored_map, address->key, JIT_MAP_ANY_TIME, &known));
		if (!known.line && !known.is_ambiguous)
			NEED(map_entry(&others, address->key));
	}
	TRY(jit_map_store(&jit->map, &others, parts));
	stored_end(parts, part);
	return NULL;
}
