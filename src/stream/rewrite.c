/* Builds the chain of steps that the options ask for, and runs it. */
#include "stream/rewrite.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/path.h"
#include "data/output_claim.h"
#include "stream/stage.h"

static const struct step_type *const chain[] = {
	&sched_stat_step, &cut_step,  &build_ids_step, &digest_step,
	&compat_step,	  &join_step, &edit_step,      &output_step,
};

struct rewrite {
	struct output_claim *claim;
	struct recording output;
	struct step steps[COUNT_OF(chain)];
	size_t step_count;
	bool input_is_folder;
};

struct perch_error *step_pass_changed(struct step *step, struct record *record)
{
	step->scratch.size = 0;
	record_emit(&step->scratch, &record->event->attr, record);
	if (step->scratch.size > RECORD_MAX_SIZE)
		return error_new(NULL,
				 "the record at byte %" PRIu64 " would pass the limit of %d bytes",
				 record->offset, RECORD_MAX_SIZE);
	TRY(bytes_check(&step->scratch));
	record->bytes = bytes_span(&step->scratch);
	return step_pass(step, record);
}

bool rewrite_needs_time_order(const struct rewrite_options *options)
{
	for (size_t i = 0; i < COUNT_OF(chain); i++)
		if (chain[i]->is_wanted && chain[i]->is_wanted(options))
			return true;
	return false;
}

struct perch_error *rewrite_new(const struct rewrite_options *options,
				const struct recording *input, struct rewrite **made)
{
	AUTO(rewrite_release) struct rewrite *rewrite = NEED(calloc(1, sizeof(*rewrite)));
	const struct output_inputs inputs = { .paths = { options->input_path } };
	struct stat status;

	TRY(output_claim_take(options->output_path, OUTPUT_RECORDING, &inputs, &rewrite->claim));
	rewrite->input_is_folder =
		path_status(options->input_path, STDIN_FILENO, &status) && S_ISDIR(status.st_mode);
	TRY(recording_copy(&rewrite->output, input));
	for (size_t i = 0; i < COUNT_OF(chain); i++) {
		struct step *step = &rewrite->steps[rewrite->step_count];

		if (chain[i]->is_wanted && !chain[i]->is_wanted(options))
			continue;
		*step = (struct step){ .type = chain[i],
				       .next = step + 1,
				       .options = options,
				       .input = input,
				       .output = &rewrite->output };
		step->state = NEED(calloc(1, chain[i]->state_size));
		rewrite->step_count++;
		if (step->type->start)
			TRY(step->type->start(step));
	}
	*made = TAKE(rewrite);
	return NULL;
}

void rewrite_free(struct rewrite *rewrite)
{
	for (size_t i = 0; i < rewrite->step_count; i++) {
		struct step *step = &rewrite->steps[i];

		if (step->type->release)
			step->type->release(step);
		bytes_release(&step->scratch);
		free(step->state);
	}
	recording_release(&rewrite->output);
	output_claim_release(&rewrite->claim);
	free(rewrite);
}

struct perch_error *rewrite_feed(struct rewrite *rewrite, const struct record *record)
{
	/* A round of one of the folder's files does not hold for their merger. */
	if (rewrite->input_is_folder && record->type == PERF_RECORD_FINISHED_ROUND)
		return NULL;
	return rewrite->steps[0].type->feed(&rewrite->steps[0], record);
}

struct perch_error *rewrite_finish(struct rewrite *rewrite)
{
	for (size_t i = 0; i < rewrite->step_count; i++)
		if (rewrite->steps[i].type->finish)
			TRY(rewrite->steps[i].type->finish(&rewrite->steps[i]));
	return NULL;
}
