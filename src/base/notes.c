#include "base/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/message.h"

void note(const struct notes *notes, enum note_level level, const char *format, ...)
{
	char text[4096]; /* on the stack, so that a warning gets out even with no memory left */
	va_list args;

	if (!notes_want(notes, level))
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	message_mask(text);
	notes->show(notes->context, level, text);
}
