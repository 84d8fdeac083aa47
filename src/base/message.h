/* base/message.h: makes the text of every error and note safe to print. */
#pragma once

#include "base/text.h"

/*
 * Messages quote names from recordings, which must neither drive a terminal nor pass for another
 * message. So control characters become '?', except for a newline before an indented line.
 */
static inline void message_mask(char *text)
{
	for (char *next; text; text = next ? next + 1 : NULL) {
		next = strstr(text, "\n    ");
		text_mask_controls(text, next ? (size_t)(next - text) : strlen(text));
	}
}
