/* symbol/names.c: turns a name from a file into the one that is shown. */
#include "elf/limits.h"
#include "symbol/demangle.h"
#include "symbol/folded.h"
#include "symbol/state.h"

struct perch_error *dso_cut_name(struct dso *dso, struct arena *arena, const char **name)
{
	struct dso_state *state = dso->state;

	if (strnlen(*name, LONGEST_NAME + 1) <= LONGEST_NAME)
		return NULL;
	if (!atomic_exchange(&state->has_cut_name, true))
		note(state->symbols->options.notes, NOTE_WARNING,
		     "names in %s are cut at the limit of %d bytes", dso->long_name, LONGEST_NAME);
	*name = NEED(arena_strndup(arena, *name, LONGEST_NAME));
	return NULL;
}

struct perch_error *dso_shown_name(struct dso *dso, struct arena *arena, const char *name,
				   const char **shown)
{
	TRY(dso_cut_name(dso, arena, &name));
	AUTO(memory_release) char *plain = NULL;

	if (!dso->state->symbols->options.keep_mangled)
		TRY((is_folded_name(name) ? folded_demangle : demangle_or_fail)(name, &plain));
	*shown = plain ? NEED(arena_strdup(arena, plain)) : name;
	return NULL;
}
