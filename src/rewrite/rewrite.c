/* Builds the chain of steps that the options ask for, and runs it. */
#include "rewrite/rewrite.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/path.h"
#include "rewrite/step.h"

static const struct step_type *const chain[] = {
	&sched_stat_step, &cut_step,  &build_ids_step, &digest_step,
	&compat_step,	  &join_step, &edit_step,      &output_step,
};

struct rewrite {
	struct recording output;
	struct step steps[COUNT_OF(chain)];
	size_t step_count;
	bool input_is_folder;
};

struct perch_error *step_pass_changed(struct step *step, struct item *item)
{
	step->scratch.size = 0;
	record_emit(&step->scratch, &item->event->attr, &item->record);
	if (step->scratch.size > RECORD_MAX_SIZE)
		return error_new(NULL,
				 "the record at byte %" PRIu64 " would pass the limit of %d bytes",
				 item->offset, RECORD_MAX_SIZE);
	TRY(bytes_check(&step->scratch));
	item->record.bytes = bytes_span(&step->scratch);
	return step_pass(step, item);
}

bool rewrite_needs_time_order(const struct rewrite_options *options)
{
	for (size_t i = 0; i < COUNT_OF(chain); i++)
		if (chain[i]->is_wanted && chain[i]->is_wanted(options))
			return true;
	return false;
}

static struct perch_error *protect_input(const struct stat *input, const char *output_path)
{
	static const char remedy[] = "choose another name with -o";
	char old_path[PATH_MAX + sizeof(".old")], path[PATH_MAX];
	struct stat output, other;

	if (!path_status(output_path, STDOUT_FILENO, &output) || !S_ISREG(output.st_mode))
		return NULL;
	if (is_same_file(input, &output))
		return error_new(remedy, "the output '%s' is the same file as the input",
				 output_path);
	if (!realpath(output_path, path))
		return NULL;
	snprintf(old_path, sizeof(old_path), "%s.old", path);
	if (output.st_size && lstat(old_path, &other) == 0 && is_same_file(input, &other))
		return error_new(remedy, "keeping the older '%s' as .old would overwrite the input",
				 output_path);
	if (stat(dirname(path), &other) == 0 && is_same_file(input, &other))
		return error_new(remedy, "the output '%s' is part of the input", output_path);
	return NULL;
}

struct perch_error *rewrite_new(const struct rewrite_options *options,
				const struct recording *input, struct rewrite **made)
{
	AUTO(rewrite_release) struct rewrite *rewrite = NEED(calloc(1, sizeof(*rewrite)));
	struct stat status = {};

	if (path_status(options->input_path, STDIN_FILENO, &status))
		TRY(protect_input(&status, options->output_path));
	rewrite->input_is_folder = S_ISDIR(status.st_mode);
	TRY(recording_copy(&rewrite->output, input));
	for (size_t i = 0; i < COUNT_OF(chain); i++) {
		struct step *step = &rewrite->steps[rewrite->step_count];

		if (chain[i]->is_wanted && !chain[i]->is_wanted(options))
			continue;
		*step = (struct step){ chain[i], step + 1, options, input, &rewrite->output };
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
	free(rewrite);
}

struct perch_error *rewrite_feed(struct rewrite *rewrite, const struct item *item)
{
	/* A round of one of the folder's files does not hold for their merger. */
	if (rewrite->input_is_folder && item->record.type == PERF_RECORD_FINISHED_ROUND)
		return NULL;
	return rewrite->steps[0].type->feed(&rewrite->steps[0], item);
}

struct perch_error *rewrite_finish(struct rewrite *rewrite)
{
	for (size_t i = 0; i < rewrite->step_count; i++)
		if (rewrite->steps[i].type->finish)
			TRY(rewrite->steps[i].type->finish(&rewrite->steps[i]));
	return NULL;
}
