/* output/export/speedscope.c: speedscope's own JSON, with one sampled profile for each track. */
#include "analysis/export/functions.h"
#include "output/export/entries.h"
#include "output/export/formats.h"
#include "output/export/pieces.h"

struct speedscope_profile {
	const struct export_samples *samples;
	const struct export_functions *functions;
	const struct export_track *track;
};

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

static void print_stacks(struct output *out, const void *list, size_t first, size_t end)
{
	const struct speedscope_profile *profile = list;
	const uint32_t *of_site = profile->functions->of_site.items;
	struct json json = json_items_from(out, first);
	uint32_t functions[128];

	for (size_t i = first; i < end; i++) {
		struct site_path path =
			profile->samples->sites.paths.items[profile->track->entries.items[i].stack];

		export_prefetch_path(profile->samples, profile->track, i);
		json_begin_array(&json, NULL);
		while (path.depth) {
			size_t count = MIN(path.depth, COUNT_OF(functions));

			for (size_t k = 0; k < count; k++)
				functions[k] = of_site[path.sites[--path.depth]];
			json_put_numbers(&json, functions, sizeof(*functions), count, "null");
		}
		json_end_array(&json);
	}
}

static struct perch_error *put_profile(struct json *json, struct pieces *pieces,
				       const struct speedscope_profile *profile)
{
	const struct export_samples *samples = profile->samples;
	const struct export_track *track = profile->track;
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
	json_begin_array(json, "samples");
	pieces_print(pieces, json->out,
		     (struct pieces_list){ .print = print_stacks,
					   .list = profile,
					   .count = track->entries.count,
					   .item_numbers = export_usual_depth(samples, track) });
	json_end_array(json);
	json_begin_array(json, "weights");
	pieces_print(pieces, json->out,
		     (struct pieces_list){ .print = export_print_weights,
					   .list = track,
					   .count = track->entries.count });
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

struct perch_error *export_speedscope(struct output *out, const struct export_samples *samples)
{
	AUTO(export_functions_release) struct export_functions functions = {};
	AUTO(pieces_release) struct pieces pieces = {};
	struct json json = { .out = out, .spacing = JSON_COMPACT };

	TRY(pieces_init(&pieces));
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
		TRY(put_profile(&json, &pieces,
				&(struct speedscope_profile){ samples, &functions, track }));
	json_end_array(&json);
	json_end_object(&json);
	output_char(out, '\n');
	return NULL;
}
