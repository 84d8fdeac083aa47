/* Turns lines of text into headlines and sums them up, far more slowly than it should. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	LINES = 1000,
	LINE_SIZE = 8000
};

__attribute__((noinline)) static void make_line(char *line, unsigned seed)
{
	for (size_t i = 0; i < LINE_SIZE - 1; i++) {
		seed = seed * 1103515245 + 12345;
		line[i] = "etaoin  "[seed >> 29];
	}
	line[LINE_SIZE - 1] = '\0';
}

__attribute__((noinline)) static void capitalise(char *line)
{
	for (size_t i = 0; i < strlen(line); i++)
		line[i] = (char)toupper((unsigned char)line[i]);
}

__attribute__((noinline)) static unsigned checksum(const char *line)
{
	unsigned sum = 0;

	for (; *line; line++)
		sum = sum * 31 + (unsigned char)*line;
	return sum;
}

int main(void)
{
	static char line[LINE_SIZE];
	unsigned total = 0;

	for (unsigned i = 0; i < LINES; i++) {
		make_line(line, i);
		capitalise(line);
		total += checksum(line);
	}
	printf("%08x\n", total);
	return EXIT_SUCCESS;
}
