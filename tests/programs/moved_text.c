/*
 * moved_text WHAT HOW: puts other memory in the place of a page of code, and calls it each time
 * that a line comes. Each call has one page fault in that code.
 *
 * WHAT is "program", or the path of this file built with -DLIBRARY. HOW is "anonymous" or "memfd"
 * for a copy, as a huge-page loader makes, or "unload" for other code at an unloaded library's
 * address.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void toucher(volatile char *page);

#ifdef LIBRARY
#define moved_function moved_in_library
#endif

__attribute__((noinline, section("moved"), aligned(65536))) void moved_function(volatile char *page)
{
	*page = 1;
}

#ifndef LIBRARY
static void generated(volatile char *page)
{
	*page = 1;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	void *library = strcmp(argv[1], "program") ? dlopen(argv[1], RTLD_NOW) : NULL;
	toucher *function =
		library ? (toucher *)dlsym(library, "moved_in_library") : moved_function;
	size_t size = getpagesize();
	int fd = strcmp(argv[2], "memfd") ? -1 : memfd_create("text", 0);
	char *code = memcpy(malloc(size), function, size), line[16];

	if (library && !strcmp(argv[2], "unload")) {
		dlclose(library);
		memset(code, 0x77, size);
		memcpy(code, generated, 32);
	}
	if (fd >= 0 && write(fd, code, size) < 0)
		return 1;
	if (mmap(function, size, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0) == MAP_FAILED)
		return 1;
	memcpy(function, code, size);
	mprotect(function, size, PROT_READ | PROT_EXEC);
	__builtin___clear_cache((char *)function, (char *)function + size);
	do {
		function(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
		puts("done");
		fflush(stdout);
	} while (fgets(line, sizeof(line), stdin));
	return 0;
}
#endif
