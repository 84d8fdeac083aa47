/* Spends 0.3 s of CPU time on updates of a BPF map of its own. */
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static char value[30000];
static uint32_t key;
static union bpf_attr map, update;

int main(void)
{
	map.map_type = BPF_MAP_TYPE_HASH;
	map.key_size = sizeof(key);
	map.value_size = sizeof(value);
	map.max_entries = 1;
	update.map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map));
	update.key = (uintptr_t)&key;
	update.value = (uintptr_t)value;
	while (clock() < CLOCKS_PER_SEC * 3 / 10)
		for (int i = 0; i < 100; i++)
			if (syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &update, sizeof(update)) < 0)
				return 1;
	return 0;
}
