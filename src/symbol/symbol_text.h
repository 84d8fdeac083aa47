/* symbol/symbol_text.h: scans text that lists symbols by address: kallsyms and perf-PID.map. */
#pragma once

#include <string.h>

#include "base/macros.h"

struct symbol_text {
	char *next, *end;
};

/* A NUL must follow the @size bytes. They are cut into lines in place. */
static inline struct symbol_text symbol_text_over(char *text, size_t size)
{
	return (struct symbol_text){ text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
				     text + size };
}

static inline bool symbol_text_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline char *symbol_text_skip_blanks(char *text)
{
	while (symbol_text_is_blank(*text))
		text++;
	return text;
}

/* The next line, trimmed; NULL at the end. */
static inline char *symbol_text_line(struct symbol_text *scanner)
{
	char *line = scanner->next;

	if (line >= scanner->end)
		return NULL;
	char *end = line + strcspn(line, "\r\n");
	scanner->next = end + 1;
	while (end > line && symbol_text_is_blank(end[-1]))
		end--;
	*end = '\0';
	return symbol_text_skip_blanks(line);
}

/* Branch-free, since whether an address has a digit or a letter next is unpredictable. */
static inline bool symbol_text_is_hex(char c)
{
	return ((unsigned)(c - '0') < 10) + ((unsigned)((c | 0x20) - 'a') < 6);
}

/* Takes a hexadecimal number and the blanks after it off *@text; false if either is missing. */
static inline bool symbol_text_number(char **text, uint64_t *number)
{
	char *start = *text, *end;
	uint64_t value = 0;

	if (start[0] == '0' && (start[1] | 0x20) == 'x')
		start += 2;
	for (end = start; symbol_text_is_hex(*end); end++)
		value = value << 4 | ((*end & 0xf) + (*end >> 6) * 9);
	*number = value;
	*text = symbol_text_skip_blanks(end);
	return end > start && end - start <= 16 && *text > end;
}
