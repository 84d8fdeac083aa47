/* output/export/speedscope.c: speedscope's own JSON, with one sampled profile for each track. */
#include <inttypes.h>

#include "analysis/export/functions.h"
#include "output/export/formats.h"

static void print_frames(struct output *out, const struct export_functions *functions)
{
	vec_for_each(function, &functions->all) {
		output_text(out,
			    function == functions->all.items ? "\n{\"name\":" : ",\n{\"name\":");
		output_json_string(out, function->name);
		if (function->file || function->dso) {
			output_text(out, ",\"file\":");
			output_json_string(out, function->file ?: function->dso->long_name);
		}
		if (function->line)
			output_printf(out, ",\"line\":%" PRIu32, function->line);
		output_char(out, '}');
	}
}

static void print_stacks(struct output *out, const struct export_samples *samples,
			 const struct export_functions *functions, const struct export_track *track)
{
	vec_for_each(entry, &track->entries) {
		const struct site_path *path = &samples->sites.paths.items[entry->stack];

		output_text(out, entry == track->entries.items ? "[" : ",[");
		for (uint32_t i = path->depth; i--;) {
			output_decimal(out, functions->of_site.items[path->sites[i]], 0, ' ');
			output_char(out, i ? ',' : ']');
		}
	}
}

static struct perch_error *print_profile(struct output *out, const struct export_samples *samples,
					 const struct export_functions *functions,
					 const struct export_track *track)
{
	AUTO(arena_release) struct arena arena = {};
	const struct export_event *event = &samples->events.items[track->event];

	output_text(out, "\n{\"type\":\"sampled\",\"name\":");
	output_json_string(out,
			   NEED(arena_printf(&arena, "%s %d/%d (%s)", track->task->comm,
					     track->task->pid, track->task->tid, event->name)));
	output_printf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64,
		      event->is_time ? "nanoseconds" : "none", track->weight);
	output_text(out, ",\"samples\":[");
	print_stacks(out, samples, functions, track);
	output_text(out, "],\"weights\":[");
	vec_for_each(entry, &track->entries) {
		if (entry != track->entries.items)
			output_char(out, ',');
		output_decimal(out, entry->weight, 0, ' ');
	}
	output_text(out, "]}");
	return NULL;
}

struct perch_error *export_speedscope(struct output *out, const struct export_samples *samples)
{
	AUTO(export_functions_release) struct export_functions functions = {};

	TRY(export_functions_build(&functions, &samples->sites, FUNCTION_BY_DSO));
	output_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
			 "\"exporter\":\"perch@" PERCH_VERSION "\",");
	if (samples->tracks.count) {
		size_t first = export_main_track(samples);

		output_printf(out, "\"activeProfileIndex\":%zu,\"name\":", first);
		output_json_string(out, samples->tracks.items[first].task->comm);
		output_char(out, ',');
	}
	output_text(out, "\"shared\":{\"frames\":[");
	print_frames(out, &functions);
	output_text(out, "]},\"profiles\":[");
	vec_for_each(track, &samples->tracks) {
		if (track != samples->tracks.items)
			output_char(out, ',');
		TRY(print_profile(out, samples, &functions, track));
	}
	output_text(out, "]}\n");
	return NULL;
}
