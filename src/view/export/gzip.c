#include "view/export/gzip.h"

#include <zlib.h>

enum {
	CHUNK = 32 << 10,
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
	USUAL_MEMORY_LEVEL = 8
};

struct perch_error *export_gzip(struct output *out, struct output *plain)
{
	z_stream stream = { .next_in = (Bytef *)plain->data };
	int status = Z_OK;

	TRY(output_flush(plain));
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, USUAL_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return error_no_memory();
	/* A failure to make room sticks to @out. */
	while (status == Z_OK && (stream.next_out = (Bytef *)output_reserve(out, CHUNK))) {
		size_t left = plain->size - stream.total_in;

		stream.avail_in = MIN(left, CHUNK);
		stream.avail_out = CHUNK;
		status = deflate(&stream, left <= CHUNK ? Z_FINISH : Z_NO_FLUSH);
		out->size += CHUNK - stream.avail_out;
	}
	deflateEnd(&stream);
	return status < 0 ? error_new(NULL, "cannot compress the output: %s", zError(status))
			  : NULL;
}
