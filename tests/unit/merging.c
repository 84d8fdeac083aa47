/* An analysis that is merged from pieces gives the same output as one that saw every batch. */
#include "analysis/flame/collect.h"
#include "analysis/record_counts.h"
#include "analysis/thread_counts.h"
#include "output/export/formats.h"
#include "output/flame/page.h"
#include "output/record_counts.h"
#include "output/report_text.h"
#include "output/thread_counts.h"
#include "stream/file_source.h"
#include "stream/stages/analyze.h"
#include "unit.h"

/* Instance 0 is the first piece, into which the others are merged. The last gets everything. */
enum {
	PIECES = 4,
	WHOLE = PIECES,
	INSTANCES
};

struct trial {
	struct file_source file;
	struct stream stream;
	struct analysis analyses[INSTANCES];
	struct output texts[INSTANCES];
	uint64_t seen, per_piece;
};

static const char *const recordings[] = { "frame-pointers", "group", "off-cpu", "threads",
					  "unwound" };

static struct perch_error *deal(void *state, const struct resolved_batch *batch)
{
	struct trial *trial = state;

	for (size_t i = 0; i < MAX(batch->count, 1); i++) {
		size_t piece = trial->seen++ / trial->per_piece;
		struct resolved_batch one = *batch;

		if (batch->count)
			one = (struct resolved_batch){ .samples = batch->samples + i, .count = 1 };
		TRY(analysis_add(&trial->analyses[MIN(piece, PIECES - 1)], &one));
	}
	return analysis_add(&trial->analyses[WHOLE], batch);
}

static void open_trial(struct trial *trial, const char *name, enum callchain_form form)
{
	char path[4096];
	struct batch batch;

	snprintf(path, sizeof(path), PROJECT_ROOT "/tests/released/0.1.0/%s.data", name);
	*trial = (struct trial){};
	assert_ok(file_source_open(&trial->file, (struct reader_options){ .path = path }));
	do {
		assert_ok(reader_next(trial->file.reader, &batch));
		trial->per_piece += batch.count;
	} while (batch.count);
	trial->per_piece /= PIECES;
	file_source_release(&trial->file);
	assert_ok(file_source_open(&trial->file, (struct reader_options){ .path = path }));
	trial->stream = stream_from(&trial->file.source, NULL);
	assert_ok(stream_open_machine(&trial->stream,
				      (struct machine_options){ .callchains = form }));
	trial->texts[0] = trial->texts[WHOLE] = output_to(OUTPUT_TO_MEMORY);
}

static void run_trial(struct trial *trial)
{
	static const struct analysis_type dealer = { .add = deal };
	struct analyzer analyzer = {
		.analysis = { .type = &dealer, .state = trial, .wants_records = true }
	};
	const struct analysis *first = trial->analyses;

	assert_ok(stream_add(&trial->stream, &analyze_stage, &analyzer));
	assert_ok(stream_run(&trial->stream));
	assert_true(trial->seen > 2 * trial->per_piece);
	for (size_t i = 1; i < PIECES; i++)
		assert_ok(first->type->merge(first->state, trial->analyses[i].state));
	assert_ok(analysis_finish(first));
	assert_ok(analysis_finish(&trial->analyses[WHOLE]));
}

static void close_trial(struct trial *trial)
{
	assert_true(trial->texts[WHOLE].size > 0);
	assert_int_equal(trial->texts[0].size, trial->texts[WHOLE].size);
	assert_memory_equal(trial->texts[0].data, trial->texts[WHOLE].data, trial->texts[0].size);
	output_release(&trial->texts[0]);
	output_release(&trial->texts[WHOLE]);
	stream_release(&trial->stream);
	file_source_release(&trial->file);
}

TEST(a_histogram_merges)
{
	for (size_t r = 0; r < COUNT_OF(recordings); r++) {
		struct report_options options = { .columns.with_children = true };
		struct histogram later[PIECES];
		struct selection everything = {};
		struct report reports[2];
		struct trial trial;

		open_trial(&trial, recordings[r], CALLCHAIN_MARKED);
		for (size_t i = 0; i < 2; i++) {
			assert_ok(report_plan(&reports[i], &options, trial.stream.input));
			assert_ok(report_start(&reports[i], trial.stream.machine, &everything));
			trial.analyses[i * WHOLE] = histogram_analysis(&reports[i].histogram);
		}
		for (size_t i = 1; i < PIECES; i++) {
			assert_ok(histogram_init(&later[i], &reports->histogram.options,
						 &reports->scope));
			trial.analyses[i] = histogram_analysis(&later[i]);
		}
		run_trial(&trial);
		for (size_t i = 0; i < 2; i++) {
			assert_ok(report_name(&reports[i]));
			assert_ok(report_print(&trial.texts[i * WHOLE], &reports[i],
					       &(struct report_style){}));
			report_release(&reports[i]);
		}
		for (size_t i = 1; i < PIECES; i++)
			histogram_release(&later[i]);
		close_trial(&trial);
	}
}

static void check_export(const char *recording, bool keeps_order, export_writer *write)
{
	struct export_samples samples[INSTANCES];
	struct trial trial;

	open_trial(&trial, recording, CALLCHAIN_FROM_LEAF);
	for (size_t i = 0; i < INSTANCES; i++) {
		samples[i] = (struct export_samples){ .options.keeps_order = keeps_order,
						      .machine = trial.stream.machine,
						      .recording = trial.stream.input };
		trial.analyses[i] = export_analysis(&samples[i]);
	}
	run_trial(&trial);
	for (size_t i = 0; i < INSTANCES; i++) {
		if (i % WHOLE == 0)
			assert_ok(write(&trial.texts[i], &samples[i]));
		export_samples_release(&samples[i]);
	}
	close_trial(&trial);
}

TEST(an_export_merges)
{
	for (size_t r = 0; r < COUNT_OF(recordings); r++) {
		check_export(recordings[r], true, export_firefox);
		check_export(recordings[r], false, export_pprof);
	}
}

static void check_flame(const char *recording, bool is_summed)
{
	struct flame_graph graphs[2] = { { .title = "", .is_summed = is_summed },
					 { .title = "", .is_summed = is_summed } };
	struct flame_collector collectors[INSTANCES];
	struct trial trial;

	open_trial(&trial, recording, CALLCHAIN_FROM_LEAF);
	for (size_t i = 0; i < 2; i++)
		assert_ok(flame_graph_init(&graphs[i]));
	for (size_t i = 0; i < INSTANCES; i++) {
		collectors[i] = (struct flame_collector){ .graph = &graphs[i / WHOLE],
							  .machine = trial.stream.machine };
		trial.analyses[i] = flame_analysis(&collectors[i]);
	}
	run_trial(&trial);
	for (size_t i = 0; i < 2; i++) {
		assert_ok(flame_write_page(&trial.texts[i * WHOLE], &graphs[i], UINT64_MAX, NULL));
		flame_graph_release(&graphs[i]);
	}
	for (size_t i = 0; i < INSTANCES; i++)
		flame_collector_release(&collectors[i]);
	close_trial(&trial);
}

TEST(a_flame_graph_merges)
{
	for (size_t r = 0; r < COUNT_OF(recordings); r++) {
		check_flame(recordings[r], false);
		check_flame(recordings[r], true);
	}
}

TEST(counts_of_records_merge)
{
	struct record_counts counts[INSTANCES];
	struct trial trial;

	open_trial(&trial, "group", CALLCHAIN_NONE);
	for (size_t i = 0; i < INSTANCES; i++) {
		counts[i] = (struct record_counts){ .machine = trial.stream.machine };
		trial.analyses[i] = record_counts_analysis(&counts[i]);
	}
	run_trial(&trial);
	for (size_t i = 0; i < INSTANCES; i++) {
		if (i % WHOLE == 0)
			record_counts_print(&trial.texts[i], &counts[i], trial.stream.input);
		record_counts_release(&counts[i]);
	}
	close_trial(&trial);
}

TEST(counts_of_threads_merge)
{
	struct thread_counts counts[INSTANCES];
	struct trial trial;

	open_trial(&trial, "threads", CALLCHAIN_NONE);
	for (size_t i = 0; i < INSTANCES; i++) {
		counts[i] = (struct thread_counts){ .recording = trial.stream.input };
		trial.analyses[i] = thread_counts_analysis(&counts[i]);
	}
	run_trial(&trial);
	assert_true(counts[0].threads.entries.count > 0);
	assert_int_equal(counts[0].sampled.entries.count, counts[WHOLE].sampled.entries.count);
	for (size_t i = 0; i < INSTANCES; i++) {
		if (i % WHOLE == 0)
			thread_counts_print(&trial.texts[i], &counts[i], false);
		thread_counts_release(&counts[i]);
	}
	close_trial(&trial);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_histogram_merges),
		cmocka_unit_test(an_export_merges),
		cmocka_unit_test(a_flame_graph_merges),
		cmocka_unit_test(counts_of_records_merge),
		cmocka_unit_test(counts_of_threads_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
