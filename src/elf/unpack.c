/* elf/unpack.c: zlib, zstd and xz behind one loop. */
#include "elf/unpack.h"

#define ZLIB_CONST
#include <errno.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#ifdef PERCH_LIBDEFLATE
#include <libdeflate.h>
#endif

#include "base/memory.h"
#include "elf/limits.h"

enum {
	USUAL_RATIO = 16,
	XZ_MEMORY_LIMIT = 256 << 20,
	ANY_DEFLATE_HEADER = MAX_WBITS + 32
};

enum unpack_progress {
	MORE,
	DONE,
	DAMAGED
};

struct decompressor {
	enum packing packing;
	z_stream deflate;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer zstd_input;
};

enum packing packing_of(struct span packed)
{
	if (packed.size < 6)
		return PACKING_NONE;
	if (memcmp(packed.data, "\x1f\x8b", 2) == 0)
		return PACKING_DEFLATE;
	if (memcmp(packed.data, "\x28\xb5\x2f\xfd", 4) == 0)
		return PACKING_ZSTD;
	return memcmp(packed.data, "\3757zXZ", 6) == 0 ? PACKING_XZ : PACKING_NONE;
}

static bool decoder_start(struct decompressor *d, struct span packed)
{
	switch (d->packing) {
	case PACKING_DEFLATE:
		d->deflate = (z_stream){ .next_in = packed.data, .avail_in = packed.size };
		return inflateInit2(&d->deflate, ANY_DEFLATE_HEADER) == Z_OK;
	case PACKING_XZ:
		d->xz = (lzma_stream){ .next_in = packed.data, .avail_in = packed.size };
		return lzma_stream_decoder(&d->xz, XZ_MEMORY_LIMIT, LZMA_CONCATENATED) == LZMA_OK;
	default:
		d->zstd_input =
			(ZSTD_inBuffer){ .src = packed.data, .size = packed.size, .pos = 0 };
		d->zstd = ZSTD_createDCtx();
		return d->zstd;
	}
}

static void decoder_release(struct decompressor *d)
{
	inflateEnd(&d->deflate);
	lzma_end(&d->xz);
	ZSTD_freeDCtx(d->zstd);
}

/* A section may hold several frames: some linkers compress it in parts. */
static enum unpack_progress fill_from_zstd(struct decompressor *d, uint8_t *out, size_t *room)
{
	ZSTD_outBuffer output = { .dst = out, .size = *room, .pos = 0 };
	size_t status;

	do
		status = ZSTD_decompressStream(d->zstd, &output, &d->zstd_input);
	while (!ZSTD_isError(status) && output.pos < output.size &&
	       d->zstd_input.pos < d->zstd_input.size);
	*room -= output.pos;
	if (!status && d->zstd_input.pos == d->zstd_input.size)
		return DONE;
	return ZSTD_isError(status) || *room ? DAMAGED : MORE;
}

/* Afterwards, *@room is the part that it did not fill. */
static enum unpack_progress decoder_fill(struct decompressor *d, uint8_t *out, size_t *room)
{
	int status;

	switch (d->packing) {
	case PACKING_DEFLATE:
		d->deflate.next_out = out;
		d->deflate.avail_out = *room;
		status = inflate(&d->deflate, Z_NO_FLUSH);
		*room = d->deflate.avail_out;
		if (status == Z_STREAM_END &&
		    packing_of((struct span){ d->deflate.next_in, d->deflate.avail_in }) ==
			    d->packing)
			return inflateReset(&d->deflate) == Z_OK ? MORE
								 : DAMAGED; /* gzip's next member */
		return status == Z_STREAM_END ? DONE : status == Z_OK && !*room ? MORE : DAMAGED;
	case PACKING_XZ:
		d->xz.next_out = out;
		d->xz.avail_out = *room;
		status = lzma_code(&d->xz, LZMA_FINISH);
		*room = d->xz.avail_out;
		if (status == LZMA_STREAM_END)
			return DONE;
		return status == LZMA_OK && !*room ? MORE : DAMAGED;
	default:
		return fill_from_zstd(d, out, room);
	}
}

#ifdef PERCH_LIBDEFLATE
DEFINE_RELEASE(inflater_release, struct libdeflate_decompressor *, libdeflate_free_decompressor)

/* Over twice as fast as zlib, but only into a buffer of the whole size. Failure leaves it empty. */
static struct perch_error *inflate_whole(struct span packed, size_t size, struct bytes *plain)
{
	AUTO(inflater_release)
	struct libdeflate_decompressor *inflater = NEED(libdeflate_alloc_decompressor());
	uint8_t *out = NEED(bytes_extend(plain, size + 1));

	memory_use_huge_pages(out, size);
	memory_populate(out, size);
	out[size] = '\0';
	plain->size = libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size,
						 NULL) == LIBDEFLATE_SUCCESS
			      ? size
			      : 0;
	return NULL;
}
#endif

struct perch_error *unpack(enum packing packing, struct span packed, uint64_t claimed_size,
			   struct bytes *plain)
{
	AUTO(decoder_release) struct decompressor decoder = { .packing = packing };
	uint64_t limit = claimed_size ? claimed_size + 1 : LARGEST_CONTENTS - 1;
	enum unpack_progress progress = MORE;

	if (!packed.size || MAX(packed.size, claimed_size) >= LARGEST_CONTENTS - 1)
		return NULL;
#ifdef PERCH_LIBDEFLATE
	if (packing == PACKING_DEFLATE && claimed_size && claimed_size <= packed.size * USUAL_RATIO)
		TRY(inflate_whole(packed, claimed_size, plain));
	if (plain->size)
		return NULL;
#endif
	NEED(decoder_start(&decoder, packed));
	while (progress == MORE && plain->size < limit) {
		size_t room = MIN(MAX(plain->size, packed.size * USUAL_RATIO), limit - plain->size);
		uint8_t *out = NEED(bytes_extend(plain, room));

		errno = 0;
		progress = decoder_fill(&decoder, out, &room);
		if (progress == DAMAGED && errno == ENOMEM)
			return error_no_memory();
		plain->size -= room;
	}
	if (progress != DONE || (claimed_size && plain->size != claimed_size))
		bytes_release(plain);
	*(char *)NEED(bytes_extend(plain, 1)) = '\0';
	plain->size--;
	return NULL;
}
