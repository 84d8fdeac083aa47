/* api/caller.c: reads sized options, and brings warnings to the caller's thread. */
#include "api/caller.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>

enum {
	LARGEST_OPTIONS = 4096
};

/* How every struct of options starts. */
struct common_options {
	uint64_t size;
	perch_warning_fn *on_warning;
	void *warning_context;
	uint64_t flags;
};

static struct perch_error *too_new(void)
{
	return error_with_code(E2BIG,
			       error_new("zero what is not used, or install a newer libperch",
					 "the options ask for what libperch " PERCH_VERSION
					 " does not know"));
}

struct perch_error *caller_options(void *ours, size_t size, const void *given, uint64_t known_flags)
{
	struct common_options common;
	uint64_t given_size;

	memset(ours, 0, size);
	if (!given)
		return NULL;
	memcpy(&given_size, given, sizeof(given_size));
	if (given_size < sizeof(given_size) || given_size > LARGEST_OPTIONS ||
	    given_size % sizeof(void *))
		return error_with_code(EINVAL, error_new("set it to the sizeof their struct",
							 "the options give their size as %" PRIu64,
							 given_size));
	for (size_t i = size; i < given_size; i++)
		if (((const char *)given)[i])
			return too_new();
	memcpy(ours, given, MIN(size, given_size));
	memcpy(&common, ours, sizeof(common));
	return common.flags & ~known_flags ? too_new() : NULL;
}

struct perch_error *caller_must_give(bool is_there, const char *what)
{
	return is_there ? NULL : error_with_code(EINVAL, error_new(NULL, "no %s was given", what));
}

struct perch_error *caller_events(struct event_list *list, const char *text)
{
	locale_t theirs = uselocale(NEED(newlocale(LC_ALL_MASK, "C", NULL)));
	struct perch_error *error = event_list_parse(list, text);

	freelocale(uselocale(theirs));
	return error;
}

static void hold(void *context, enum note_level level UNUSED, const char *text)
{
	struct warnings *warnings = context;

	pthread_mutex_lock(&warnings->lock);
	bytes_put(&warnings->waiting, text, strlen(text) + 1);
	pthread_mutex_unlock(&warnings->lock);
}

void warnings_open(struct warnings *warnings, const void *options)
{
	struct common_options common;

	memcpy(&common, options, sizeof(common));
	*warnings = (struct warnings){
		.notes = { .verbosity = NOTE_WARNING, .show = hold, .context = warnings },
		.hear = common.on_warning,
		.context = common.warning_context,
		.lock = PTHREAD_MUTEX_INITIALIZER
	};
}

static struct bytes take_waiting(struct warnings *warnings)
{
	pthread_mutex_lock(&warnings->lock);
	struct bytes taken = warnings->waiting;

	warnings->waiting = (struct bytes){};
	pthread_mutex_unlock(&warnings->lock);
	return taken;
}

struct perch_error *warnings_deliver(struct warnings *warnings, struct perch_error *error)
{
	AUTO(bytes_release) struct bytes texts = take_waiting(warnings);

	for (size_t at = 0; at < texts.size;) {
		const char *text = (const char *)texts.data + at;

		if (warnings->hear)
			warnings->hear(warnings->context, text);
		else if (!error)
			error = error_new(NULL, "%s", text);
		at += strlen(text) + 1;
	}
	return error ?: bytes_check(&texts);
}

void warnings_release(struct warnings *warnings)
{
	bytes_release(&warnings->waiting);
}
