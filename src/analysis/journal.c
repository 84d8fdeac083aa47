#include "analysis/journal.h"

#include "base/lock.h"
#include "base/text.h"

enum {
	MOST_ENTRIES = 500 /* apart from health; warnings may take twice as many */
};

static void pass_on(const struct journal *journal, enum note_level level, const char *text)
{
	journal->original.show(journal->original.context, level, text);
}

static void take_note(void *context, enum note_level level, const char *text)
{
	struct journal *journal = context;
	HOLD(&journal->lock);
	bool is_health =
		journal->is_in_health && pthread_equal(journal->health_thread, pthread_self());
	struct journal_entry entry = { .text = NULL,
				       .level = level,
				       .is_health = is_health,
				       .was_shown = !journal->is_holding && !is_health };

	vec_for_each(known, &journal->entries)
		if (text_equals(known->text, text))
			return;
	if (entry.was_shown)
		pass_on(journal, level, text);
	if (!is_health && journal->entries.count >= MOST_ENTRIES * (level ? 1 : 2)) {
		journal->dropped += !entry.was_shown;
		return;
	}
	entry.text = strdup(text);
	if (entry.text && !vec_push(&journal->entries, entry))
		return;
	free(entry.text);
	if (!entry.was_shown) /* a spoilt screen is better than a lost warning */
		pass_on(journal, level, text);
}

void journal_open(struct journal *journal, struct notes *notes)
{
	*journal = (struct journal){ .notes = notes,
				     .original = *notes,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	notes->show = take_note;
	notes->context = journal;
}

void journal_release(struct journal *journal)
{
	vec_for_each(entry, &journal->entries) {
		if (!entry->was_shown)
			pass_on(journal, entry->level, entry->text);
		free(entry->text);
	}
	vec_release(&journal->entries);
	if (journal->notes) {
		journal->notes->show = journal->original.show;
		journal->notes->context = journal->original.context;
	}
	if (journal->dropped)
		note(journal->notes, NOTE_WARNING,
		     "%zu more messages came than the browser keeps; --stdio shows them all",
		     journal->dropped);
}

void journal_hold(struct journal *journal)
{
	HOLD(&journal->lock);
	journal->is_holding = true;
}

void journal_begin_health(struct journal *journal)
{
	HOLD(&journal->lock);
	size_t kept = 0;

	vec_for_each(entry, &journal->entries) {
		if (entry->is_health)
			free(entry->text);
		else
			journal->entries.items[kept++] = *entry;
	}
	journal->entries.count = kept;
	journal->is_in_health = true;
	journal->health_thread = pthread_self();
}

void journal_end_health(struct journal *journal)
{
	HOLD(&journal->lock);
	journal->is_in_health = false;
}

static int rank_of(const struct journal_entry *entry)
{
	return entry->level != NOTE_WARNING ? 2 : !entry->is_health;
}

void journal_visit(struct journal *journal,
		   void (*visit)(void *context, const struct journal_entry *entry), void *context)
{
	HOLD(&journal->lock);
	for (int rank = 0; rank <= 2; rank++)
		vec_for_each(entry, &journal->entries)
			if (rank_of(entry) == rank)
				visit(context, entry);
}
