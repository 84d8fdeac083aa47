#include "analysis/annotate/annotator.h"
#include "base/search.h"

struct perch_error *annotator_new(const struct annotator_options *options,
				  struct annotator **annotator)
{
	AUTO(annotator_release) struct annotator *fresh = NEED(calloc(1, sizeof(*fresh)));

	fresh->options = *options;
	fresh->sources.roots = options->roots;
	TRY(disassembler_new(options->intel_syntax, &fresh->disassembler));
	*annotator = TAKE(fresh);
	return NULL;
}

void annotator_free(struct annotator *annotator)
{
	disassembler_free(annotator->disassembler);
	referents_release(&annotator->referents);
	source_files_release(&annotator->sources);
	free(annotator);
}

/* The last line that does not start after @offset: an instruction, as source comes before it. */
static size_t line_at(const struct annotation *annotation, uint64_t offset)
{
	size_t after = vec_count_leading(line, &annotation->lines, line->offset <= offset);

	return after ? after - 1 : 0;
}

static void link_jumps(struct annotation *annotation)
{
	vec_for_each(line, &annotation->lines) {
		if (line->target_line < 0)
			continue;
		line->target_line = (ptrdiff_t)line_at(annotation, line->target_line);
		annotation->lines.items[line->target_line].is_target |= flow_is_jump(line->flow);
	}
}

struct perch_error *annotation_build(struct annotation *annotation, struct annotator *annotator,
				     const struct hits *hits, struct dso *dso,
				     const struct symbol *symbol)
{
	const struct hit_function *samples = hits_find(hits, symbol);
	struct function_code code;

	*annotation = (struct annotation){
		.dso = dso, .symbol = symbol, .event_count = hits->event_count, .home = ""
	};
	annotation->counts =
		NEED(arena_new(&annotation->arena, struct hit_count, hits->event_count));
	if (samples)
		hit_counts_add(annotation->counts, samples->counts, hits->event_count);
	TRY(code_find(&code, dso, symbol, arch_from_name(annotator->options.arch_name)));
	annotation->address = code.address;
	annotation->why_no_code = code.why_not;
	TRY(annotation_list_code(annotation, annotator, &code, samples));
	if (!annotator->options.without_source)
		TRY(annotation_add_source(annotation, annotator, &code));
	link_jumps(annotation);
	return NULL;
}

void annotation_release(struct annotation *annotation)
{
	vec_release(&annotation->lines);
	vec_release(&annotation->sums);
	vec_release(&annotation->call_sums);
	vec_release(&annotation->caveats);
	arena_release(&annotation->arena);
	*annotation = (struct annotation){};
}
