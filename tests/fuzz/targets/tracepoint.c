/* A tracepoint's format file, then a NUL and a payload to print by it. */
#include "fuzz.h"
#include "tracefmt/print_format.h"

static const char *find_function(void *context UNUSED, uint64_t address, uint64_t *start)
{
	*start = address / 16 * 16;
	return address & 1 ? "function" : NULL;
}

static struct perch_error *print(struct span text, struct span payload,
				 struct trace_machine machine)
{
	AUTO(tracing_release) struct tracing tracing = {};
	struct trace_printer printer = { &tracing, find_function,
					 .text = output_to(OUTPUT_TO_MEMORY) };
	struct trace_format format = { .machine = machine };
	struct print_format parsed;

	TRY(trace_format_parse(&format, text, &tracing.arena));
	TRY(print_format_parse(&parsed, &format, &tracing.arena));
	print_format_apply(&printer, &parsed, payload);
	output_release(&printer.text);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size, false);

	cursor_string(&c);
	if (!c.overrun)
		error_free(print((struct span){ data, size },
				 (struct span){ c.pos, cursor_left(&c) },
				 (struct trace_machine){ size & 1, size & 2 ? 4 : 8 }));
	return 0;
}
