/* output/export/gzip.c: gzip, around any of the formats. */
#include "output/export/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <zlib.h>

#include "base/file.h"
#include "base/pool.h"

enum {
	CHUNK = 32 << 10,
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
	USUAL_MEMORY_LEVEL = 8
};

struct compressor {
	struct output *out;
	z_stream stream;
	int pipe[2];
	atomic_bool is_whole; /* if not, there is no trailer, so that no reader trusts it */
};

static void compressor_release(struct compressor *compressor)
{
	deflateEnd(&compressor->stream);
	fd_release(&compressor->pipe[0]);
	fd_release(&compressor->pipe[1]);
}

/* A failure to make room sticks to the output. deflate() has no other way to fail. */
static void compress_chunk(struct compressor *compressor, Bytef *plain, size_t size, int flush)
{
	z_stream *stream = &compressor->stream;

	stream->next_in = plain;
	stream->avail_in = size;
	stream->avail_out = 0;
	while (!stream->avail_out &&
	       (stream->next_out = (Bytef *)output_reserve(compressor->out, CHUNK))) {
		stream->avail_out = CHUNK;
		deflate(stream, flush);
		compressor->out->size += CHUNK - stream->avail_out;
	}
}

static struct perch_error *compress_pipe(void *context)
{
	struct compressor *compressor = context;
	AUTO(fd_release) int fd = fd_take(&compressor->pipe[0]);
	Bytef plain[CHUNK];

	for (ssize_t size = CHUNK; size == CHUNK;) {
		size = fd_read_all(fd, plain, CHUNK);
		if (size < 0)
			return error_os(errno, NULL, "cannot compress the output");
		compress_chunk(compressor, plain, size,
			       size < CHUNK && compressor->is_whole ? Z_FINISH : Z_NO_FLUSH);
	}
	return NULL;
}

struct perch_error *export_gzipped(struct output *out, export_writer *write,
				   const struct export_samples *samples)
{
	AUTO(compressor_release) struct compressor compressor = { .out = out, .pipe = { -1, -1 } };
	struct job job;

	NEED(deflateInit2(&compressor.stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			  USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	if (pipe2(compressor.pipe, O_CLOEXEC) < 0)
		return error_os(errno, NULL, "cannot compress the output");
	TRY(job_start(&job, compress_pipe, &compressor));

	AUTO(output_release) struct output plain = output_to(compressor.pipe[1]);
	AUTO(error_release)
	struct perch_error *failure = write(&plain, samples) ?: output_flush(&plain);

	compressor.is_whole = !failure;
	fd_release(&compressor.pipe[1]);
	return job_wait(&job) ?: TAKE(failure);
}
