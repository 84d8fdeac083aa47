/* analysis/journal.h: keeps the notes of a command that fills the terminal or never ends. */
#pragma once

#include <pthread.h>

#include "base/notes.h"
#include "base/vec.h"

struct journal_entry {
	char *text;
	enum note_level level;
	bool is_health, was_shown;
};

/* A zeroed one is closed. */
struct journal {
	struct notes *notes, original;
	pthread_mutex_t lock;
	/* Under the lock: */
	VEC(struct journal_entry) entries;
	size_t dropped;
	bool is_holding, is_in_health;
	pthread_t health_thread;
};

/* From now on it sees all of @notes, and passes on each distinct one. It must not move. */
void journal_open(struct journal *journal, struct notes *notes);
/* Passes on what it has held back, the last health warnings included. */
void journal_release(struct journal *journal);

/* Holds the notes back from now on. */
void journal_hold(struct journal *journal);
/* This thread's notes between the two are health warnings: they are held, and replace the last. */
void journal_begin_health(struct journal *journal);
void journal_end_health(struct journal *journal);

/* Calls visit() for each entry: the health warnings, the other warnings, and then the rest. */
void journal_visit(struct journal *journal,
		   void (*visit)(void *context, const struct journal_entry *entry), void *context);
