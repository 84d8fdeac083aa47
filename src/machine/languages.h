/* machine/languages.h: advice that fits the runtime of a process, as its maps show that. */
#pragma once

#include "machine/frame.h"

/* By the name of a mapped file, so that it works on any recording. */
enum language language_of_binary(const char *path);

/*
 * Why the generated code of @dso has no names, when it has no map or jitdump; and why a stack ends
 * in it. Each has the remedy. @was_read says that the recorder read runtimes.
 */
const char *language_why_nameless(const struct dso *dso, bool was_read);
const char *language_why_cut(const struct dso *dso, bool was_read);
