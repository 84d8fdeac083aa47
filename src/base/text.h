/* base/text.h: lines, numbers and words in text. */
#pragma once

#include <string.h>

#include "base/macros.h"

static inline bool text_equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows @prefix in @text, or NULL if it does not start so. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);
/* Cuts the next line off *@rest, trimmed, passing over blank ones; NULL at the end. */
char *text_next_line(char **rest);

/* The whole of @text must be the number: decimal, or hexadecimal after 0x. */
bool text_to_u64(const char *text, uint64_t *value);
bool text_to_i64(const char *text, int64_t *value);
bool text_to_double(const char *text, double *value);

/* The size of the UTF-8 character that starts @text, or 0 if it is not one. */
size_t text_utf8_length(const char *text, size_t left);
/* Writes up to 4 bytes, and gives their end. What is no character becomes U+FFFD. */
char *text_put_utf8(char *to, uint32_t code_point);
/* Whether this UTF-8 character is a C0 or C1 control, or DEL. */
bool text_is_control(const char *character, size_t length);
/* Overwrites control characters with '?'. */
void text_mask_controls(char *text, size_t length);

/* For "did you mean": the offered word that is nearest to .typed. Initialize only .typed. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL if none was near */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
