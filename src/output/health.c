#include "output/health.h"

#include <inttypes.h>

#include "output/json.h"
#include "output/percent.h"

static const struct {
	const char *key, *title;
} ailments[AILMENTS] = {
	[AILMENT_LOST] = { "lost_samples", "Samples lost" },
	[AILMENT_UNSAMPLED] = { "unsampled", "Unsampled time" },
	[AILMENT_CUT] = { "cut_stacks", "Stacks cut" },
	[AILMENT_UNNAMED] = { "unnamed_frames", "Frames with no name" },
	[AILMENT_UNLOCATED] = { "frames_without_lines", "User frames with no line" },
};

static const struct {
	const char *word, *meaning;
} states[] = {
	[RECORDING_WHOLE] = { "whole", "" },
	[RECORDING_UNFINISHED] = { "unfinished", ": its recorder was killed, filled the disk or is "
						 "still running" },
	[RECORDING_CUT] = { "cut", ": its end is missing" },
	[RECORDING_DAMAGED] = { "damaged", ": some of it cannot be read" },
};

/* A cause's text is "CAUSE; REMEDY", or the cause alone. */
static int cause_length(const struct health_cause *cause)
{
	return (int)((strstr(cause->text, "; ") ?: strchr(cause->text, '\0')) - cause->text);
}

static const char *remedy_of(const struct health_cause *cause)
{
	const char *rest = cause->text + cause_length(cause);

	return *rest ? rest + strlen("; ") : NULL;
}

void health_print(struct output *out, const struct health *health)
{
	if (!health->is_live)
		output_printf(out, "%-26s%s%s\n", "Recording", states[health->recording].word,
			      states[health->recording].meaning);
	output_printf(out, "%-26s%" PRIu64 "\n%-26s%" PRIu64 "\n", "Samples", health->samples,
		      "Times throttled", health->throttles);
	for (size_t i = 0; i < AILMENTS; i++) {
		const struct health_finding *finding = &health->findings[i];

		output_printf(out, "%-26s%" PRIu64 " of %" PRIu64 " (%.2f%%)\n", ailments[i].title,
			      finding->count, finding->out_of,
			      percent_of(finding->count, finding->out_of));
		vec_for_each(cause, &finding->causes) {
			output_printf(out, "  %6.2f%%  ",
				      percent_of(cause->count, finding->out_of));
			if (cause->subject)
				output_masked(out, "%s: ", cause->subject);
			output_line(out, "%s", cause->text);
		}
	}
	if (health->omissions.count)
		output_text(out, "Gaps of unknown size\n");
	vec_for_each(cause, &health->omissions.causes)
		output_printf(out, "  %7" PRIu64 "  %s\n", cause->count, cause->text);
}

static void put_causes(struct json *json, const char *key, const struct health_finding *finding)
{
	json_begin_array(json, key);
	vec_for_each(cause, &finding->causes) {
		AUTO(memory_release) char *reason = strndup(cause->text, cause_length(cause));

		if (!reason)
			json->out->os_code = error_out_of_memory.os_code;
		json_break_line(json, "    ");
		json_begin_object(json, NULL);
		json_put_unsigned(json, "count", cause->count);
		json_put_string(json, "object", cause->subject);
		json_put_string(json, "cause", reason);
		json_put_string(json, "remedy", remedy_of(cause));
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_finding(struct json *json, const char *key, const struct health_finding *finding)
{
	json_begin_object(json, key);
	json_put_unsigned(json, "count", finding->count);
	json_put_unsigned(json, "of", finding->out_of);
	json_put_fixed(json, "percent", percent_of(finding->count, finding->out_of), 3);
	put_causes(json, "causes", finding);
	json_end_object(json);
}

void health_print_json(struct output *out, const struct health *health)
{
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	json_break_line(&json, "  ");
	json_put_string(&json, "recording", states[health->recording].word);
	json_break_line(&json, "  ");
	json_put_unsigned(&json, "samples", health->samples);
	json_break_line(&json, "  ");
	json_put_unsigned(&json, "throttles", health->throttles);
	for (size_t i = 0; i < AILMENTS; i++) {
		json_break_line(&json, "  ");
		put_finding(&json, ailments[i].key, &health->findings[i]);
	}
	json_break_line(&json, "  ");
	put_causes(&json, "omissions", &health->omissions);
	json_break_line(&json, "");
	json_end_object(&json);
	output_char(out, '\n');
}
