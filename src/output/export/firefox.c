/* output/export/firefox.c: the Firefox Profiler's processed format. Each track is a thread. */
#include <inttypes.h>

#include "analysis/go_code.h"
#include "output/export/firefox_columns.h"
#include "output/export/formats.h"

/* The viewer upgrades older versions as it loads them. */
enum {
	PROCESSED_VERSION = 55,
	GECKO_VERSION = 31
};

enum {
	MOST_TRACKS_AT_ONCE = 16
};

static const struct {
	const char *name, *colour;
} categories[FIREFOX_CATEGORIES] = {
	[FIREFOX_OTHER] = { "Other", "grey" },
	[FIREFOX_USER] = { "User", "yellow" },
	[FIREFOX_KERNEL] = { "Kernel", "orange" },
	[FIREFOX_JIT] = { "JIT", "green" },
	[FIREFOX_CUT] = { "Cut stack", "red" },
	[FIREFOX_PYTHON] = { "Python", "blue" },
	[FIREFOX_JAVA] = { "Java", "brown" },
	[FIREFOX_JAVASCRIPT] = { "JavaScript", "purple" },
	[FIREFOX_GO] = { "Go", "lightblue" },
};

struct firefox_writer {
	struct firefox_tables tables[MOST_TRACKS_AT_ONCE];
	struct firefox_profile profile;
	struct pieces pieces;
	struct map main_tracks; /* by pid */
	struct map tid_uses;
	struct arena arena;
};

static void writer_release(struct firefox_writer *writer)
{
	pieces_release(&writer->pieces);
	for (size_t i = 0; i < MOST_TRACKS_AT_ONCE; i++)
		firefox_tables_release(&writer->tables[i]);
	export_functions_release(&writer->profile.functions);
	map_release(&writer->profile.libraries);
	map_release(&writer->profile.go_dsos);
	free(writer->profile.ends);
	map_release(&writer->main_tracks);
	map_release(&writer->tid_uses);
	arena_release(&writer->arena);
}

/* Left out if there is no @text. */
static void put_optional(struct json *json, const char *key, const char *text)
{
	if (text)
		json_put_string(json, key, text);
}

static uint64_t interval_of(const struct export_samples *samples)
{
	vec_for_each(event, &samples->events)
		if (event->is_cpu_time && !event->is_uneven && event->first_weight)
			return event->first_weight;
	vec_for_each(event, &samples->events)
		if (event->recorded->attr.freq && event->recorded->attr.sample_period)
			return MAX(NS_PER_SEC / event->recorded->attr.sample_period, 1);
	return NS_PER_MS;
}

static void put_categories(struct json *json)
{
	json_begin_array(json, "categories");
	for (size_t i = 0; i < FIREFOX_CATEGORIES; i++) {
		json_begin_object(json, NULL);
		json_put_string(json, "name", categories[i].name);
		json_put_string(json, "color", categories[i].colour);
		json_put_raw(json, "subcategories", "[\"Other\"]");
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_meta(struct json *json, const struct firefox_profile *profile)
{
	const struct export_samples *samples = profile->samples;
	const struct features *features = &samples->recording->features;
	struct clock_reference clock;
	bool has_date = samples->first_time && features_clock(features, &clock);
	const char *product = "perch";

	json_begin_object(json, "meta");
	json_put_unsigned(json, "version", GECKO_VERSION);
	json_put_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	if (samples->tracks.count) {
		size_t first = export_main_track(samples);

		json_begin_array(json, "initialSelectedThreads");
		json_put_unsigned(json, NULL, first);
		json_end_array(json);
		product = samples->tracks.items[first].task->comm;
	}
	json_put_string(json, "product", product);
	json_put_string(json, "importedFrom", "perch " PERCH_VERSION);
	put_optional(json, "CPUName", features_text(features, FEATURE_CPUDESC));
	put_optional(json, "abi", features_text(features, FEATURE_ARCH));
	json_put_raw(json, "sampleUnits",
		     "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	firefox_put_milliseconds(json, "interval", profile->interval_ns);
	firefox_put_milliseconds(json, "startTime",
				 has_date ? clock.wall_ns + samples->first_time - clock.clock_ns
					  : 0);
	json_put_unsigned(json, "processType", 0);
	json_put_unsigned(json, "stackwalk", 1);
	json_put_bool(json, "symbolicated", true);
	json_put_bool(json, "symbolicationNotSupported", true);
	json_put_bool(json, "usesOnlyOneStackType", true);
	json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_put_raw(json, "markerSchema", "[]");
	put_categories(json);
	json_end_object(json);
}

/* The viewer shows one main thread for each process, and would lose any other. */
static struct perch_error *choose_main_tracks(struct firefox_writer *writer)
{
	vec_for_each(track, &writer->profile.samples->tracks) {
		if (track->task->pid != track->task->tid)
			continue;
		struct map_entry *entry =
			NEED(map_entry(&writer->main_tracks, (uint32_t)track->task->pid));
		const struct export_track *chosen = entry->pointer;

		if (!chosen || (chosen->event == track->event
					? chosen->weight < track->weight
					: track->event == writer->profile.samples->main_event))
			entry->pointer = track;
	}
	return NULL;
}

static struct perch_error *put_identity(struct json *json, struct firefox_writer *writer,
					const struct export_track *track)
{
	const struct export_samples *samples = writer->profile.samples;
	const struct task *task = track->task;
	const struct export_track *main_track =
		map_pointer(&writer->main_tracks, (uint32_t)task->pid);
	uint64_t uses = NEED(map_entry(&writer->tid_uses, (uint32_t)task->tid))->number++;
	const char *name = task->comm;

	if (samples->events.count > 1)
		name = NEED(arena_printf(&writer->arena, "%s (%s)", task->comm,
					 samples->events.items[track->event].name));
	json_put_string(json, "name", name);
	json_put_string(json, "processName",
			main_track && main_track != track ? main_track->task->comm : name);
	json_put_bool(json, "isMainThread", track == main_track);
	json_put_string(json, "pid", NEED(arena_printf(&writer->arena, "%d", task->pid)));
	if (uses)
		json_put_string(json, "tid",
				NEED(arena_printf(&writer->arena, "%d.%" PRIu64, task->tid, uses)));
	else
		json_put_signed(json, "tid", task->tid);
	return NULL;
}

static struct perch_error *put_thread(struct json *json, struct firefox_writer *writer,
				      struct firefox_tables *tables)
{
	TRY(firefox_tables_link(tables));
	json_break_line(json, "");
	json_begin_object(json, NULL);
	TRY(put_identity(json, writer, tables->track));
	firefox_put_tables(json, &writer->pieces, tables);
	json_break_line(json, "");
	json_put_raw(json, "markers",
		     "{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],"
		     "\"endTime\":[],\"phase\":[],\"category\":[]}");
	json_put_raw(json, "pausedRanges", "[]");
	json_put_string(json, "processType", "default");
	json_put_unsigned(json, "processStartupTime", 0);
	json_put_raw(json, "processShutdownTime", "null");
	json_put_unsigned(json, "registerTime", 0);
	json_put_raw(json, "unregisterTime", "null");
	json_end_object(json);
	return NULL;
}

static struct perch_error *add_stacks(void *tables, size_t i, UNUSED size_t worker)
{
	return firefox_tables_add_stacks((struct firefox_tables *)tables + i);
}

static struct perch_error *add_frames(void *tables, size_t i, UNUSED size_t worker)
{
	return firefox_tables_add_frames((struct firefox_tables *)tables + i);
}

static struct perch_error *find_functions(void *context, UNUSED size_t i, UNUSED size_t worker)
{
	struct firefox_profile *profile = context;

	TRY(go_code_find(&profile->go_dsos, &profile->samples->sites));
	return export_functions_build(&profile->functions, &profile->samples->sites,
				      FUNCTION_BY_FILE);
}

static struct perch_error *build_tables(struct firefox_writer *writer, size_t first, size_t count)
{
	struct calls stacks = { .count = count, .run = add_stacks, .context = writer->tables };
	struct calls frames = { .count = count, .run = add_frames, .context = writer->tables };
	/* Once, beside the first tracks' stacks. */
	struct calls functions = { .count = !first,
				   .run = find_functions,
				   .context = &writer->profile };
	struct pool *pool = writer->pieces.pool;

	for (size_t i = 0; i < count; i++) {
		writer->tables[i].profile = &writer->profile;
		writer->tables[i].track = &writer->profile.samples->tracks.items[first + i];
	}
	pool_start(pool, &functions, false);
	pool_start(pool, &stacks, false);
	AUTO(error_release) struct perch_error *failure = pool_wait(pool, &stacks);

	TRY(pool_wait(pool, &functions));
	TRY(TAKE(failure));
	pool_start(pool, &frames, false);
	return pool_wait(pool, &frames);
}

/*
 * How many tracks, from @first on, to build at once. Tables are large, so beyond two tracks they
 * may hold only a quarter of all samples.
 */
static size_t count_at_once(const struct export_samples *samples, size_t first, uint64_t total)
{
	size_t most = MIN(samples->tracks.count - first, MOST_TRACKS_AT_ONCE), count = 0;

	for (uint64_t sum = 0; count < most; count++) {
		sum += samples->tracks.items[first + count].samples;
		if (count >= 2 && sum > total / 4)
			break;
	}
	return count;
}

static struct perch_error *put_threads(struct json *json, struct firefox_writer *writer)
{
	const struct export_samples *samples = writer->profile.samples;
	uint64_t total = 0;

	vec_for_each(track, &samples->tracks)
		total += track->samples;
	for (size_t first = 0, count; first < samples->tracks.count; first += count) {
		count = writer->pieces.count ? count_at_once(samples, first, total) : 1;
		TRY(build_tables(writer, first, count));
		for (size_t i = 0; i < count; i++)
			TRY(put_thread(json, writer, &writer->tables[i]));
	}
	return NULL;
}

/* With no breakpadId, no symbol server is asked about the library. */
static void put_library(struct json *json, const struct dso *dso, const char *arch)
{
	const struct build_id *id = &dso->key.build_id;
	char text[BUILD_ID_TEXT_SIZE];

	json_break_line(json, "");
	json_begin_object(json, NULL);
	json_put_string(json, "name", dso->short_name);
	json_put_string(json, "debugName", dso->short_name);
	json_put_string(json, "path", dso->long_name);
	json_put_string(json, "debugPath", dso->long_name);
	json_put_string(json, "arch", arch ?: "");
	json_put_string(json, "codeId", id->size ? build_id_text(id, text) : NULL);
	json_put_string(json, "breakpadId", "");
	json_end_object(json);
}

struct perch_error *export_firefox(struct output *out, const struct export_samples *samples)
{
	AUTO(writer_release)
	struct firefox_writer writer = { .profile = { .samples = samples,
						      .interval_ns = interval_of(samples) } };
	struct json json = { .out = out, .spacing = JSON_COMPACT };

	writer.profile.ends = NEED(calloc(samples->sites.paths.count + 1, sizeof(uint64_t)));
	TRY(pieces_init(&writer.pieces));
	TRY(choose_main_tracks(&writer));
	json_begin_object(&json, NULL);
	put_meta(&json, &writer.profile);
	json_begin_array(&json, "threads");
	TRY(put_threads(&json, &writer));
	json_end_array(&json);
	json_begin_array(&json, "libs");
	vec_for_each(library, &writer.profile.libraries.entries)
		put_library(&json, library->pointer,
			    features_text(&samples->recording->features, FEATURE_ARCH));
	json_end_array(&json);
	json_end_object(&json);
	output_char(out, '\n');
	return NULL;
}
