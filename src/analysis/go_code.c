#include "analysis/go_code.h"

#include "base/text.h"
#include "symbol/stem.h"

/* A Go function's name is PACKAGE.NAME. In C, only a compiler's suffix has a dot. */
static bool has_package(const struct frame *frame)
{
	return symbol_is_named(frame->symbol) &&
	       memchr(frame->symbol->name, '.', symbol_stem_length(frame->symbol->name));
}

struct perch_error *go_code_find(struct map *dsos, const struct sites *sites)
{
	vec_for_each(site, &sites->all) {
		const struct frame *frame = site->frame;

		if (frame->dso && frame->dso->key.kind == DSO_FILE && frame->symbol &&
		    text_after(frame->symbol->name, "runtime.") && has_package(frame))
			NEED(map_entry(dsos, frame->dso->number));
	}
	return NULL;
}

bool go_code_has(const struct map *dsos, const struct frame *frame)
{
	return frame->dso && map_find(dsos, frame->dso->number) && has_package(frame);
}
