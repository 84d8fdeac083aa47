#include "cli/records.h"

#include "output/raw_dump.h"
#include "output/record_counts.h"

struct perch_error *records_print(struct input *input, const struct naming_args *naming, bool dumps)
{
	TRY(input_start_machine(input, naming, (struct machine_options){ .without_names = true }));
	AUTO(record_counts_release) struct record_counts counts = { .machine = input->machine };
	struct raw_dump dump = { &input->invocation->out, input->machine };
	struct analysis resolved = raw_dump_analysis(&dump);
	struct analyzer analyzer = { .analysis = record_counts_analysis(&counts) };

	if (dumps) {
		analyzer.analysis.next = &resolved;
		TRY(stream_add(&input->stream, &raw_dump_stage, &dump));
	}
	TRY(stream_add(&input->stream, &analyze_stage, &analyzer));
	TRY(input_run(input, NULL));
	record_counts_print(dump.out, &counts, input->recording);
	return NULL;
}
