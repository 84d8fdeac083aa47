/* capture/privilege.h: what this process would have to do to get a right that it lacks. */
#pragma once

#include <stdbool.h>

bool privilege_is_in_user_namespace(void);
const char *privilege_choose_remedy(const char *for_root);
/* For a capability such as "PERFMON". Root can lack it too, as in a container. */
#define PRIVILEGE_REMEDY(capability) \
	privilege_choose_remedy("run as root with CAP_" capability \
				" (in Docker, --cap-add " capability ")")

/* For /proc/kallsyms, when it hides its addresses. */
const char *privilege_kallsyms_remedy(void);
