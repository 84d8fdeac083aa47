/*
 * What the kept recordings are of. It takes 30 page faults in touch() under alpha() and 20 under
 * beta(), each with a getppid call, after what its argument asks for:
 *
 *	deep	10 more, under 40 frames of 1 KiB
 *	nap	a sleep of 100 ms in nap()
 *	thread	10 more in a second thread
 *	map	10 more in generated code that a map names
 *	dump	the same with a jitdump
 *	wait	nothing first; afterwards it waits for its parent to be killed
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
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

static void touch(volatile char *page)
{
	*page = 1;
}

static void fault(void (*how)(volatile char *), int count)
{
	while (count--) {
		how(mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
		(void)getppid();
	}
}

static void alpha(void)
{
	fault(touch, 30);
}

static void beta(void)
{
	fault(touch, 20);
}

static void descend(int depth)
{
	volatile char frame[1024];

	frame[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		fault(touch, 10);
}

static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
}

static void *other_thread(void *unused)
{
	fault(touch, 10);
	return unused;
}

static void write_dump(const char *code)
{
	static const char name[] = "generated";
	struct timespec now;
	uint32_t pid = getpid();
	char path[32];

	clock_gettime(CLOCK_MONOTONIC, &now);
	snprintf(path, sizeof(path), "jit-%u.dump", pid);
	uint64_t time = now.tv_sec * 1000000000ULL + now.tv_nsec, at = (uintptr_t)code;
	int fd = open(path, O_RDWR | O_CREAT, 0600);

	(void)mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	write(fd, (uint32_t[]){ 0x4a695444, 1, 40, 62, 0, pid }, 24);
	write(fd, (uint64_t[]){ time, 0 }, 16);
	write(fd, (uint32_t[]){ 0, 56 + sizeof(name) + CODE_SIZE }, 8);
	write(fd, (uint64_t[]){ time, (uint64_t)pid << 32 | pid, at, at, CODE_SIZE, 0 }, 48);
	write(fd, name, sizeof(name));
	write(fd, code, CODE_SIZE);
}

static void write_map(const char *code)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	dprintf(creat(path, 0600), "%lx %x generated\n", (unsigned long)code, CODE_SIZE);
}

static void generate(void (*describe)(const char *))
{
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, (void *)touch, CODE_SIZE);
	describe(code);
	fault((void (*)(volatile char *))code, 10);
	sleep(2); /* for the recorder to see who owns the process */
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";
	pid_t parent = getppid();
	pthread_t thread;

	if (strcmp(mode, "deep") == 0)
		descend(40);
	if (strcmp(mode, "nap") == 0)
		nap();
	if (strcmp(mode, "thread") == 0 && !pthread_create(&thread, NULL, other_thread, NULL))
		pthread_join(thread, NULL);
	if (strcmp(mode, "map") == 0 || strcmp(mode, "dump") == 0)
		generate(*mode == 'm' ? write_map : write_dump);
	alpha();
	beta();
	while (strcmp(mode, "wait") == 0 && kill(parent, 0) == 0)
		nap();
	return 0;
}
