/* annotate/source_lines.c: puts source among the instructions, unless it is not what was built. */
#include "annotate/annotator.h"
#include "base/text.h"

enum doubt {
	DOUBT_NONE,
	DOUBT_OUT_OF_REACH,
	DOUBT_TOO_SHORT,
	DOUBT_NEWER,
	DOUBTS
};

struct weave {
	struct annotation *annotation;
	struct annotator *annotator;
	struct timespec built; /* zero if unknown */
	struct map doubts;     /* by struct source_file */
	struct hash_index sum_index;
	typeof(((struct annotation *)0)->lines) instructions;
};

static void weave_release(struct weave *weave)
{
	map_release(&weave->doubts);
	hash_index_release(&weave->sum_index);
	vec_release(&weave->instructions);
}

static bool is_later(struct timespec a, struct timespec b)
{
	return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) > 0;
}

/* Stripping and copying make files younger, so the older of the two is nearer to the build. */
static struct perch_error *find_build_time(struct weave *weave, const struct code *code)
{
	struct elf_file *debug = NULL;

	if (code->object->key.kind != OBJECT_JIT)
		TRY(object_debug_file(code->object, &debug));
	if (debug)
		weave->built = debug->modified;
	if (code->file && is_later(weave->built, code->file->modified))
		weave->built = code->file->modified;
	return NULL;
}

/* NULL if it has no line. */
static const struct source_place *place_of(const struct annotation_line *line)
{
	const struct source_place *place = line->places.items;

	return line->places.count && place->file && place->line ? place : NULL;
}

static struct perch_error *judge_file(struct weave *weave, const struct source_place *place)
{
	const struct source_file *file;

	TRY(source_files_get(&weave->annotator->sources, place->file, &file));
	struct map_entry *doubt = NEED(map_entry(&weave->doubts, (uintptr_t)file));

	if (file->why_not)
		doubt->number = DOUBT_OUT_OF_REACH;
	else if (place->line > file->starts.count)
		doubt->number = DOUBT_TOO_SHORT;
	else if (!doubt->number && weave->built.tv_sec && is_later(file->modified, weave->built))
		doubt->number = DOUBT_NEWER;
	return NULL;
}

static struct perch_error *find_text(struct weave *weave, const struct source_place *place,
				     const char **text)
{
	const struct source_file *file;

	*text = "";
	if (!place)
		return NULL;
	TRY(source_files_get(&weave->annotator->sources, place->file, &file));
	enum doubt doubt = NEED(map_entry(&weave->doubts, (uintptr_t)file))->number;

	if (!doubt || (doubt == DOUBT_NEWER && weave->annotator->options.shows_changed_source))
		*text = NEED(source_file_line(file, place->line, &weave->annotation->arena));
	return NULL;
}

static bool is_same_line(const struct source_place *a, const struct source_place *b)
{
	if (!a || !b)
		return a == b;
	return a->line == b->line && text_equals(a->file ?: "", b->file ?: "");
}

/* A function that is inlined twice has the same lines, but other callers. */
static bool is_same_place(const struct annotation_line *a, const struct annotation_line *b)
{
	if (!place_of(a) || !place_of(b))
		return place_of(a) == place_of(b);
	return (a->places.count > 1) == (b->places.count > 1) &&
	       is_same_line(place_of(a), place_of(b)) &&
	       is_same_line(&a->places.items[a->places.count - 1],
			    &b->places.items[b->places.count - 1]);
}

static struct perch_error *add_to_sum(struct weave *weave, const struct annotation_line *line)
{
	struct annotation *annotation = weave->annotation;
	struct annotation_sum sum = { place_of(line) };
	uint64_t hash = hash_mix(0, sum.place ? sum.place->line : 0);
	struct hash_search search = hash_search_start(&weave->sum_index, hash);

	for (uint32_t i; hash_search_next(&search, &i);)
		if (is_same_line(annotation->sums.items[i].place, sum.place)) {
			hit_counts_add(annotation->sums.items[i].counts, line->counts,
				       annotation->event_count);
			return NULL;
		}
	TRY(find_text(weave, sum.place, &sum.text));
	sum.counts = NEED(arena_copy(&annotation->arena, line->counts,
				     annotation->event_count * sizeof(*line->counts)));
	TRY(hash_index_add(&weave->sum_index, hash, annotation->sums.count));
	return vec_push(&annotation->sums, sum);
}

static int compare_sums(const void *left, const void *right, void *annotation)
{
	const struct annotation_sum *a = left, *b = right;

	return hit_counts_compare(a->counts, b->counts,
				  ((struct annotation *)annotation)->event_count)
		       ?: !a->place || !b->place ? COMPARE(!a->place, !b->place)
		       : strcmp(a->place->file, b->place->file)
			       ?: COMPARE(a->place->line, b->place->line);
}

static struct perch_error *interleave(struct weave *weave)
{
	struct annotation *annotation = weave->annotation;
	const struct annotation_line *before = &(struct annotation_line){};

	weave->instructions = annotation->lines;
	annotation->lines = (typeof(annotation->lines)){};
	vec_for_each(line, &weave->instructions) {
		if (!is_same_place(before, line)) {
			struct annotation_line source = { ANNOTATION_SOURCE, .offset = line->offset,
							  .target_line = -1 };

			if (place_of(line))
				source.places = line->places;
			TRY(find_text(weave, place_of(line), &source.text));
			TRY(vec_push(&annotation->lines, source));
		}
		TRY(vec_push(&annotation->lines, *line));
		if (line->counts)
			TRY(add_to_sum(weave, line));
		before = line;
	}
	if (annotation->sums.count)
		qsort_r(annotation->sums.items, annotation->sums.count,
			sizeof(struct annotation_sum), compare_sums, annotation);
	return NULL;
}

static struct perch_error *add_caveat(struct weave *weave, enum doubt doubt)
{
	struct annotation *annotation = weave->annotation;
	const struct source_file *first = NULL;
	size_t count = 0;
	char others[48] = "";

	vec_for_each(entry, &weave->doubts.entries)
		if (entry->number == doubt && !count++)
			first = (const struct source_file *)(uintptr_t)entry->key;
	if (!first)
		return NULL;
	if (count > 1)
		snprintf(others, sizeof(others), " (likewise %zu more)", count - 1);
	if (doubt == DOUBT_OUT_OF_REACH)
		return annotation_add_caveat(annotation,
					     "%s%s; --prefix says where the source files are",
					     first->why_not, others);
	if (doubt == DOUBT_TOO_SHORT)
		return annotation_add_caveat(annotation,
					     "'%s'%s has fewer lines than the file that was "
					     "compiled, so it is not shown",
					     first->path, others);
	return annotation_add_caveat(annotation, "'%s'%s is newer than the binary, so %s",
				     first->path, others,
				     weave->annotator->options.shows_changed_source
					     ? "its lines may not be those that were compiled"
					     : "it is not shown; --force shows it");
}

struct perch_error *annotation_add_source(struct annotation *annotation,
					  struct annotator *annotator, const struct code *code)
{
	AUTO(weave_release) struct weave weave = { annotation, annotator };

	TRY(find_build_time(&weave, code));
	vec_for_each(line, &annotation->lines) {
		TRY(object_source(code->object, code->symbol->start + line->offset, &line->places));
		if (place_of(line))
			TRY(judge_file(&weave, place_of(line)));
	}
	if (!weave.doubts.entries.count) {
		if (code->why_not || strstr(code->symbol->name, "@plt"))
			return NULL;
		return annotation_add_caveat(annotation, "there is no source: %s",
					     object_why_no_lines(code->object)
						     ?: "its code has no line numbers");
	}
	for (enum doubt doubt = DOUBT_OUT_OF_REACH; doubt < DOUBTS; doubt++)
		TRY(add_caveat(&weave, doubt));
	return interleave(&weave);
}
