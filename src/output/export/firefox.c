/* output/export/firefox.c: the Firefox Profiler's processed format, with a thread for each track.
 */
#include <inttypes.h>

#include "output/export/firefox_tables.h"
#include "output/export/formats.h"

/* The viewer upgrades older versions as it loads them. */
enum {
	PROCESSED_VERSION = 55,
	GECKO_VERSION = 31
};

static const struct {
	const char *name, *colour;
} categories[FIREFOX_CATEGORIES] = {
	[FIREFOX_OTHER] = { "Other", "grey" },	   [FIREFOX_USER] = { "User", "yellow" },
	[FIREFOX_KERNEL] = { "Kernel", "orange" }, [FIREFOX_JIT] = { "JIT", "green" },
	[FIREFOX_CUT] = { "Cut stack", "red" },
};

struct firefox_writer {
	struct firefox_profile profile;
	struct map main_tracks; /* by pid */
	struct map tid_uses;
	struct arena arena;
};

static void writer_release(struct firefox_writer *writer)
{
	export_functions_release(&writer->profile.functions);
	map_release(&writer->profile.libraries);
	vec_release(&writer->profile.frame_rows);
	vec_release(&writer->profile.ends);
	map_release(&writer->main_tracks);
	map_release(&writer->tid_uses);
	arena_release(&writer->arena);
}

/* Left out if there is no @text. A comma follows. */
static void print_member(struct output *out, const char *name, const char *text)
{
	if (!text)
		return;
	output_printf(out, "\"%s\":", name);
	output_json_string(out, text);
	output_char(out, ',');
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

static void print_meta(struct output *out, const struct firefox_profile *profile)
{
	const struct export_samples *samples = profile->samples;
	const struct features *features = &samples->recording->features;
	struct clock_reference clock;
	bool has_date = samples->first_time && features_clock(features, &clock);

	output_printf(out, "\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,",
		      GECKO_VERSION, PROCESSED_VERSION);
	if (samples->tracks.count)
		output_printf(out, "\"initialSelectedThreads\":[%zu],", export_main_track(samples));
	print_member(out, "product",
		     samples->tracks.count
			     ? samples->tracks.items[export_main_track(samples)].task->comm
			     : "perch");
	print_member(out, "importedFrom", "perch " PERCH_VERSION);
	print_member(out, "CPUName", features_text(features, FEATURE_CPUDESC));
	print_member(out, "abi", features_text(features, FEATURE_ARCH));
	output_text(out, "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\","
			 "\"threadCPUDelta\":\"ns\"},\"interval\":");
	firefox_print_milliseconds(out, profile->interval_ns);
	output_text(out, ",\"startTime\":");
	firefox_print_milliseconds(
		out, has_date ? clock.wall_ns + samples->first_time - clock.clock_ns : 0);
	output_text(out,
		    ",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
		    "\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
		    "\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],\"categories\":[");
	for (size_t i = 0; i < FIREFOX_CATEGORIES; i++)
		output_printf(out,
			      "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      i ? "," : "", categories[i].name, categories[i].colour);
	output_text(out, "]}");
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

static struct perch_error *print_identity(struct output *out, struct firefox_writer *writer,
					  const struct export_track *track)
{
	const struct export_samples *samples = writer->profile.samples;
	const struct task *task = track->task;
	const struct map_entry *entry = map_find(&writer->main_tracks, (uint32_t)task->pid);
	const struct export_track *main_track = entry ? entry->pointer : NULL;
	uint64_t uses = NEED(map_entry(&writer->tid_uses, (uint32_t)task->tid))->number++;
	const char *name = task->comm;

	if (samples->events.count > 1)
		name = NEED(arena_printf(&writer->arena, "%s (%s)", task->comm,
					 samples->events.items[track->event].name));
	print_member(out, "name", name);
	print_member(out, "processName",
		     main_track && main_track != track ? main_track->task->comm : name);
	output_printf(out, "\"isMainThread\":%s,\"pid\":\"%d\",",
		      track == main_track ? "true" : "false", task->pid);
	if (uses)
		output_printf(out, "\"tid\":\"%d.%" PRIu64 "\",", task->tid, uses);
	else
		output_printf(out, "\"tid\":%d,", task->tid);
	return NULL;
}

static struct perch_error *print_thread(struct output *out, struct firefox_writer *writer,
					const struct export_track *track)
{
	output_text(out, "\n{");
	TRY(print_identity(out, writer, track));
	TRY(firefox_print_tables(out, &writer->profile, track));
	output_text(out,
		    "\n\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],"
		    "\"endTime\":[],\"phase\":[],\"category\":[]},\"pausedRanges\":[],"
		    "\"processType\":\"default\",\"processStartupTime\":0,"
		    "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null}");
	return NULL;
}

/* With no breakpadId, no symbol server is asked about the library. */
static void print_library(struct output *out, const struct dso *dso, const char *arch)
{
	char id[BUILD_ID_TEXT_SIZE];

	output_text(out, "\n{");
	print_member(out, "name", dso->short_name);
	print_member(out, "debugName", dso->short_name);
	print_member(out, "path", dso->long_name);
	print_member(out, "debugPath", dso->long_name);
	print_member(out, "arch", arch ?: "");
	if (dso->key.build_id.size)
		print_member(out, "codeId", build_id_text(&dso->key.build_id, id));
	else
		output_text(out, "\"codeId\":null,");
	output_text(out, "\"breakpadId\":\"\"}");
}

struct perch_error *export_firefox(struct output *out, const struct export_samples *samples)
{
	AUTO(writer_release)
	struct firefox_writer writer = { .profile = { .samples = samples,
						      .interval_ns = interval_of(samples) } };

	TRY(export_functions_build(&writer.profile.functions, &samples->sites, FUNCTION_BY_FILE));
	TRY(vec_resize(&writer.profile.frame_rows, samples->sites.all.count));
	TRY(vec_resize(&writer.profile.ends, samples->sites.paths.count));
	TRY(choose_main_tracks(&writer));
	output_char(out, '{');
	print_meta(out, &writer.profile);
	output_text(out, ",\"threads\":[");
	vec_for_each(track, &samples->tracks) {
		if (track != samples->tracks.items)
			output_char(out, ',');
		TRY(print_thread(out, &writer, track));
	}
	output_text(out, "],\"libs\":[");
	vec_for_each(library, &writer.profile.libraries.entries) {
		if (library != writer.profile.libraries.entries.items)
			output_char(out, ',');
		print_library(out, library->pointer,
			      features_text(&samples->recording->features, FEATURE_ARCH));
	}
	output_text(out, "]}\n");
	return NULL;
}
