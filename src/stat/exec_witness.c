/* Counts the command's page faults: a program cannot run its first instruction without one. */
#include "stat/exec_witness.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "capture/event_site.h"
#include "stat/bare_exec.h"

bool exec_witness_borrow(struct exec_witness *witness, const struct readings *readings)
{
	vec_for_each(meter, &readings->meters) {
		const struct event *event = &readings->list->events.items[meter->event];

		if (event->attr.type == PERF_TYPE_SOFTWARE &&
		    event->attr.config == PERF_COUNT_SW_PAGE_FAULTS && !event->attr.exclude_user &&
		    event->attr.enable_on_exec && !event->filter && meter->cpu < 0 &&
		    !event_list_has_members(readings->list, meter->event))
			witness->meter = meter;
	}
	return witness->meter;
}

/*
 * Whether setuid and the like take effect depends on the mount, the user and more, so this only
 * tells whether a witness is needed.
 */
static bool may_be_let_go(const char *program)
{
	char path[PATH_MAX];
	struct stat file;

	return program_find(program, path) && stat(path, &file) == 0 &&
	       (file.st_mode & (S_ISUID | S_ISGID) || access(path, R_OK) < 0 ||
		getxattr(path, "security.capability", NULL, 0) > 0);
}

void exec_witness_open(struct exec_witness *witness, pid_t pid, const char *program)
{
	const struct attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_PAGE_FAULTS,
				   .disabled = 1,
				   .enable_on_exec = 1,
				   .exclude_kernel = 1 };

	if (!may_be_let_go(program))
		return;
	witness->fd = event_site_open(&(struct event_site){ .tid = pid, .cpu = -1, .cgroup = -1 },
				      &attr, -1);
	witness->is_open = witness->fd >= 0;
}

bool exec_witness_saw_nothing(const struct exec_witness *witness)
{
	uint64_t faults;

	if (witness->meter)
		return !witness->meter->total.value;
	return witness->is_open && read(witness->fd, &faults, sizeof(faults)) == sizeof(faults) &&
	       !faults;
}

void exec_witness_release(struct exec_witness *witness)
{
	if (witness->is_open)
		close(witness->fd);
	*witness = (struct exec_witness){};
}
