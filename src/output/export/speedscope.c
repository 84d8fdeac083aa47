/* output/export/speedscope.c: speedscope's own JSON, with one sampled profile for each track. */
#include "analysis/export/functions.h"
#include "output/export/formats.h"
#include "output/json.h"

static void put_frames(struct json *json, const struct export_functions *functions)
{
	json_begin_array(json, "frames");
	vec_for_each(function, &functions->all) {
		json_break_line(json, "");
		json_begin_object(json, NULL);
		json_put_string(json, "name", function->name);
		if (function->file || function->dso)
			json_put_string(json, "file", function->file ?: function->dso->long_name);
		if (function->line)
			json_put_unsigned(json, "line", function->line);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_stacks(struct json *json, const struct export_samples *samples,
		       const struct export_functions *functions, const struct export_track *track)
{
	json_begin_array(json, "samples");
	vec_for_each(entry, &track->entries) {
		const struct site_path *path = &samples->sites.paths.items[entry->stack];

		json_begin_array(json, NULL);
		for (uint32_t i = path->depth; i--;)
			json_put_unsigned(json, NULL, functions->of_site.items[path->sites[i]]);
		json_end_array(json);
	}
	json_end_array(json);
}

static struct perch_error *put_profile(struct json *json, const struct export_samples *samples,
				       const struct export_functions *functions,
				       const struct export_track *track)
{
	AUTO(arena_release) struct arena arena = {};
	const struct export_event *event = &samples->events.items[track->event];
	const char *name = NEED(arena_printf(&arena, "%s %d/%d (%s)", track->task->comm,
					     track->task->pid, track->task->tid, event->name));

	json_break_line(json, "");
	json_begin_object(json, NULL);
	json_put_string(json, "type", "sampled");
	json_put_string(json, "name", name);
	json_put_string(json, "unit", event->is_time ? "nanoseconds" : "none");
	json_put_unsigned(json, "startValue", 0);
	json_put_unsigned(json, "endValue", track->weight);
	put_stacks(json, samples, functions, track);
	json_begin_array(json, "weights");
	vec_for_each(entry, &track->entries)
		json_put_unsigned(json, NULL, entry->weight);
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

struct perch_error *export_speedscope(struct output *out, const struct export_samples *samples)
{
	AUTO(export_functions_release) struct export_functions functions = {};
	struct json json = { .out = out, .spacing = JSON_COMPACT };

	TRY(export_functions_build(&functions, &samples->sites, FUNCTION_BY_DSO));
	json_begin_object(&json, NULL);
	json_put_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_put_string(&json, "exporter", "perch@" PERCH_VERSION);
	if (samples->tracks.count) {
		size_t first = export_main_track(samples);

		json_put_unsigned(&json, "activeProfileIndex", first);
		json_put_string(&json, "name", samples->tracks.items[first].task->comm);
	}
	json_begin_object(&json, "shared");
	put_frames(&json, &functions);
	json_end_object(&json);
	json_begin_array(&json, "profiles");
	vec_for_each(track, &samples->tracks)
		TRY(put_profile(&json, samples, &functions, track));
	json_end_array(&json);
	json_end_object(&json);
	output_char(out, '\n');
	return NULL;
}
