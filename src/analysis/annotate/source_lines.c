/* analysis/annotate/source_lines.c: puts source among the instructions, unless it has changed. */
#include "analysis/annotate/annotator.h"
#include "analysis/annotate/source_check.h"
#include "base/text.h"

enum doubt {
	DOUBT_NONE,
	DOUBT_OUT_OF_REACH,
	DOUBT_TOO_SHORT,
	DOUBT_DIFFERS,
	DOUBT_SHIFTED,
	DOUBT_MISFIT,
	DOUBT_NEWER,
	DOUBT_PUT_BACK,
	DOUBT_SHIFTED_BUT_SHOWN,
	DOUBT_MISFIT_BUT_SHOWN,
	DOUBT_NEWER_BUT_SHOWN,
	DOUBT_PUT_BACK_BUT_SHOWN,
	DOUBT_REBUILT,
	DOUBT_TOUCHED,
	DOUBTS
};

struct judged_file {
	const struct source_file *file;
	enum doubt doubt;
	bool is_checked, has_checksum;
};

struct weave {
	struct annotation *annotation;
	struct annotator *annotator;
	const struct function_code *code;
	struct elf_file *debug; /* or NULL */
	struct map files;	/* a source_file to its judged_file */
	annotation_lines instructions;
};

static void weave_release(struct weave *weave)
{
	map_release(&weave->files);
	vec_release(&weave->instructions);
}

static const struct source_location *if_known(const struct source_location *location)
{
	return location->file && location->line ? location : NULL;
}

/* NULL if it has no line. */
static const struct source_location *location_of(const struct annotation_line *line)
{
	return line->locations.count ? if_known(line->locations.items) : NULL;
}

/* Likewise, in the function that was not inlined. */
static const struct source_location *outer_location_of(const struct annotation_line *line)
{
	return line->locations.count ? if_known(&line->locations.items[line->locations.count - 1])
				     : NULL;
}

static struct perch_error *find_file(struct weave *weave, const struct source_location *location,
				     struct judged_file **judged)
{
	const struct source_file *file;

	TRY(source_files_get(&weave->annotator->sources, location->file, &file));
	struct map_entry *known = NEED(map_entry(&weave->files, (uintptr_t)file));

	if (!known->pointer)
		known->pointer = NEED(arena_new(&weave->annotation->arena, struct judged_file, 1));
	*judged = known->pointer;
	(*judged)->file = file;
	return NULL;
}

static enum doubt doubt_of(const struct weave *weave, const struct source_file *file,
			   const struct source_proof *proof)
{
	bool is_forced = weave->annotator->options.shows_changed_source;

	switch (source_check(file, proof, weave->code->file, weave->debug)) {
	case SOURCE_DIFFERS:
		return DOUBT_DIFFERS;
	case SOURCE_SHIFTED:
		return is_forced ? DOUBT_SHIFTED_BUT_SHOWN : DOUBT_SHIFTED;
	case SOURCE_NEWER:
		return is_forced || file->is_moved ? DOUBT_NEWER_BUT_SHOWN : DOUBT_NEWER;
	case SOURCE_PUT_BACK:
		return is_forced || file->is_moved ? DOUBT_PUT_BACK_BUT_SHOWN : DOUBT_PUT_BACK;
	case SOURCE_REBUILT:
		return DOUBT_REBUILT;
	case SOURCE_TOUCHED:
		return DOUBT_TOUCHED;
	default:
		return DOUBT_NONE;
	}
}

static struct perch_error *judge_file(struct weave *weave, const struct annotation_line *line,
				      const struct source_location *location)
{
	const struct function_code *code = weave->code;
	struct judged_file *judged;
	struct source_proof proof;

	if (!location)
		return NULL;
	TRY(find_file(weave, location, &judged));
	const struct source_file *file = judged->file;

	if (file->why_not) {
		judged->doubt = DOUBT_OUT_OF_REACH;
	} else if (location->line > file->starts.count) {
		judged->doubt = DOUBT_TOO_SHORT;
	} else if (!judged->is_checked) {
		TRY(dso_source_proof(code->dso, code->symbol->start + line->offset, location->file,
				     &proof));
		judged->doubt = doubt_of(weave, file, &proof);
		judged->has_checksum = proof.md5;
	}
	judged->is_checked = true;
	return NULL;
}

/* An edit that no date shows is likely to move some token from where the line table has it. */
static struct perch_error *judge_column(struct weave *weave, const struct annotation_line *line)
{
	const struct source_location *location = location_of(line);
	struct judged_file *judged;
	uint32_t column;

	if (!location)
		return NULL;
	TRY(find_file(weave, location, &judged));
	if (judged->has_checksum || (judged->doubt && judged->doubt <= DOUBT_MISFIT_BUT_SHOWN))
		return NULL;
	TRY(dso_source_column(weave->code->dso, weave->code->symbol->start + line->offset,
			      &column));
	if (!source_has_token_at(judged->file, location->line, column))
		judged->doubt = weave->annotator->options.shows_changed_source
					? DOUBT_MISFIT_BUT_SHOWN
					: DOUBT_MISFIT;
	return NULL;
}

static struct perch_error *find_text(struct weave *weave, const struct source_location *location,
				     const char **text)
{
	struct judged_file *judged;

	*text = "";
	if (!location)
		return NULL;
	TRY(find_file(weave, location, &judged));
	if (!judged->doubt || judged->doubt >= DOUBT_SHIFTED_BUT_SHOWN)
		*text = NEED(
			source_file_line(judged->file, location->line, &weave->annotation->arena));
	return NULL;
}

static int compare_locations(const struct source_location *a, const struct source_location *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);
	return strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

/* A function that is inlined twice has the same lines, but other callers. */
static bool is_same_location(const struct annotation_line *a, const struct annotation_line *b)
{
	return compare_locations(location_of(a), location_of(b)) == 0 &&
	       (!location_of(a) ||
		compare_locations(outer_location_of(a), outer_location_of(b)) == 0);
}

static struct perch_error *add_to_sum(struct weave *weave, annotation_sums *sums,
				      struct hash_index *index, struct annotation_sum sum)
{
	size_t events = weave->annotation->event_count;
	uint64_t hash = hash_mix(0, sum.location ? sum.location->line : 0);
	struct hash_search search = hash_search_start(index, hash);

	for (uint32_t i; hash_search_next(&search, &i);)
		if (compare_locations(sums->items[i].location, sum.location) == 0) {
			hit_counts_add(sums->items[i].counts, sum.counts, events);
			return NULL;
		}
	TRY(find_text(weave, sum.location, &sum.text));
	sum.counts = NEED(
		arena_copy(&weave->annotation->arena, sum.counts, events * sizeof(*sum.counts)));
	TRY(hash_index_add(index, hash, sums->count));
	return vec_push(sums, sum);
}

static int compare_sums(const void *left, const void *right, void *event_count)
{
	const struct annotation_sum *a = left, *b = right;

	return hit_counts_compare(a->counts, b->counts, *(size_t *)event_count)
		       ?: compare_locations(a->location, b->location);
}

static struct perch_error *sum_lines(struct weave *weave, annotation_sums *sums, bool by_call)
{
	AUTO(hash_index_release) struct hash_index index = {};

	vec_for_each(line, &weave->annotation->lines) {
		struct annotation_sum sum = { .location = by_call ? outer_location_of(line)
								  : location_of(line),
					      .counts = line->counts };

		if (sum.counts)
			TRY(add_to_sum(weave, sums, &index, sum));
	}
	if (sums->count)
		qsort_r(sums->items, sums->count, sizeof(*sums->items), compare_sums,
			&weave->annotation->event_count);
	return NULL;
}

static struct perch_error *interleave(struct weave *weave)
{
	struct annotation *annotation = weave->annotation;
	const struct annotation_line *before = &(struct annotation_line){};

	weave->instructions = annotation->lines;
	annotation->lines = (annotation_lines){};
	vec_for_each(line, &weave->instructions) {
		if (!is_same_location(before, line)) {
			struct annotation_line source = { .kind = ANNOTATION_SOURCE,
							  .offset = line->offset,
							  .target_line = -1 };

			if (location_of(line))
				source.locations = line->locations;
			TRY(find_text(weave, location_of(line), &source.text));
			TRY(vec_push(&annotation->lines, source));
		}
		TRY(vec_push(&annotation->lines, *line));
		before = line;
	}
	return NULL;
}

static struct perch_error *add_caveat(struct weave *weave, enum doubt doubt)
{
	static const char *const reasons[DOUBTS] = {
		[DOUBT_TOO_SHORT] =
			"has fewer lines than the file that was compiled, so it is not shown",
		[DOUBT_DIFFERS] = "does not have the checksum of the file that was compiled, so it "
				  "is not shown",
		[DOUBT_SHIFTED] = "has a function on another line than when it was compiled, so it "
				  "is not shown; --force shows it",
		[DOUBT_MISFIT] = "does not fit the columns that were compiled, as after an edit or "
				 "separate preprocessing, so it is not shown; --force shows it",
		[DOUBT_MISFIT_BUT_SHOWN] =
			"does not fit the columns that were compiled, so its lines may differ",
		[DOUBT_PUT_BACK] = "has a date from a copy or an archive, and its inode changed "
				   "after the build, so it is not shown; --force shows it",
		[DOUBT_PUT_BACK_BUT_SHOWN] = "has a date from a copy or an archive, and its inode "
					     "changed after the build, so its lines may differ",
		[DOUBT_REBUILT] = "was written after the recording; its lines are right if the "
				  "binary was rebuilt from it, and not just copied",
		[DOUBT_TOUCHED] = "had its inode changed after the build; its lines are right "
				  "unless an older text was put in its place",
		[DOUBT_NEWER] = "is newer than the binary, so it is not shown; --force shows it",
		[DOUBT_SHIFTED_BUT_SHOWN] = "has a function on another line, so its lines are not "
					    "those that were compiled",
		[DOUBT_NEWER_BUT_SHOWN] = "is newer than the binary, so its lines may not be those "
					  "that were compiled",
	};
	struct annotation *annotation = weave->annotation;
	const struct source_file *first = NULL;
	size_t count = 0;
	char others[48] = "";

	map_for_each_pointer(const struct judged_file, judged, &weave->files)
		if (judged->doubt == doubt && !count++)
			first = judged->file;
	if (!first)
		return NULL;
	if (count > 1)
		snprintf(others, sizeof(others), " (likewise %zu more)", count - 1);
	if (doubt == DOUBT_OUT_OF_REACH)
		return annotation_add_caveat(annotation,
					     "%s%s; --prefix says where the source files are",
					     first->why_not, others);
	return annotation_add_caveat(annotation, "'%s'%s %s", first->path, others, reasons[doubt]);
}

/* The linker makes the PLT, so it has no source to miss. */
static struct perch_error *explain_no_lines(struct annotation *annotation,
					    const struct function_code *code)
{
	const char *name = code->symbol->name;

	if (code->why_not || text_ends_with(name, "@plt") || text_equals(name, ".plt"))
		return NULL;
	return annotation_add_caveat(annotation, "there is no source: %s",
				     dso_why_no_lines(code->dso) ?: "its code has no line numbers");
}

struct perch_error *annotation_add_source(struct annotation *annotation,
					  struct annotator *annotator,
					  const struct function_code *code)
{
	AUTO(weave_release)
	struct weave weave = { .annotation = annotation, .annotator = annotator, .code = code };
	bool has_inlined_samples = false;

	if (code->dso->key.kind != DSO_JIT)
		TRY(dso_debug_file(code->dso, &weave.debug));
	vec_for_each(line, &annotation->lines) {
		TRY(dso_source(code->dso, code->symbol->start + line->offset, &line->locations));
		TRY(judge_file(&weave, line, location_of(line)));
		TRY(judge_column(&weave, line));
		if (line->locations.count && !*annotation->home)
			annotation->home =
				line->locations.items[line->locations.count - 1].file ?: "";
		if (line->counts && line->locations.count > 1) {
			has_inlined_samples = true;
			TRY(judge_file(&weave, line, outer_location_of(line)));
		}
	}
	if (!weave.files.entries.count)
		return explain_no_lines(annotation, code);
	for (enum doubt doubt = DOUBT_OUT_OF_REACH; doubt < DOUBTS; doubt++)
		TRY(add_caveat(&weave, doubt));
	TRY(sum_lines(&weave, &annotation->sums, false));
	if (has_inlined_samples)
		TRY(sum_lines(&weave, &annotation->call_sums, true));
	return interleave(&weave);
}
