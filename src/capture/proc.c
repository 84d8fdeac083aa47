/* capture/proc.c: what /proc says of running processes. */
#include "capture/proc.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

static const char *status_field(const char *status, const char *label)
{
	const char *at = strstr(status, label);

	return at ? at + strlen(label) : "";
}

static long status_number(const char *status, const char *label)
{
	return strtol(status_field(status, label), NULL, 10);
}

/* The kernel writes a newline as \n, and doubles a backslash. */
static void unescape_name(const char *text, char *name, size_t size)
{
	for (size_t i = 0; i + 1 < size && *text && *text != '\n'; i++, text++) {
		bool escaped = text[0] == '\\' && text[1];

		text += escaped;
		name[i] = escaped && *text == 'n' ? '\n' : *text;
	}
}

struct perch_error *proc_unless_absent(struct perch_error *error)
{
	int os_code = error ? error->os_code : 0;

	if (os_code != ENOENT && os_code != ESRCH && os_code != EACCES && os_code != EPERM)
		return error;
	error_free(error);
	return NULL;
}

struct perch_error *proc_read_thread(pid_t tid, struct proc_thread *thread)
{
	AUTO(memory_release) char *status = NULL;

	*thread = (struct proc_thread){};
	TRY(proc_unless_absent(file_read_text(&status, "/proc/%d/status", tid)));
	if (!status)
		return NULL;
	char state = *status_field(status, "\nState:\t");

	*thread = (struct proc_thread){
		.pid = status_number(status, "\nTgid:"),
		.parent_pid = status_number(status, "\nPPid:"),
		.uid = status_number(status, "\nUid:"),
		.is_zombie = state == 'Z' || state == 'X',
		.is_asleep = state == 'S' || state == 'T',
		.switches = status_number(status, "\nvoluntary_ctxt_switches:") +
			    status_number(status, "\nnonvoluntary_ctxt_switches:"),
		.has_siblings = status_number(status, "\nThreads:") > 1,
		.has_seccomp_filter = status_number(status, "\nSeccomp:") != 0,
		.capabilities = strtoull(status_field(status, "\nCapEff:"), NULL, 16),
	};
	for (char *next = (char *)status_field(status, "\nNSpid:"); *next == '\t';)
		thread->own_tid = strtol(next, &next, 10);
	unescape_name(status_field(status, "Name:\t"), thread->name, sizeof(thread->name));
	return NULL;
}

bool proc_has_own_pid_namespace(pid_t pid, struct stat *status)
{
	const ino_t first = 0xeffffffc;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	return stat(path, status) == 0 && status->st_ino != first;
}

struct perch_error *proc_read_parent(pid_t pid, pid_t *parent)
{
	AUTO(memory_release) char *stat = NULL;

	*parent = 0;
	TRY(proc_unless_absent(file_read_text(&stat, "/proc/%d/stat", pid)));
	if (stat && strrchr(stat, ')'))
		sscanf(strrchr(stat, ')'), ") %*c %d", parent);
	return NULL;
}

bool proc_is_exiting(pid_t tid)
{
	const unsigned exiting = 0x4; /* the kernel's PF_EXITING */
	AUTO(memory_release) char *stat = NULL;
	unsigned flags = exiting;

	error_free(file_read_text(&stat, "/proc/%d/stat", tid));
	if (stat && strrchr(stat, ')'))
		sscanf(strrchr(stat, ')'), ") %*c %*d %*d %*d %*d %*d %u", &flags);
	return flags & exiting;
}

static struct perch_error *list_numbers(const char *path, id_list *ids)
{
	AUTO(dir_release) DIR *folder = opendir(path);
	uint64_t id;

	if (!folder)
		return proc_unless_absent(error_os(errno, NULL, "cannot list '%s'", path));
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (text_to_u64(entry->d_name, &id))
			TRY(id_list_add(ids, (int)id));
	return NULL;
}

struct perch_error *proc_list_threads(pid_t pid, id_list *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbers(path, tids);
}

struct perch_error *proc_list_processes(id_list *pids)
{
	return list_numbers("/proc", pids);
}

int64_t proc_kernel_setting(const char *name, int64_t otherwise)
{
	return file_read_number(otherwise, "/proc/sys/kernel/%s", name);
}
