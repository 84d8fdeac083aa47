/*
 * unwind/runtimes.h: functions of language runtimes whose use of the stack CFI does not describe.
 */
#pragma once

#include "unwind/step.h"

/* Corrects the rule for an address in the function @name of a Go program. */
void runtime_amend_go(const char *name, bool is_caller, struct rule *rule);
/* Whether the function @name is one that CPython's perf trampolines call. */
bool runtime_is_python_evaluator(const char *name);
