/* data/byte_stream.c: opening a recording, and reading its bytes. */
#include "data/byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/loop.h"
#include "base/memory.h"
#include "base/text.h"

enum {
	MOST_AHEAD = 16,
	AHEAD_PER_WORKER = 8, /* besides the one that the reader reads itself */
	WORTH_READING_AHEAD = 4 * BLOCK_SIZE,
	PIPE_SIZE = 1 << 20, /* the most that needs no privilege */
};

/* Too short to see, but long enough that a writer which keeps up is not taken for idle. */
#define PATIENCE_NS (20 * NS_PER_MS)

struct read_ahead {
	struct pool *workers;
	struct index_layout layout;
	size_t count, oldest;
	struct read_request {
		const struct byte_stream *input;
		struct calls call;
		struct block *block;
		uint64_t offset;
		ssize_t size; /* wanted, then got */
	} requests[MOST_AHEAD];
};

static struct perch_error *cannot_read(const struct byte_stream *input, int os_code)
{
	return error_os(os_code, NULL, "cannot read %s", input->name);
}

static struct perch_error *examine(struct byte_stream *input)
{
	struct stat status;

	if (fstat(input->fd, &status) != 0)
		return cannot_read(input, errno);
	if (isatty(input->fd))
		return error_new("name a recording with -i, or pipe one in", "%s is a terminal",
				 input->name);
	input->is_file = S_ISREG(status.st_mode);
	input->size = status.st_size;
	if (input->is_file)
		input->modified = status.st_mtim;
	else
		fcntl(input->fd, F_SETPIPE_SZ, PIPE_SIZE);
	return NULL;
}

struct perch_error *byte_stream_open(struct byte_stream *input, const char *path,
				     struct block_pool *pool)
{
	bool is_standard_input = text_equals(path, "-");
	char *name;

	*input = (struct byte_stream){ .fd = -1, .pool = pool };
	if (asprintf(&name, is_standard_input ? "standard input" : "'%s'", path) < 0)
		return error_no_memory();
	input->name = name;
	input->fd = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				      : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0)
		return error_os(errno, errno == ENOENT ? "make one with 'perch record'" : NULL,
				"cannot open recording %s", name);
	return examine(input);
}

struct perch_error *byte_stream_read(struct byte_stream *input, uint64_t offset, uint64_t size,
				     struct bytes *bytes)
{
	void *room;
	ssize_t got;

	if (input->is_file)
		size = offset < input->size ? MIN(size, input->size - offset) : 0;
	room = NEED(bytes_extend(bytes, size));
	got = fd_read_at(input->fd, room, size, input->is_file ? (off_t)offset : -1);
	if (got < 0)
		return cannot_read(input, errno);
	bytes->size -= size - got;
	return NULL;
}

struct perch_error *byte_stream_spool(struct byte_stream *input, struct span start)
{
	const char *folder = getenv("TMPDIR") ?: "/tmp";
	AUTO(fd_release) int copy = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	AUTO(bytes_release) struct bytes chunk = {};

	for (struct span next = start; next.size; next = bytes_span(&chunk)) {
		if (copy < 0 || !fd_write_all(copy, next.data, next.size))
			return error_os(errno, "save it as a file first, or set TMPDIR",
					"cannot keep a copy of %s in '%s'", input->name, folder);
		chunk.size = 0;
		TRY(byte_stream_read(input, 0, BLOCK_SIZE, &chunk));
	}
	close(input->fd);
	input->fd = fd_take(&copy);
	return examine(input);
}

static struct perch_error *serve_request(void *context, size_t i UNUSED, size_t worker UNUSED)
{
	struct read_request *request = context;
	const struct byte_stream *input = request->input;
	struct block *block = request->block;

	if (block->is_new)
		memory_populate(block->data, request->size);
	request->size = fd_read_at(input->fd, block->data, request->size, request->offset);
	if (request->size < 0)
		return cannot_read(input, errno);
	return record_index_guess(&block->index, input->ahead->layout,
				  (struct span){ block->data, request->size });
}

static struct perch_error *request_block(struct byte_stream *input, struct read_request *request,
					 uint64_t offset)
{
	uint64_t start = MIN(offset, input->end);

	*request = (struct read_request){
		.input = input,
		.call = { .count = 1, .run = serve_request, .context = request },
		.block = NEED(block_take(input->pool)),
		.offset = start,
		.size = MIN(BLOCK_SIZE, input->end - start),
	};
	pool_start(input->ahead->workers, &request->call, false);
	return NULL;
}

static void stop_reading_ahead(struct byte_stream *input)
{
	struct read_ahead *ahead = input->ahead;

	for (size_t i = 0; ahead && i < ahead->count; i++) {
		pool_cancel(ahead->workers, &ahead->requests[i].call);
		block_drop(input->pool, ahead->requests[i].block);
	}
	free(TAKE(input->ahead));
}

struct perch_error *byte_stream_read_ahead(struct byte_stream *input, struct pool *workers,
					   struct index_layout layout)
{
	if (!input->is_file || input->end - input->next < WORTH_READING_AHEAD)
		return NULL;
	struct read_ahead *ahead = input->ahead = NEED(calloc(1, sizeof(*ahead)));

	ahead->workers = workers;
	ahead->layout = layout;
	ahead->count = MIN(1 + AHEAD_PER_WORKER * (pool_worker_count() - 1), MOST_AHEAD);
	for (size_t i = 0; i < ahead->count; i++)
		TRY(request_block(input, &ahead->requests[i], input->next + i * BLOCK_SIZE));
	return NULL;
}

static struct perch_error *feed_from_ahead(struct byte_stream *input, struct feed *feed)
{
	struct read_ahead *ahead = input->ahead;
	struct read_request *request = &ahead->requests[ahead->oldest++ % ahead->count];

	TRY(pool_wait(ahead->workers, &request->call));
	feed_continue_in(feed, input->pool, TAKE(request->block), request->size);
	input->next += request->size;
	if (request->size == BLOCK_SIZE)
		return request_block(input, request, request->offset + ahead->count * BLOCK_SIZE);
	stop_reading_ahead(input);
	return NULL;
}

static struct perch_error *await_pipe(struct byte_stream *input)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	bool has_input =
		loop_wait_for_input(input->fd, (int)((PATIENCE_NS - input->waited_ns) / NS_PER_MS));

	input->waited_ns += clock_ns(CLOCK_MONOTONIC) - start;
	if (has_input && input->waited_ns < PATIENCE_NS)
		return NULL;
	input->waited_ns = 0;
	return input->before_wait(input->context);
}

void byte_stream_select(struct byte_stream *input, uint64_t start, uint64_t end)
{
	input->next = start;
	input->end = end;
}

struct perch_error *byte_stream_feed(struct byte_stream *input, struct feed *feed)
{
	size_t wanted;
	ssize_t got;

	if (input->ahead)
		return feed_from_ahead(input, feed);
	if (input->before_wait && !input->is_file && !loop_wait_for_input(input->fd, 0))
		TRY(await_pipe(input));
	TRY(feed_make_room(feed, input->pool));
	wanted = MIN(feed_room(feed), input->end - input->next);
	got = input->is_file ? fd_read_at(input->fd, feed->end, wanted, input->next)
			     : TEMP_FAILURE_RETRY(read(input->fd, feed->end, wanted));
	if (got < 0)
		return cannot_read(input, errno);
	feed->end += got;
	input->next += got;
	return NULL;
}

void byte_stream_close(struct byte_stream *input)
{
	stop_reading_ahead(input);
	fd_release(&input->fd);
	free((char *)input->name);
}
