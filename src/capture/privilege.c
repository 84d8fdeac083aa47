/* capture/privilege.c: what this process would have to do to get a right that it lacks. */
#include "capture/privilege.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/proc.h"

/* Only the first user namespace maps every id. */
bool privilege_is_in_user_namespace(void)
{
	AUTO(memory_release) char *map = NULL;

	error_free(file_read_text(&map, "/proc/self/uid_map"));
	return map && !text_ends_with(map, " 4294967295");
}

const char *privilege_choose_remedy(const char *for_root)
{
	if (privilege_is_in_user_namespace())
		return "run as root outside this user namespace";
	return geteuid() ? "run as root" : for_root;
}

/*
 * With kptr_restrict at 2 nobody sees the addresses, at 1 it takes CAP_SYSLOG, and at 0 a low
 * perf_event_paranoid is enough too.
 */
const char *privilege_kallsyms_remedy(void)
{
	if (proc_kernel_setting("kptr_restrict", 0) > 1)
		return "run as root after 'sysctl kernel.kptr_restrict=1'";
	return geteuid() ? "run as root, or 'sysctl kernel.kptr_restrict=0 "
			   "kernel.perf_event_paranoid=1'"
			 : "run with CAP_SYSLOG, or 'sysctl kernel.kptr_restrict=0 "
			   "kernel.perf_event_paranoid=1'";
}
