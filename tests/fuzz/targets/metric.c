/* Each line is a -M argument or a bare expression: it is compiled, bound to events and evaluated.
 */
#include "metric/metric.h"

#include <assert.h>
#include <math.h>

#include "fuzz.h"
#include "mock_machine.h"

static struct perch_error *evaluate(const struct metric *metric)
{
	static const double counts[] = { 7, 0, 1e19, 3, NAN };
	static const struct attr raw = { .type = PERF_TYPE_RAW };
	size_t count = metric->operand_count;
	AUTO(arena_release) struct arena arena = {};
	struct metric_event *events = NEED(arena_new(&arena, struct metric_event, count + 1));
	size_t *positions = NEED(arena_new(&arena, size_t, count + 1));
	double *totals = NEED(arena_new(&arena, double, count + 1));

	for (size_t i = 0; i < count; i++) {
		const char *name = metric->operands[i];

		events[i] = (struct metric_event){ name, tool_from_name(name) ? NULL : &raw, name };
		totals[i] = counts[i % COUNT_OF(counts)];
	}
	TRY(metric_bind(metric, events, count, positions));
	assert(!isinf(metric_value(metric, positions, totals)));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(metric_list_release) struct metric_list list = { .is_cpu_wide = size % 2 };
	AUTO(memory_release) char *text = strndup((const char *)data, size);
	size_t number = 0;

	mock_machine_use();
	for (char *rest = text, *line; (line = text_next_line(&rest));) {
		AUTO(error_release) struct perch_error *error = metric_list_parse(&list, line);

		if (error && !strchr(line, '='))
			error_free(metric_list_parse(
				&list, arena_printf(&list.arena, "m%zu=%s", number++, line)));
	}
	vec_for_each(metric, &list.metrics)
		error_free(evaluate(metric));
	return 0;
}
