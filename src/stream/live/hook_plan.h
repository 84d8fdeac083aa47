/*
 * stream/live/hook_plan.h: when a session's events get the hook of capture/sample_hook.h.
 *
 * The kernel drops the samples of a hooked event that fall within a BPF map operation or another
 * tool's kprobe program. So events get it only once a runtime wants it, unless that would be too
 * late for a command's children to inherit it.
 */
#pragma once

#include "base/error.h"

struct session;

/* Before the counters are opened. Sets session->reads_runtimes. */
MUST_USE struct perch_error *hook_plan_open(struct session *session);
/* Before each drain. */
void hook_plan_tend(struct session *session);
