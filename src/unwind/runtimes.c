/* unwind/runtimes.c: what is known of Go and CPython, by function name. */
#include "unwind/runtimes.h"

#include "base/text.h"

/* Go's tables take no notice of an instruction that loads the stack pointer. */
static const struct {
	const char *name;
	enum rule_trust trust;
	enum rule_kind as_caller; /* for a caller's frame, if it has switched stacks by then */
} go_functions[] = {
	{ "morestack", TRUST_SWITCHES, RULE_NONE },
	{ "systemstack", TRUST_SWITCHES, RULE_NONE },
	{ "mcall", TRUST_STARTS, RULE_ROOT },
	{ "clone", TRUST_STARTS, RULE_ROOT },
	{ "rt0_go", TRUST_STARTS, RULE_ROOT },
	{ "gogo", TRUST_STARTS },
	{ "asmcgocall", TRUST_SWITCHES },
	{ "nanotime1", TRUST_SWITCHES },
	{ "time.now", TRUST_SWITCHES },
	{ "vgetrandom1", TRUST_SWITCHES },
	{ "walltime", TRUST_SWITCHES },
	{ "callCgoMmap", TRUST_GUESS },
	{ "callCgoMunmap", TRUST_GUESS },
	{ "callCgoSigaction", TRUST_GUESS },
	{ "sigfwd", TRUST_GUESS },
	{ "asyncPreempt", TRUST_INTERRUPTS },
	{ "sigpanic", TRUST_INTERRUPTS },
	/* It plants the address at which the goroutine stopped as its own return address. */
	{ "cgocallback", TRUST_INTERRUPTS },
};

/* A function in assembly has a suffix. */
static bool is_function(const char *name, const char *wanted)
{
	const char *rest = text_after(text_after(name, "runtime.") ?: name, wanted);

	return rest && (!*rest || text_equals(rest, ".abi0"));
}

void runtime_amend_go(const char *name, bool is_caller, struct rule *rule)
{
	/* What a goroutine would return to, and the program's entry point. */
	if (is_function(name, "goexit") || text_after(name, "_rt0_"))
		rule->kind = RULE_ROOT;
	for (size_t i = 0; i < COUNT_OF(go_functions); i++) {
		if (!is_function(name, go_functions[i].name))
			continue;
		rule->trust = go_functions[i].trust;
		if (is_caller && go_functions[i].as_caller)
			rule->kind = go_functions[i].as_caller;
	}
}

bool runtime_is_python_evaluator(const char *name)
{
	return text_after(name, "_PyEval_EvalFrameDefault");
}
