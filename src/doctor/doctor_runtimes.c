/* doctor/doctor_runtimes.c: tries what the frames of each language's runtime need. */
#include <linux/capability.h>

#include "capture/privilege.h"
#include "capture/proc.h"
#include "doctor/doctor.h"
#include "runtime/python/bpf.h"
#include "runtime/runtime.h"

/* How far Yama, and any filter of system calls, let us read our own processes. */
static struct perch_error *try_reading(struct findings *findings, const char *versions)
{
	struct target_memory memory = { .pid = getpid(), .tid = getpid() };
	int scope = (int)proc_kernel_setting("yama/ptrace_scope", 0), copy;
	struct proc_thread us;

	TRY(proc_read_thread(getpid(), &us));
	if (!memory_read_now(&memory, (uintptr_t)&scope, &copy, sizeof(copy)))
		return findings_conclude(findings, FINDING_FAILS,
					 "allow process_vm_readv in the seccomp profile",
					 "no process's memory can be read");
	if (!scope || (scope < 3 && us.capabilities >> CAP_SYS_PTRACE & 1))
		return findings_conclude(findings, FINDING_WORKS, NULL, "%s", versions);
	return findings_conclude(findings, scope == 1 ? FINDING_LIMITED : FINDING_FAILS,
				 scope < 3 ? PRIVILEGE_REMEDY("SYS_PTRACE")
					   : "reboot with a lower setting",
				 "%s, as kernel.yama.ptrace_scope is %d",
				 scope == 1 ? "only a command that perch starts can be read"
					    : "no process's memory can be read",
				 scope);
}

static struct perch_error *try_python(struct findings *findings)
{
	AUTO(sample_hook_release) struct sample_hook hook = {};
	AUTO(python_bpf_release) struct python_bpf *bpf = NULL;

	sample_hook_open(&hook, &(struct attr){});
	TRY(python_bpf_new(&hook, NULL, &bpf));
	if (!python_bpf_why_not(bpf))
		return findings_conclude(findings, FINDING_WORKS, NULL, "%s, with BPF",
					 python_runtime.versions);
	TRY(try_reading(findings, python_runtime.versions));

	bool can_read = findings->all.items[findings->all.count - 1].status != FINDING_FAILS;

	return findings_conclude(findings, can_read ? FINDING_LIMITED : FINDING_FAILS,
				 python_bpf_why_not(bpf), "there is no BPF, so %s",
				 can_read ? "some callers are dropped"
					  : "a process must be read from outside, and cannot be");
}

struct perch_error *doctor_try_runtimes(struct findings *findings)
{
	TRY(findings_begin(findings, "python"));
	TRY(try_python(findings));
	TRY(findings_begin(findings, "java"));
	TRY(try_reading(findings, java_runtime.versions));
	TRY(findings_begin(findings, "node"));
	TRY(try_reading(findings, node_runtime.versions));
	TRY(findings_begin(findings, "go"));
	return findings_conclude(findings, FINDING_WORKS, NULL,
				 "Go 1.18 and later, from the binary alone");
}
