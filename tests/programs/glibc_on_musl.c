/* Debian's static libraries call these functions of glibc's. With them, scripts/portable links them
 * to musl. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))
/* _FORTIFY_SOURCE's variants, less the check. */
#define FORTIFIED(type, name, ...) \
	type fortified_##name(__VA_ARGS__) __asm__("__" #name "_chk"); \
	type fortified_##name(__VA_ARGS__)
#define PRINT(call) \
	va_list args; \
	va_start(args, format); \
	int length = call; \
	va_end(args); \
	return length

FORTIFIED(void *, memcpy, void *to, const void *from, size_t size)
{
	return memcpy(to, from, size);
}

FORTIFIED(char *, strncpy, char *to, const char *from, size_t size)
{
	return strncpy(to, from, size);
}

FORTIFIED(char *, realpath, const char *path, char *resolved)
{
	return realpath(path, resolved);
}

FORTIFIED(int, vsnprintf, char *to, size_t size, UNUSED int flag, UNUSED size_t room,
	  const char *format, va_list args)
{
	return vsnprintf(to, size, format, args);
}

FORTIFIED(int, snprintf, char *to, size_t size, UNUSED int flag, UNUSED size_t room,
	  const char *format, ...)
{
	PRINT(vsnprintf(to, size, format, args));
}

FORTIFIED(int, sprintf, char *to, UNUSED int flag, UNUSED size_t room, const char *format, ...)
{
	PRINT(vsprintf(to, format, args));
}

FORTIFIED(int, fprintf, FILE *to, UNUSED int flag, const char *format, ...)
{
	PRINT(vfprintf(to, format, args));
}

void *rawmemchr(const void *bytes, int wanted)
{
	const unsigned char *at = bytes;

	while (*at != (unsigned char)wanted)
		at++;
	return (void *)at;
}

void error(int status, int code, const char *format, ...)
{
	fprintf(stderr, "%s: %s\n", format, strerror(code));
	if (status)
		exit(status);
}
