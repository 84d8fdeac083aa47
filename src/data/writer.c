/* Buffers, compresses and writes records, in an order that leaves a readable file at every step. */
#include "data/writer.h"

#include <errno.h>
#include <zstd.h>

#include "abi/record.h"
#include "base/file.h"
#include "data/destination.h"
#include "data/event_features.h"
#include "data/framing.h"

enum {
	BUFFER_SIZE = 256 << 10,
	/* perf needs some output from each COMPRESSED record, so each holds whole zstd blocks. */
	COMPRESSED_PIECE = 63 << 10,
	COMPRESSION_TYPE_ZSTD = 1,
	DECOMPRESSION_BUFFER_SIZE = 128 << 10, /* what perf is told to allocate for one record */
};

_Static_assert(RECORD_HEADER_SIZE + ZSTD_COMPRESSBOUND(COMPRESSED_PIECE) <= RECORD_MAX_SIZE,
	       "a piece that does not compress still fits a record");

struct writer {
	struct writer_options options;
	struct destination destination;
	struct recording *recording;
	struct file_plan plan;
	struct bytes pending; /* records not yet written */
	struct bytes encoded; /* scratch */
	ZSTD_CCtx *compressor;
	struct writer_sizes sizes;
	/*
	 * File offsets at which writes ended, and so records too. For salvage(): earlier_end is far
	 * enough back that any table of features fits after it.
	 */
	uint64_t earlier_end, later_end;
	bool round_has_records;
	int os_code;	    /* of the write that failed */
	bool keeps_records; /* after that failure */
};

static struct perch_error *start_compressor(struct writer *writer)
{
	int level = writer->options.compression_level;

	if (level < 1 || level > ZSTD_maxCLevel())
		return error_new(NULL, "compression level %d is not between 1 and %d", level,
				 ZSTD_maxCLevel());
	writer->compressor = NEED(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, level);
	/* A call chain recurs only thousands of samples later, beyond what the fast levels look at.
	 */
	if (level < 3) {
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_windowLog, 22);
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_hashLog, 17);
	}
	return NULL;
}

struct perch_error *writer_open(const struct writer_options *options, struct writer **writer)
{
	AUTO(writer_release) struct writer *made = NEED(calloc(1, sizeof(*made)));

	made->options = *options;
	made->pending.swap = made->encoded.swap = options->swap;
	TRY(destination_open(&made->destination, options->path,
			     options->placement == WRITER_AS_IT_GROWS));
	if (options->compression_level)
		TRY(start_compressor(made));
	*writer = TAKE(made);
	return NULL;
}

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	destination_close(&writer->destination);
	bytes_release(&writer->pending);
	bytes_release(&writer->encoded);
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}

bool writer_is_stream(const struct writer *writer)
{
	return !writer->destination.can_seek;
}

struct writer_sizes writer_sizes(const struct writer *writer)
{
	return writer->sizes;
}

static struct perch_error *past_failure(const struct writer *writer)
{
	if (!writer->os_code)
		return NULL;
	return error_os(writer->os_code,
			writer->keeps_records ? "the records that fitted can still be read" : NULL,
			"cannot write to %s", writer->destination.label);
}

static bool write_at(const struct writer *writer, uint64_t offset, const struct bytes *bytes)
{
	return !bytes->failed && lseek(writer->destination.fd, offset, SEEK_SET) >= 0 &&
	       fd_write_all(writer->destination.fd, bytes->data, bytes->size);
}

/* The header goes last, since it declares the file finished. */
static bool write_ending(struct writer *writer, const struct file_plan *plan,
			 const struct bytes *ending)
{
	AUTO(bytes_release) struct bytes header = { .swap = writer->options.swap };
	uint64_t data_end = plan->data.offset + plan->data.size;

	framing_file_header(&header, plan);
	if (!write_at(writer, data_end, ending) || !write_at(writer, 0, &header))
		return false;
	writer->sizes.file = data_end + ending->size;
	return true;
}

/* How many bytes of @records are whole records that end within @room. */
static size_t whole_records_within(struct span records, bool swap, uint64_t room)
{
	size_t whole = 0, end = MIN(records.size, room);

	for (size_t size; (size = whole_record_size(records.data + whole, end - whole, swap));)
		whole += size;
	return whole;
}

/*
 * The disk has filled with records up to @reached. The last ones make way for a table of the early
 * features, so that perf reads the file too. Failing that, it is an unfinished one.
 */
static void salvage(struct writer *writer, uint64_t reached)
{
	AUTO(bytes_release) struct bytes table = { .swap = writer->options.swap };
	AUTO(bytes_release) struct bytes tail = {};
	struct file_plan *plan = &writer->plan;
	int fd = writer->destination.fd;
	size_t size = reached - writer->earlier_end;
	int64_t room = lseek(fd, 0, SEEK_END) - writer->earlier_end;

	framing_feature_table(&table, plan);
	if (!bytes_extend(&tail, size) ||
	    fd_read_at(fd, tail.data, size, writer->earlier_end) != (ssize_t)size)
		return;
	room -= table.size;
	plan->data.size = writer->earlier_end - plan->data.offset +
			  whole_records_within(bytes_span(&tail), table.swap, MAX(room, 0));
	if (!plan->data.size || !write_ending(writer, plan, &table))
		writer->sizes.file = plan->data.offset + plan->data.size;
	writer->keeps_records = plan->data.size;
	if (ftruncate(fd, writer->sizes.file) < 0)
		return; /* the first failure is the one to report */
}

/* @records is what was being written, or empty for anything else. */
static struct perch_error *fail(struct writer *writer, struct span records)
{
	writer->os_code = errno;
	off_t reached = records.size ? lseek(writer->destination.fd, 0, SEEK_CUR)
				     : (off_t)writer->sizes.file;

	if (!writer_is_stream(writer) && writer->options.placement == WRITER_AS_IT_GROWS &&
	    writer->sizes.file && reached >= (off_t)writer->sizes.file)
		salvage(writer, reached);
	return past_failure(writer);
}

static struct perch_error *write_records(struct writer *writer, struct span records)
{
	if (!fd_write_all(writer->destination.fd, records.data, records.size))
		return fail(writer, records);
	writer->sizes.stored_records += records.size;
	writer->sizes.file += records.size;
	if (writer->sizes.file - writer->later_end >= FEATURE_LIMIT * EXTENT_SIZE) {
		writer->earlier_end = writer->later_end;
		writer->later_end = writer->sizes.file;
	}
	return NULL;
}

static struct perch_error *compress_piece(struct writer *writer, ZSTD_inBuffer piece)
{
	struct bytes *out = &writer->encoded;
	size_t start = out->size;
	uint8_t *record = NEED(bytes_extend(out, RECORD_MAX_SIZE));
	ZSTD_outBuffer room = { .dst = record, .size = RECORD_MAX_SIZE, .pos = RECORD_HEADER_SIZE };
	size_t left = ZSTD_compressStream2(writer->compressor, &room, &piece, ZSTD_e_flush);

	if (left)
		return error_new(NULL, "cannot compress: %s", ZSTD_getErrorName(left));
	out->size = start;
	record_header_emit(out, PERF_RECORD_COMPRESSED, 0, room.pos);
	out->size = start + room.pos;
	return NULL;
}

static struct perch_error *store_records(struct writer *writer, struct span records)
{
	if (!writer->compressor)
		return write_records(writer, records);
	writer->encoded.size = 0;
	for (size_t done = 0; done < records.size; done += COMPRESSED_PIECE)
		TRY(compress_piece(writer, (ZSTD_inBuffer){ .src = records.data + done,
							    .size = MIN(records.size - done,
									COMPRESSED_PIECE) }));
	return write_records(writer, bytes_span(&writer->encoded));
}

struct perch_error *writer_flush(struct writer *writer)
{
	struct span records = bytes_span(&writer->pending);

	TRY(past_failure(writer));
	TRY(bytes_check(&writer->pending));
	writer->pending.size = 0;
	return store_records(writer, records);
}

struct perch_error *writer_add(struct writer *writer, struct span records)
{
	TRY(past_failure(writer));
	writer->sizes.records += records.size;
	writer->round_has_records |= records.size > 0;
	if (writer->pending.size + records.size > BUFFER_SIZE)
		TRY(writer_flush(writer));
	if (records.size > BUFFER_SIZE)
		return store_records(writer, records);
	bytes_put(&writer->pending, records.data, records.size);
	return bytes_check(&writer->pending);
}

struct perch_error *writer_add_uncompressed(struct writer *writer, struct span record,
					    struct span payload)
{
	TRY(writer_flush(writer));
	writer->sizes.records += record.size + payload.size;
	writer->round_has_records = true;
	TRY(write_records(writer, record));
	return write_records(writer, payload);
}

static struct perch_error *add_round_mark(struct writer *writer)
{
	record_header_emit(&writer->pending, PERF_RECORD_FINISHED_ROUND, 0, RECORD_HEADER_SIZE);
	writer->sizes.records += RECORD_HEADER_SIZE;
	writer->round_has_records = false;
	return bytes_check(&writer->pending);
}

struct perch_error *writer_end_round(struct writer *writer)
{
	return writer->round_has_records ? add_round_mark(writer) : NULL;
}

static struct perch_error *describe_compression(struct writer *writer)
{
	struct features *features = &writer->recording->features;
	struct bytes section = { .swap = writer->options.swap };
	uint64_t stored = writer->sizes.stored_records;

	features_remove(features, FEATURE_COMPRESSED);
	if (!writer->compressor)
		return NULL;
	bytes_put_u32(&section, 0); /* the version */
	bytes_put_u32(&section, COMPRESSION_TYPE_ZSTD);
	bytes_put_u32(&section, writer->options.compression_level);
	bytes_put_u32(&section, stored ? MAX((writer->sizes.records + stored / 2) / stored, 1) : 1);
	bytes_put_u32(&section, DECOMPRESSION_BUFFER_SIZE);
	return features_take(features, FEATURE_COMPRESSED, &section);
}

struct perch_error *writer_begin(struct writer *writer, struct recording *recording)
{
	AUTO(bytes_release) struct bytes start = { .swap = writer->options.swap };
	bool grows_in_place = writer->options.placement == WRITER_AS_IT_GROWS;

	writer->recording = recording;
	if (!writer->options.features_as_given)
		TRY(event_features_store(recording));
	TRY(describe_compression(writer));
	if (writer_is_stream(writer))
		TRY(framing_stream_start(&start, recording, writer->options.notes));
	else
		framing_file_start(&start, recording, grows_in_place, &writer->plan);
	TRY(bytes_check(&start));
	if (!fd_write_all(writer->destination.fd, start.data, start.size))
		return fail(writer, (struct span){});
	writer->sizes.file = writer->earlier_end = writer->later_end = start.size;
	return grows_in_place && !writer->options.waits_for_name ? writer_take_name(writer) : NULL;
}

struct perch_error *writer_take_name(struct writer *writer)
{
	return destination_publish(&writer->destination);
}

struct perch_error *writer_finish(struct writer *writer)
{
	AUTO(bytes_release) struct bytes ending = { .swap = writer->options.swap };
	struct file_plan plan = writer->plan;

	if (!writer->sizes.records) /* a data size of 0 means an unfinished file */
		TRY(add_round_mark(writer));
	TRY(writer_flush(writer));
	if (writer_is_stream(writer)) {
		framing_stream_end(&ending);
		TRY(bytes_check(&ending));
		return write_records(writer, bytes_span(&ending));
	}
	TRY(describe_compression(writer));
	plan.data.size = writer->sizes.file - plan.data.offset;
	framing_file_end(&ending, &writer->recording->features, &plan);
	TRY(bytes_check(&ending));
	if (!write_ending(writer, &plan, &ending))
		return fail(writer, (struct span){});
	TRY(writer_take_name(writer));
	return destination_check_name(&writer->destination, writer->options.path,
				      writer->options.notes);
}
