#include "analysis/annotate/source_check.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text.h"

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

/*
 * Whether the function is defined on another line. Its mere absence proves nothing, as a macro may
 * generate its name.
 */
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
 * `cp -p` and `mv` bring back an older text with its mtime, so only the ctime shows it. Files that
 * were unpacked or installed along with the binary got their ctimes in no particular order.
 */
static bool arrived_after(const struct source_file *file, const struct elf_file *built)
{
	uint64_t written = clock_timespec_ns(built->modified);
	uint64_t inode_changed = clock_timespec_ns(built->image->status.st_ctim);

	return clock_timespec_ns(file->inode_changed) >
	       inode_changed + (inode_changed > written + unpacking_ns ? unpacking_ns : 0);
}

static enum source_match judge_dates(const struct source_file *file, const struct elf_file *built)
{
	if (!built || !built->modified.tv_sec)
		return SOURCE_SAME;
	if (clock_is_later(file->modified, built->modified))
		return SOURCE_NEWER;
	if (!arrived_after(file, built))
		return SOURCE_SAME;
	return file->is_backdated ? SOURCE_PUT_BACK : SOURCE_TOUCHED;
}

enum source_match source_check(const struct source_file *file, const struct source_proof *proof,
			       const struct elf_file *binary, const struct elf_file *debug)
{
	if (proof->md5)
		return memcmp(proof->md5, &file->md5, sizeof(file->md5)) == 0 ? SOURCE_SAME
									      : SOURCE_DIFFERS;
	if (is_shifted(file, proof))
		return SOURCE_SHIFTED;
	enum source_match by_binary = judge_dates(file, binary),
			  by_debug = judge_dates(file, debug);
	enum source_match worst = MAX(by_binary, by_debug);

	/* A copy of the binary may be younger than an edit, but the run is not. */
	if (worst < SOURCE_REBUILT && proof->ran_by.tv_sec &&
	    clock_is_later(file->modified, proof->ran_by))
		return SOURCE_REBUILT;
	return worst;
}

/* In other files, such as a grammar that #line refers to, columns are those of the generated C. */
static bool is_c_or_cxx(const char *path)
{
	static const char *const endings[] = { ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp" };

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(path, endings[i]))
			return true;
	return false;
}

bool source_has_token_at(const struct source_file *file, uint32_t line, uint32_t column)
{
	size_t start = file->starts.items[line - 1], at = start + column - 1;
	size_t end = line < file->starts.count ? file->starts.items[line] : file->text.size;
	const uint8_t *text = file->text.data;

	/* Compilers give column 1 to code of their own, and differ on whether a BOM counts. */
	if (column <= 1 || !is_c_or_cxx(file->path) || (line == 1 && end && text[0] == 0xef))
		return true;
	/* clang puts the end of a defaulted function on the last letter of `default`. */
	if (after_word(file, line, "default").data)
		return true;
	return at < end && !isspace(text[at]) &&
	       !(is_word_byte(text[at]) && is_word_byte(text[at - 1]));
}
