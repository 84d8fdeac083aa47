#include "output/header_section.h"

void header_line(struct header_section *section, const char *format, ...)
{
	va_list args;

	output_text(&section->text, section->text.size ? "\n# " : "# ");
	va_start(args, format);
	output_vmasked(&section->text, format, args);
	va_end(args);
}

void header_append(struct header_section *section, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	output_vmasked(&section->text, format, args);
	va_end(args);
}
