/* Runs a copy of a function as generated code, and only afterwards logs it in a jitdump. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	CODE_SIZE = 128
};

static void spin(long count)
{
	for (volatile long i = 0; i < count; i++)
		;
}

int main(void)
{
	struct timespec start;
	uint32_t pid = getpid();
	char path[32], name[] = "generated";

	snprintf(path, sizeof(path), "jit-%u.dump", pid);
	FILE *dump = fopen(path, "w+");
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!dump || code == MAP_FAILED ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &start);
	memcpy(code, (void *)spin, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	while (clock() < CLOCKS_PER_SEC / 2)
		((void (*)(long))code)(1000000);
	sleep(1);

	uint64_t time = start.tv_sec * 1000000000ULL + start.tv_nsec;
	struct {
		uint32_t magic, version, header_size, machine, padding, header_pid;
		uint64_t opened, flags;
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t address, code_address, code_size, index;
	} log = { 0x4a695444,
		  1,
		  40,
		  0,
		  0,
		  pid,
		  time,
		  0,
		  0,
		  56 + sizeof(name) + CODE_SIZE,
		  time,
		  pid,
		  pid,
		  (uintptr_t)code,
		  (uintptr_t)code,
		  CODE_SIZE,
		  0 };

	fwrite(&log, sizeof(log), 1, dump);
	fwrite(name, sizeof(name), 1, dump);
	fwrite(code, CODE_SIZE, 1, dump);
	return fclose(dump) != 0;
}
