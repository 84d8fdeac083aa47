#include "output/findings.h"

#include "output/table.h"

enum {
	NAME_WIDTH = 20,
	STATUS_WIDTH = 9,
};

static void print_status(struct output *out, enum finding_status status,
			 const struct findings_style *style)
{
	static const char *const colours[FINDING_SKIPPED + 1] = {
		[FINDING_WORKS] = "\033[32m",
		[FINDING_LIMITED] = "\033[33m",
		[FINDING_FAILS] = "\033[31m",
	};
	bool is_coloured = style->has_colour && colours[status];

	output_printf(out, "%s%-*s%s", is_coloured ? colours[status] : "", STATUS_WIDTH,
		      style->words[status], is_coloured ? "\033[0m" : "");
}

void finding_print(struct output *out, const struct finding *finding,
		   const struct findings_style *style)
{
	output_printf(out, "%-*s", NAME_WIDTH, finding->name);
	if (finding->status != FINDING_FACT)
		print_status(out, finding->status, style);
	output_line(out, "%s", finding->detail);
	if (finding->remedy)
		output_line(out, "%*s%-*s%s", NAME_WIDTH, "", STATUS_WIDTH,
			    "fix:", finding->remedy);
}

void findings_print_json(struct output *out, const struct findings *findings,
			 const struct findings_style *style)
{
	static const struct table_column columns[] = {
		{ .key = "name" }, { .key = "status" }, { .key = "detail" }, { .key = "fix" }
	};
	AUTO(output_table_release) struct output_table table = {};

	output_table_add_columns(&table, columns, COUNT_OF(columns));
	vec_for_each(finding, &findings->all) {
		output_table_name(&table, finding->name);
		output_table_name(&table, style->words[finding->status]);
		output_table_name(&table, finding->detail);
		output_table_name(&table, finding->remedy);
	}
	output_table_print_json(out, &table);
}
