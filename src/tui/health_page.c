#include "tui/health_page.h"

#include "output/health.h"
#include "tui/dialogs.h"

static void print_paragraph(struct output *out, const char *label, const char *text)
{
	output_text(out, label);
	output_name(out, text, 0);
	output_text(out, "\n\n");
}

void health_page_add_warning(struct output *text, const char *warning)
{
	print_paragraph(text, "Warning: ", warning);
}

static void print_note(void *out, const struct journal_entry *entry)
{
	if (entry->level == NOTE_WARNING)
		health_page_add_warning(out, entry->text);
	else
		print_paragraph(out, "Note: ", entry->text);
}

struct perch_error *health_page_show(struct browser *browser, struct output *text)
{
	AUTO(health_release) struct health health = {};

	journal_visit(browser->options.journal, print_note, text);
	TRY(health_examine(browser->outline.report->scope.machine, &health));
	output_text(text, "# In full\n");
	health_print(text, &health);
	return dialog_page(browser, "What is missing from this profile", text);
}
