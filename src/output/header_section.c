#include "output/header_section.h"

#include <stdio.h>

PRINTF(2, 0) static void append(struct header_section *section, const char *format, va_list args)
{
	AUTO(memory_release) char *text = NULL;

	if (vasprintf(&text, format, args) < 0) {
		text = NULL;
		section->text.os_code = error_out_of_memory.os_code;
		return;
	}
	output_name(&section->text, text, 0);
}

void header_line(struct header_section *section, const char *format, ...)
{
	va_list args;

	output_text(&section->text, section->text.size ? "\n# " : "# ");
	va_start(args, format);
	append(section, format, args);
	va_end(args);
}

void header_append(struct header_section *section, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(section, format, args);
	va_end(args);
}
