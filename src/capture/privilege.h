/*
 * capture/privilege.h: the remedies for a missing privilege, worded for this process's situation.
 */
#pragma once

#include <stdbool.h>

bool privilege_is_in_user_namespace(void);
/* @for_root if we are root already, outside any user namespace; otherwise how to become that. */
const char *privilege_choose_remedy(const char *for_root);
/* For a capability such as "PERFMON". Root can lack it too, as in a container. */
#define PRIVILEGE_REMEDY(capability) \
	privilege_choose_remedy("run as root with CAP_" capability \
				" (in Docker, --cap-add " capability ")")

/* For /proc/kallsyms, when it hides its addresses. */
const char *privilege_kallsyms_remedy(void);
