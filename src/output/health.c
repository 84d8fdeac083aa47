#include "output/health.h"

#include <inttypes.h>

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
			if (cause->subject) {
				output_name(out, cause->subject, 0);
				output_text(out, ": ");
			}
			output_name(out, cause->text, 0);
			output_char(out, '\n');
		}
	}
	if (health->omissions.count)
		output_text(out, "Gaps of unknown size\n");
	vec_for_each(cause, &health->omissions.causes)
		output_printf(out, "  %7" PRIu64 "  %s\n", cause->count, cause->text);
}

static void print_member(struct output *out, const char *key, const char *text)
{
	output_printf(out, ", \"%s\": ", key);
	if (text)
		output_json_string(out, text);
	else
		output_text(out, "null");
}

/* Closes the array that the caller has opened. */
static void print_causes_json(struct output *out, const struct health_finding *finding)
{
	vec_for_each(cause, &finding->causes) {
		AUTO(memory_release) char *reason = strndup(cause->text, cause_length(cause));

		if (!reason) {
			out->os_code = error_out_of_memory.os_code;
			return;
		}
		output_printf(out, "%s\n    {\"count\": %" PRIu64,
			      cause == finding->causes.items ? "" : ",", cause->count);
		print_member(out, "object", cause->subject);
		print_member(out, "cause", reason);
		print_member(out, "remedy", remedy_of(cause));
		output_char(out, '}');
	}
	output_char(out, ']');
}

void health_print_json(struct output *out, const struct health *health)
{
	output_printf(out, "{\n  \"recording\": \"%s\",", states[health->recording].word);
	output_printf(out, "\n  \"samples\": %" PRIu64 ",\n  \"throttles\": %" PRIu64,
		      health->samples, health->throttles);
	for (size_t i = 0; i < AILMENTS; i++) {
		const struct health_finding *finding = &health->findings[i];

		output_printf(out,
			      ",\n  \"%s\": {\"count\": %" PRIu64 ", \"of\": %" PRIu64
			      ", \"percent\": %.3f, \"causes\": [",
			      ailments[i].key, finding->count, finding->out_of,
			      percent_of(finding->count, finding->out_of));
		print_causes_json(out, finding);
		output_char(out, '}');
	}
	output_text(out, ",\n  \"omissions\": [");
	print_causes_json(out, &health->omissions);
	output_text(out, "\n}\n");
}
