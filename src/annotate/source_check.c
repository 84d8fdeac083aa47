#include "annotate/source_check.h"

#include <ctype.h>

#include "base/clock.h"

static const uint64_t unpacking_ns = 60 * NS_PER_SEC;

static bool is_word_byte(uint8_t byte)
{
	return isalnum(byte) || byte == '_';
}

/* What follows @word in line @number, from 1; NULL data if it is not there. */
static struct span after_word(const struct source_file *file, size_t number, const char *word)
{
	const uint8_t *start = file->text.data + file->starts.items[number - 1];
	const uint8_t *end =
		file->text.data +
		(number < file->starts.count ? file->starts.items[number] : file->text.size);
	size_t length = strlen(word);

	while (end > start && isspace(end[-1]))
		end--;
	for (const uint8_t *at = start; (at = memmem(at, end - at, word, length)); at++)
		if ((at == start || !is_word_byte(at[-1])) &&
		    (at + length == end || !is_word_byte(at[length])))
			return (struct span){ at + length, end - at - length };
	return (struct span){};
}

/* A macro may make up a function's name, so it takes a definition on another line to show this. */
static bool is_shifted(const struct source_file *file, const struct source_proof *proof)
{
	if (!proof->function || !*proof->function || !proof->function_line ||
	    (proof->function_line <= file->starts.count &&
	     after_word(file, proof->function_line, proof->function).data))
		return false;
	for (size_t number = 1; number <= file->starts.count; number++) {
		if (!is_word_byte(file->text.data[file->starts.items[number - 1]]))
			continue;
		struct span rest = after_word(file, number, proof->function);

		if (rest.size && rest.data[0] == '(' && rest.data[rest.size - 1] != ';')
			return true;
	}
	return false;
}

/*
 * `cp -p` and `mv` bring back an older text with its date, which only the inode's time shows. Files
 * that were unpacked or installed along with the binary got theirs in no particular order.
 */
static bool is_newer_than(const struct source_file *file, const struct elf_file *built)
{
	if (!built || !built->modified.tv_sec)
		return false;
	uint64_t written = clock_timespec_ns(built->modified);
	uint64_t placed = clock_timespec_ns(built->image->status.st_ctim);

	return clock_is_later(file->modified, built->modified) ||
	       clock_timespec_ns(file->placed) >
		       placed + (placed > written + unpacking_ns ? unpacking_ns : 0);
}

enum source_verdict source_check(const struct source_file *file, const struct source_proof *proof,
				 const struct elf_file *binary, const struct elf_file *debug)
{
	if (proof->md5)
		return memcmp(proof->md5, &file->md5, sizeof(file->md5)) == 0 ? SOURCE_SAME
									      : SOURCE_DIFFERS;
	if (is_shifted(file, proof))
		return SOURCE_SHIFTED;
	/* A copy of the binary may be younger than the edit, but the run is not. */
	return is_newer_than(file, binary) || is_newer_than(file, debug) ||
			       (proof->ran_by.tv_sec &&
				clock_is_later(file->modified, proof->ran_by))
		       ? SOURCE_NEWER
		       : SOURCE_SAME;
}
