/* symbol/debuginfod.c: calls libdebuginfod, which is loaded on first use. */
#include "symbol/debuginfod.h"

#include <errno.h>

#include "base/lock.h"
#include "base/optional.h"

/* Declared here, so that building needs no part of the library. */
typedef struct debuginfod_client debuginfod_client;
typedef int debuginfod_finder(debuginfod_client *, const unsigned char *id, int size, char **path);
debuginfod_finder debuginfod_find_debuginfo, debuginfod_find_executable;
debuginfod_client *debuginfod_begin(void);
void debuginfod_end(debuginfod_client *);
void debuginfod_set_progressfn(debuginfod_client *, int (*)(debuginfod_client *, long, long));
void debuginfod_set_user_data(debuginfod_client *, void *);
void *debuginfod_get_user_data(debuginfod_client *);
const char *debuginfod_get_url(debuginfod_client *);

#define FUNCTION(name) OPTIONAL_FUNCTION(optional_open(OPTIONAL_DEBUGINFOD), name)

/* Calls it, or gives @otherwise if the library is too old to have it. */
#define CALL(name, otherwise, ...) \
	({ \
		__auto_type function_ = FUNCTION(name); \
		function_ ? function_(__VA_ARGS__) : (otherwise); \
	})

struct download {
	const struct debuginfod_request *request;
	bool was_announced;
};

/* Also called while it waits for an answer, or tidies its cache: there is no URL then. */
static int announce(debuginfod_client *client, long done UNUSED, long total UNUSED)
{
	struct download *download = CALL(debuginfod_get_user_data, NULL, client);
	const char *url = CALL(debuginfod_get_url, NULL, client);

	if (!download)
		return 0;
	if (url && !download->was_announced)
		note(download->request->notes, NOTE_INFO, "downloading %s for %s", url,
		     download->request->subject);
	download->was_announced |= url != NULL;
	return 0;
}

static void start(struct debuginfod *debuginfod, const struct notes *notes)
{
	debuginfod->has_started = true;
	if (!optional_open(OPTIONAL_DEBUGINFOD)) {
		AUTO(error_release)
		struct perch_error *missing =
			optional_missing(OPTIONAL_DEBUGINFOD, "DEBUGINFOD_URLS");

		note(notes, NOTE_INFO, "%s", missing->message);
		return;
	}
	debuginfod->client = CALL(debuginfod_begin, NULL);
	if (debuginfod->client)
		CALL(debuginfod_set_progressfn, (void)0, debuginfod->client, announce);
}

static void stop(struct debuginfod *debuginfod)
{
	if (debuginfod->client)
		CALL(debuginfod_end, (void)0, TAKE(debuginfod->client));
}

static bool means_unreachable(int os_code)
{
	return os_code == ECONNREFUSED || os_code == EHOSTUNREACH || os_code == ETIME;
}

char *debuginfod_fetch(struct debuginfod *debuginfod, const struct debuginfod_request *request)
{
	const char *urls = getenv("DEBUGINFOD_URLS") ?: "";
	struct download download = { .request = request };
	char *path = NULL, reason[128];

	if (!urls[strspn(urls, " ")] || !request->id->size)
		return NULL;
	HOLD(&debuginfod->lock);
	if (!debuginfod->has_started)
		start(debuginfod, request->notes);
	if (!debuginfod->client)
		return NULL;

	__auto_type find = request->wants_debug ? FUNCTION(debuginfod_find_debuginfo)
						: FUNCTION(debuginfod_find_executable);
	CALL(debuginfod_set_user_data, (void)0, debuginfod->client, &download);
	int fd = find ? find(debuginfod->client, request->id->bytes, request->id->size, &path)
		      : -ENOSYS;
	if (fd >= 0) {
		close(fd);
		return path;
	}
	/* Otherwise each dso would wait out the same timeout. */
	if (means_unreachable(-fd)) {
		note(request->notes, NOTE_INFO, "cannot reach the servers in DEBUGINFOD_URLS: %s",
		     strerror_r(-fd, reason, sizeof(reason)));
		stop(debuginfod);
	} else {
		note(request->notes, NOTE_DETAIL, "debuginfod has nothing for %s: %s",
		     request->subject, strerror_r(-fd, reason, sizeof(reason)));
	}
	return NULL;
}

void debuginfod_release(struct debuginfod *debuginfod)
{
	stop(debuginfod);
	pthread_mutex_destroy(&debuginfod->lock);
}
