#include "analysis/diff/binaries.h"

#include "analysis/unmatched_builds.h"
#include "symbol/stem.h"

/* The dsos of one name in one recording. */
struct binary {
	const char *name;
	VEC(const struct dso *) dsos;
	struct map functions; /* the hashes of the stems of those that were hit */
	bool has_unnamed;     /* a function that is known only by its address */
	bool is_matched;      /* in the baseline: with a binary of the recording at hand */
};

struct binary_index {
	VEC(struct binary) all;
	struct map by_name; /* from a hash of it to a position plus one */
};

static void binaries_release(struct binary_index *binaries)
{
	vec_for_each(binary, &binaries->all) {
		vec_release(&binary->dsos);
		map_release(&binary->functions);
	}
	vec_release(&binaries->all);
	map_release(&binaries->by_name);
}

static uint64_t hash_of(const char *name)
{
	return hash_bytes(name, strlen(name));
}

static struct perch_error *add_dso(struct binary_index *binaries, const struct diff_side *side,
				   const struct dso *dso, uint64_t *number)
{
	const char *name =
		side->report.options.keys.shows_dso_paths ? dso->long_name : dso->short_name;
	struct map_entry *known = NEED(map_entry(&binaries->by_name, hash_of(name)));

	if (!known->number) {
		TRY(vec_push(&binaries->all, (struct binary){ .name = name }));
		known->number = binaries->all.count;
	}
	*number = known->number;
	return vec_push(&binaries->all.items[*number - 1].dsos, dso);
}

static struct perch_error *list_binaries(const struct diff_side *side,
					 struct binary_index *binaries)
{
	AUTO(map_release) struct map of_dso = {};

	vec_for_each(site, &side->report.sites.all) {
		const struct dso *dso = site->frame->dso;
		const char *function = site_function(site);

		if (!dso)
			continue;
		struct map_entry *known = NEED(map_entry(&of_dso, (uintptr_t)dso));

		if (!known->number)
			TRY(add_dso(binaries, side, dso, &known->number));
		struct binary *binary = &binaries->all.items[known->number - 1];

		if (function && !site_is_named(site))
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it was added */
			binary->has_unnamed = true;
		else if (function && dso->key.kind == DSO_FILE)
			NEED(map_entry(&binary->functions,
				       hash_bytes(function, symbol_stem_length(function))));
	}
	return NULL;
}

static bool is_same_build(const struct dso *a, const struct dso *b)
{
	return dso_builds_agree(dso_build(a), dso_build(b));
}

/*
 * The unmatched binary of @base that is the same build, or else shares the most functions, if most
 * of either's; or NULL.
 */
static struct binary *find_renamed(const struct binary_index *base, const struct binary *binary)
{
	struct binary *best = NULL;
	size_t most = 0;

	vec_for_each(other, &base->all) {
		size_t fewer = MIN(binary->functions.entries.count, other->functions.entries.count);
		size_t shared = 0;

		if (other->is_matched)
			continue;
		if (is_same_build(binary->dsos.items[0], other->dsos.items[0]))
			return other;
		vec_for_each(function, &binary->functions.entries)
			shared += map_find(&other->functions, function->key) != NULL;
		if (shared > most && 2 * shared > fewer) {
			most = shared;
			best = other;
		}
	}
	return best;
}

static struct perch_error *join(struct lineages *lineages, const struct binary *binary,
				const char *name)
{
	struct map_entry *named = NEED(map_entry(&lineages->of_name, hash_of(name)));
	struct dso_builds *lineage = named->pointer;

	if (!lineage) {
		lineage = named->pointer = NEED(arena_new(&lineages->arena, struct dso_builds, 1));
		*lineage = (struct dso_builds){ .name = name, .build = binary->dsos.items[0] };
	}
	lineage->has_unnamed |= binary->has_unnamed;
	vec_for_each(dso, &binary->dsos) {
		lineage->is_rebuilt |=
			*dso != lineage->build && !is_same_build(*dso, lineage->build);
		NEED(map_entry(&lineages->of_dso, (uintptr_t)*dso))->pointer = lineage;
	}
	return NULL;
}

static struct perch_error *add_side(struct lineages *lineages, struct binary_index *base,
				    const struct diff_side *side, const struct notes *notes)
{
	AUTO(binaries_release) struct binary_index own = {};

	TRY(list_binaries(side, &own));
	vec_for_each(binary, &base->all)
		binary->is_matched = map_find(&own.by_name, hash_of(binary->name));
	vec_for_each(binary, &own.all) {
		struct binary *renamed = map_find(&base->by_name, hash_of(binary->name))
						 ? NULL
						 : find_renamed(base, binary);

		if (renamed) {
			renamed->is_matched = true;
			note(notes, NOTE_INFO, "'%s' of '%s' is compared with, and shown as, '%s'",
			     binary->name, side->path, renamed->name);
		}
		TRY(join(lineages, binary, (renamed ?: binary)->name));
	}
	return NULL;
}

struct perch_error *lineages_find(struct lineages *lineages, const struct diff_side *sides,
				  size_t side_count, const struct notes *notes)
{
	AUTO(binaries_release) struct binary_index base = {};

	TRY(list_binaries(sides, &base));
	vec_for_each(binary, &base.all)
		TRY(join(lineages, binary, binary->name));
	for (size_t i = 1; i < side_count; i++)
		TRY(add_side(lineages, &base, &sides[i], notes));
	map_for_each_pointer(const struct dso_builds, lineage, &lineages->of_name)
		if (lineage->is_rebuilt && lineage->has_unnamed)
			note_unmatched_builds(notes, lineage->name);
	return NULL;
}

const struct dso_builds *lineage_of(const struct lineages *lineages, const struct dso *dso)
{
	return map_pointer(&lineages->of_dso, (uintptr_t)dso);
}

void lineages_release(struct lineages *lineages)
{
	map_release(&lineages->of_dso);
	map_release(&lineages->of_name);
	arena_release(&lineages->arena);
}
