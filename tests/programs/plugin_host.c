/* Loads and runs builds of plugin.c, as each line of standard input says, and answers "done". */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* More records of maps than a buffer holds. */
static void flood(void)
{
	for (int i = 0; i < 20000; i++)
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

int main(void)
{
	char line[512], verb[16], word[256];
	void *plugin = NULL;

	setbuf(stdin, NULL);
	while (fgets(line, sizeof(line), stdin) && sscanf(line, "%15s %255s", verb, word) > 0) {
		if (strcmp(verb, "load") == 0) {
			if (plugin)
				dlclose(plugin);
			plugin = dlopen(word, RTLD_NOW);
		} else if (strcmp(verb, "run") == 0) {
			((void (*)(long))dlsym(plugin, "run"))(strtol(word, NULL, 10));
		} else if (strcmp(verb, "flood") == 0) {
			flood();
		} else if (strcmp(verb, "fork") == 0 && fork()) {
			return wait(NULL) < 0;
		} else if (strcmp(verb, "exec") == 0 || (strcmp(verb, "start") == 0 && !fork())) {
			return execl(word, word, NULL);
		} else if (strcmp(verb, "start") == 0) {
			wait(NULL);
		}
		puts("done");
		fflush(stdout);
	}
	return 0;
}
