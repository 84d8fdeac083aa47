#include "analysis/export/functions.h"

#include "base/text.h"

const struct source_location *export_location(const struct site *site)
{
	const struct source_locations *source = &site->frame->source;
	const struct source_location *location = site->location;

	/* A whole frame stands for its outermost function, but has the innermost line. */
	if (location && !site->is_inlined)
		location = &source->items[source->count - 1];
	return location && location->file ? location : NULL;
}

static struct perch_error *describe(struct string_pool *texts, const struct site *site,
				    struct export_function *function)
{
	const struct source_location *location = export_location(site);
	struct dso *dso = site->frame->dso;
	const char *name = site_function(site);

	if (!name && dso)
		name = NEED(arena_printf(&texts->arena, "[unknown in %s]", dso->short_name));
	*function = (struct export_function){ .dso = dso, .line = location ? location->line : 0 };
	function->name = NEED(string_pool_intern(texts, name ?: "[unknown]", SIZE_MAX));
	if (location)
		function->file = NEED(string_pool_intern(texts, location->file, SIZE_MAX));
	return NULL;
}

static bool same_function(const struct export_function *a, const struct export_function *b,
			  enum function_identity identity)
{
	return a->name == b->name && (identity < FUNCTION_BY_DSO || a->dso == b->dso) &&
	       (identity < FUNCTION_BY_FILE || a->file == b->file);
}

static struct perch_error *add_site(struct export_functions *functions, const struct site *site,
				    enum function_identity identity, uint32_t *number)
{
	struct export_function met;

	TRY(describe(&functions->texts, site, &met));
	uint64_t hash = hash_mix(hash_mix(0, (uintptr_t)met.name),
				 identity < FUNCTION_BY_DSO ? 0 : (uintptr_t)met.dso);
	struct hash_search search = hash_search_start(&functions->index, hash);

	while (hash_search_next(&search, number)) {
		struct export_function *known = &functions->all.items[*number];

		if (!same_function(known, &met, identity))
			continue;
		if (!known->line || (met.file == known->file && met.line && met.line < known->line))
			*known = met;
		return NULL;
	}
	*number = functions->all.count;
	TRY(vec_push(&functions->all, met));
	return hash_index_add(&functions->index, hash, *number);
}

struct perch_error *export_functions_build(struct export_functions *functions,
					   const struct sites *sites,
					   enum function_identity identity)
{
	TRY(vec_resize(&functions->of_site, sites->all.count));
	vec_for_each(number, &functions->of_site)
		*number = EXPORT_UNUSED;
	vec_for_each(path, &sites->paths) {
		for (uint32_t i = path->depth; i--;) {
			site_id site = path->sites[i];
			uint32_t *number = &functions->of_site.items[site];

			if (unlikely(*number == EXPORT_UNUSED))
				TRY(add_site(functions, &sites->all.items[site], identity, number));
		}
	}
	return NULL;
}

void export_functions_release(struct export_functions *functions)
{
	vec_release(&functions->all);
	vec_release(&functions->of_site);
	hash_index_release(&functions->index);
	string_pool_release(&functions->texts);
}

void export_print_plain(struct output *out, const char *name)
{
	for (const char *end = name + strlen(name); name < end;) {
		size_t length = text_utf8_length(name, end - name);

		if (!length || text_is_control(name, length))
			output_repeat(out, '?', MAX(length, 1));
		else
			output_bytes(out, name, length);
		name += MAX(length, 1);
	}
}
