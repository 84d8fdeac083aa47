/* data/contents.c: what a file holds, told from its first bytes. */
#include "data/contents.h"

#include <zlib.h>

#include "base/file.h"
#include "base/text.h"

static bool starts_recording(const char *start)
{
	return text_after(start, "PERFILE2") || text_after(start, "2ELIFREP") ||
	       text_after(start, "PERFFILE");
}

static bool starts_gzipped_recording(char *start, size_t size)
{
	char plain[sizeof("PERFILE2")] = "";
	z_stream stream = { .next_in = (Bytef *)start,
			    .avail_in = size,
			    .next_out = (Bytef *)plain,
			    .avail_out = sizeof(plain) - 1 };

	if (!text_after(start, "\x1f\x8b") || inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
		return false;
	inflate(&stream, Z_SYNC_FLUSH);
	inflateEnd(&stream);
	return starts_recording(plain);
}

/* zstd, xz, lz4 and bzip2. */
static bool starts_archive(const char *start)
{
	return text_after(start, "\x28\xb5\x2f\xfd") || text_after(start, "\3757zXZ") ||
	       text_after(start, "\x04\x22\x4d\x18") ||
	       (text_after(start, "BZh") && text_after(start + sizeof("BZh"), "1AY&SY"));
}

/* JSON has no heading, but keys of its own. */
static bool starts_counts(const char *start)
{
	return text_after(start, "# started on ") ||
	       (*start == '{' &&
		(strstr(start, "\"pcnt-running\"") || strstr(start, "\"wall-time\"")));
}

enum contents contents_of(int fd)
{
	char start[4096] = "";

	fd_read_at(fd, start, sizeof(start) - 1, 0);
	if (starts_recording(start) || starts_gzipped_recording(start, sizeof(start)))
		return HOLDS_RECORDING;
	if (text_after(start, "\177ELF") || text_after(start, "#!"))
		return HOLDS_PROGRAM;
	if (text_after(start, "<!doctype html>\n<!-- A flame graph made by perch."))
		return HOLDS_PAGE;
	return starts_archive(start)  ? HOLDS_ARCHIVE
	       : starts_counts(start) ? HOLDS_COUNTS
				      : HOLDS_OTHER;
}
