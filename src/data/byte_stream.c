/* data/byte_stream.c: opening a recording, and reading its bytes. */
#include "data/byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "base/work.h"

enum {
	BLOCKS_AHEAD = 6,
	WORTH_A_THREAD = 16 * BLOCK_SIZE,
};

/* A ring of requests, which the thread serves in turn. */
struct read_ahead {
	struct request {
		struct block *block;
		uint64_t offset;
		ssize_t size; /* wanted, then got */
		int os_code;
	} requests[BLOCKS_AHEAD];
	size_t oldest;
	int fd;
	sem_t asked, served;
	_Atomic bool must_stop;
	struct job job;
};

static struct perch_error *cannot_read(const struct source *source, int os_code)
{
	return error_os(os_code, NULL, "cannot read %s", source->name);
}

static struct perch_error *examine(struct source *source)
{
	struct stat status;

	if (fstat(source->fd, &status) != 0)
		return cannot_read(source, errno);
	if (isatty(source->fd))
		return error_new("name a recording with -i, or pipe one in", "%s is a terminal",
				 source->name);
	source->is_file = S_ISREG(status.st_mode);
	source->size = status.st_size;
	if (source->is_file)
		source->modified = status.st_mtim;
	return NULL;
}

struct perch_error *source_open(struct source *source, const char *path, struct block_pool *pool)
{
	bool is_standard_input = text_equals(path, "-");
	char *name;

	*source = (struct source){ .fd = -1, .pool = pool };
	if (asprintf(&name, is_standard_input ? "standard input" : "'%s'", path) < 0)
		return error_no_memory();
	source->name = name;
	source->fd = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (source->fd < 0)
		return error_os(errno, errno == ENOENT ? "make one with 'perch record'" : NULL,
				"cannot open recording %s", name);
	return examine(source);
}

struct perch_error *source_read(struct source *source, uint64_t offset, uint64_t size,
				struct bytes *bytes)
{
	void *room;
	ssize_t got;

	if (source->is_file)
		size = offset < source->size ? MIN(size, source->size - offset) : 0;
	room = NEED(bytes_extend(bytes, size));
	got = fd_read_at(source->fd, room, size, source->is_file ? (off_t)offset : -1);
	if (got < 0)
		return cannot_read(source, errno);
	bytes->size -= size - got;
	return NULL;
}

struct perch_error *source_spool(struct source *source, struct span start)
{
	const char *folder = getenv("TMPDIR") ?: "/tmp";
	AUTO(fd_release) int copy = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	AUTO(bytes_release) struct bytes chunk = {};

	for (struct span next = start; next.size; next = bytes_span(&chunk)) {
		if (copy < 0 || !fd_write_all(copy, next.data, next.size))
			return error_os(errno, "save it as a file first, or set TMPDIR",
					"cannot keep a copy of %s in '%s'", source->name, folder);
		chunk.size = 0;
		TRY(source_read(source, 0, BLOCK_SIZE, &chunk));
	}
	close(source->fd);
	source->fd = fd_take(&copy);
	return examine(source);
}

static struct perch_error *serve(void *context)
{
	struct read_ahead *ahead = context;

	for (size_t i = 0;; i++) {
		struct request *request = &ahead->requests[i % BLOCKS_AHEAD];

		TEMP_FAILURE_RETRY(sem_wait(&ahead->asked));
		if (ahead->must_stop)
			return NULL;
		request->size =
			fd_read_at(ahead->fd, request->block->data, request->size, request->offset);
		request->os_code = errno;
		sem_post(&ahead->served);
	}
}

static struct perch_error *ask(struct source *source, struct request *request, uint64_t offset)
{
	request->block = NEED(block_take(source->pool));
	request->offset = MIN(offset, source->end);
	request->size = MIN(BLOCK_SIZE, source->end - request->offset);
	sem_post(&source->ahead->asked);
	return NULL;
}

static void stop_reading_ahead(struct source *source)
{
	struct read_ahead *ahead = TAKE(source->ahead);

	if (!ahead)
		return;
	ahead->must_stop = true;
	sem_post(&ahead->asked);
	error_free(job_wait(&ahead->job));
	for (size_t i = 0; i < BLOCKS_AHEAD; i++)
		block_drop(source->pool, ahead->requests[i].block);
	sem_destroy(&ahead->asked);
	sem_destroy(&ahead->served);
	free(ahead);
}

struct perch_error *source_read_ahead(struct source *source)
{
	struct read_ahead *ahead;

	if (!source->is_file || source->end - source->next < WORTH_A_THREAD || work_cpu_count() < 2)
		return NULL;
	ahead = source->ahead = NEED(calloc(1, sizeof(*ahead)));
	ahead->fd = source->fd;
	sem_init(&ahead->asked, 0, 0);
	sem_init(&ahead->served, 0, 0);
	for (size_t i = 0; i < BLOCKS_AHEAD; i++)
		TRY(ask(source, &ahead->requests[i], source->next + i * BLOCK_SIZE));
	return job_start(&ahead->job, serve, ahead);
}

static struct perch_error *feed_from_ahead(struct source *source, struct feed *feed)
{
	struct read_ahead *ahead = source->ahead;
	struct request *request = &ahead->requests[ahead->oldest++ % BLOCKS_AHEAD];

	TEMP_FAILURE_RETRY(sem_wait(&ahead->served));
	if (request->size < 0)
		return cannot_read(source, request->os_code);
	feed_continue_in(feed, source->pool, TAKE(request->block), request->size);
	source->next += request->size;
	if (request->size == BLOCK_SIZE)
		return ask(source, request, request->offset + (uint64_t)BLOCKS_AHEAD * BLOCK_SIZE);
	stop_reading_ahead(source);
	return NULL;
}

void source_select(struct source *source, uint64_t start, uint64_t end)
{
	source->next = start;
	source->end = end;
}

struct perch_error *source_feed(struct source *source, struct feed *feed)
{
	size_t wanted;
	ssize_t got;

	if (source->ahead)
		return feed_from_ahead(source, feed);
	if (source->before_wait && !source->is_file &&
	    poll(&(struct pollfd){ source->fd, POLLIN }, 1, 0) == 0)
		TRY(source->before_wait(source->context));
	TRY(feed_make_room(feed, source->pool));
	wanted = MIN(feed_room(feed), source->end - source->next);
	got = source->is_file ? fd_read_at(source->fd, feed->end, wanted, source->next)
			      : TEMP_FAILURE_RETRY(read(source->fd, feed->end, wanted));
	if (got < 0)
		return cannot_read(source, errno);
	feed->end += got;
	source->next += got;
	return NULL;
}

void source_close(struct source *source)
{
	stop_reading_ahead(source);
	fd_release(&source->fd);
	free((char *)source->name);
}
