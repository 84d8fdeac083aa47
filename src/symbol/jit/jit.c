/* symbol/jit/jit.c: one program's generated code: from its jitdumps, and otherwise from its map. */
#include "symbol/jit/jit.h"

#include "base/lock.h"
#include "base/search.h"
#include "symbol/jit/state.h"

/* Above any address of a process. */
#define FIRST_OFFSET (1ULL << 60)
#define IF_IT_IS_A_COPY "if it is a copy of the right one, give --symfs /"

const char jit_unlisted[] = "it is generated code with no map or jitdump; have the program write "
			    "/tmp/perf-PID.map";

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	vec_for_each(dump, &jit->dumps)
		jit_log_release(&dump->log);
	vec_release(&jit->dumps);
	vec_release(&jit->stored_dumps);
	vec_release(&jit->stored_lives);
	vec_release(&jit->placed);
	map_release(&jit->asked);
	jit_map_release(&jit->stored_map);
	jit_map_release(&jit->map);
	free(jit);
}

struct jit *jit_new(void)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (!jit)
		return NULL;
	jit->next_offset = FIRST_OFFSET;
	jit->map.life = jit->stored_map.life = &jit->life;
	return jit;
}

struct perch_error *jit_adopt(struct dso *dso)
{
	char folder[32];
	struct stat process;

	if (dso->state->jit->is_live)
		return NULL;
	snprintf(folder, sizeof(folder), "/proc/%d", dso->key.pid);
	if (stat(folder, &process) == 0)
		dso->state->owner = process.st_uid;
	dso->state->jit->is_live = true;
	return jit_map_adopt(&dso->state->jit->map, dso);
}

void dso_begin_jit(struct dso *dso, uint64_t time, struct dso *previous)
{
	struct jit *jit = dso->state->jit;

	/* Nothing else knows the new dso yet. */
	jit->life.started = time;
	if (previous) {
		HOLD(&previous->state->lock);

		jit_map_succeed(&jit->map, &previous->state->jit->map);
	}
}

void dso_end_jit(struct dso *dso, uint64_t time, bool is_replaced)
{
	struct jit *jit = dso->state->jit;
	HOLD(&dso->state->lock);

	if (jit->life.is_replaced || (jit->life.ended && !is_replaced))
		return;
	jit->life.ended = time;
	jit->life.is_replaced = is_replaced;

	/* A command that prints as it reads learns this too late. */
	bool has_misnamed = jit->lines_used > jit_map_own_lines(&jit->map);

	vec_for_each(dump, &jit->dumps)
		has_misnamed |= jit->has_used_dump && jit_dump_is_foreign(jit, dump);
	if (has_misnamed)
		note(dso->state->symbols->options.notes, NOTE_WARNING,
		     "do not trust the names so far of the generated code of process %d: their "
		     "file was written after that program ended; 'perch inject --jit' leaves them "
		     "out",
		     dso->key.pid);
	jit->lines_used = jit->has_used_dump = 0;
}

/* At the first sample, whose time tells which of the stored programs with this pid it is. */
static struct perch_error *prepare(struct dso *dso, uint64_t time)
{
	struct jit *jit = dso->state->jit;

	if (jit->is_prepared)
		return NULL;
	jit->is_prepared = true;
	jit_choose_stored(jit, time);
	jit_life_complete(&jit->life, dso, time);

	struct jit_map *map = jit->stored.map.size ? &jit->stored_map : &jit->map;

	TRY(jit_map_read_more(map, dso));
	if (jit->is_live || history_has_overlap(&map->history))
		jit->timed_map = map;
	return NULL;
}

static struct perch_error *place_line(struct dso *dso, struct jit_line *line)
{
	struct jit *jit = dso->state->jit;
	struct placed_line placed = { line->symbol, line->number };

	/* No code is this large, and the offsets must not run out. */
	if (line->own_offset || line->symbol.size > UINT32_MAX)
		return NULL;
	placed.symbol.start = line->own_offset =
		jit_take_offsets(&jit->next_offset, line->symbol.size);
	return vec_push(&jit->placed,
			NEED(arena_copy(&dso->state->arena, &placed, sizeof(placed))));
}

static struct perch_error *offset_by_map(struct dso *dso, uint64_t time, uint64_t *offset,
					 uint64_t *expiry)
{
	struct jit *jit = dso->state->jit;
	struct jit_map_answer answer;

	if (jit->is_live && time >= jit->next_map_look) {
		TRY(jit_map_read_more(&jit->map, dso));
		jit->next_map_look = time + JIT_FOLLOW_NS;
	}
	TRY(jit_map_find(jit->timed_map, *offset, time, &answer));
	*expiry = MIN(MIN(*expiry, answer.expiry), jit->is_live ? jit->next_map_look : UINT64_MAX);
	if (answer.line)
		TRY(place_line(dso, answer.line));
	if (answer.line && answer.line->own_offset)
		*offset += answer.line->own_offset - answer.line->symbol.start;
	return NULL;
}

struct perch_error *dso_jit_offset(struct dso *dso, uint64_t time, uint64_t *offset,
				   uint64_t *expiry)
{
	struct jit *jit = dso->state->jit;
	HOLD(&dso->state->lock);
	uint64_t address = *offset;

	*expiry = UINT64_MAX;
	TRY(prepare(dso, time));
	struct map_entry *asked = NEED(map_entry(&jit->asked, address));

	TRY(jit_dumps_offset(dso, time, offset, expiry));
	if (*offset != address)
		return NULL;
	asked->number = asked->number ?: time;
	return jit->timed_map ? offset_by_map(dso, time, offset, expiry) : NULL;
}

static bool is_live(struct dso *dso)
{
	HOLD(&dso->state->lock);

	return dso->state->jit->is_live;
}

struct perch_error *dso_jit_of_child(struct dso *dso, struct dso *parent, uint64_t time,
				     uint64_t *offset, uint64_t *expiry, bool *is_listed)
{
	struct jit *jit = dso->state->jit;
	struct jit_map_answer answer;
	uint64_t address = *offset;

	if (is_live(parent)) {
		HOLD(&dso->state->lock);

		TRY(jit_adopt(dso));
	}
	TRY(dso_jit_offset(dso, time, offset, expiry));
	HOLD(&dso->state->lock);

	TRY(jit_map_find(jit->stored.map.size ? &jit->stored_map : &jit->map, address, time,
			 &answer));
	*is_listed = *offset != address || answer.line || answer.is_ambiguous;
	return NULL;
}

static struct perch_error *explain_dumps(struct dso *dso, const char **why)
{
	const struct jit *jit = dso->state->jit;

	vec_for_each(dump, &jit->dumps) {
		const struct jit_file *file = &dump->log.file;
		const char *fault = NULL;

		if (jit_dump_is_foreign(jit, dump))
			fault = "was written over by a later program with that pid";
		else if (!file->used_size)
			fault = file->was_found ? "is damaged"
						: "is gone; put it back, or give --symfs";
		*why = *why ?: file->why_refused;
		if (!*why && fault)
			*why = NEED(arena_printf(&dso->state->arena, "the jitdump '%s' %s",
						 file->path, fault));
	}
	return NULL;
}

static const char *fault_of_map(const struct jit_map *map)
{
	if (jit_map_own_lines(map) < map->lines.count)
		return map->life->is_replaced
			       ? "was written by the next program with that pid"
			       : "was written after the process had exited; " IF_IT_IS_A_COPY;
	if (map->lines.count || !(map->file.used_size || map->foreign_size))
		return NULL;
	return map->foreign_size ? "is older than the process; " IF_IT_IS_A_COPY
				 : "has no line of the form START SIZE NAME, in UTF-8";
}

static struct perch_error *explain(struct dso *dso, bool is_ambiguous)
{
	struct dso_state *state = dso->state;
	const struct jit *jit = state->jit;
	const char *why = jit->map.file.why_refused, *fault = fault_of_map(&jit->map);

	if (is_ambiguous)
		why = "the map gives those addresses several names, and does not say when each "
		      "held; have the runtime write a jitdump";
	if (!why && jit->close_call)
		why = NEED(arena_printf(&state->arena,
					"its code was replaced at about the time of the sample, "
					"and the jitdump has another clock; %s",
					jit->close_call));
	TRY(explain_dumps(dso, &why));
	if (!why && fault)
		why = NEED(arena_printf(&state->arena, "'%s' %s", jit->map.file.path, fault));
	if (!why && (jit->map.file.was_found || jit->stored.map.size || jit->dumps.count))
		why = "the runtime listed no code at those addresses";
	state->why_nameless = why ?: jit_unlisted;
	return NULL;
}

static void use_line(struct jit *jit, const struct jit_map *map, size_t number)
{
	if (map == &jit->map)
		jit->lines_used = MAX(jit->lines_used, number + 1);
}

static const struct symbol *find_placed(struct jit *jit, uint64_t offset)
{
	size_t count = vec_count_leading(at, &jit->placed, (*at)->symbol.start <= offset);
	const struct placed_line *placed = count ? jit->placed.items[count - 1] : NULL;

	if (!placed || offset - placed->symbol.start >= placed->symbol.size ||
	    placed->number >= jit_map_own_lines(jit->timed_map))
		return NULL;
	use_line(jit, jit->timed_map, placed->number);
	return &placed->symbol;
}

/* For an address whose code was not known at the time of its samples, or never changed. */
static struct perch_error *find_in_maps(struct dso *dso, uint64_t address,
					struct jit_map_answer *answer)
{
	struct jit *jit = dso->state->jit;

	NEED(map_entry(&jit->asked, address));
	TRY(jit_map_find(&jit->stored_map, address, JIT_MAP_ANY_TIME, answer));
	if (answer->line || answer->is_ambiguous)
		return NULL;
	TRY(jit_map_find(&jit->map, address, JIT_MAP_ANY_TIME, answer));
	if (!answer->line && !answer->is_ambiguous) {
		TRY(jit_map_read_more(&jit->map, dso));
		TRY(jit_map_find(&jit->map, address, JIT_MAP_ANY_TIME, answer));
	}
	if (answer->line)
		use_line(jit, &jit->map, answer->line->number);
	return NULL;
}

struct perch_error *jit_symbol(struct dso *dso, uint64_t offset, const struct symbol **symbol)
{
	struct jit *jit = dso->state->jit;
	struct jit_map_answer answer = {};

	TRY(prepare(dso, 0));
	TRY(jit_dumps_symbol(dso, offset, symbol));
	jit->has_used_dump |= *symbol != NULL;
	*symbol = *symbol ?: find_placed(jit, offset);
	if (*symbol)
		return NULL;
	TRY(find_in_maps(dso, offset, &answer));
	*symbol = answer.line ? &answer.line->symbol : NULL;
	return *symbol || dso->state->why_nameless ? NULL : explain(dso, answer.is_ambiguous);
}
