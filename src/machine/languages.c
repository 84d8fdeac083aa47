#include "machine/languages.h"

#include "base/text.h"

#define READ_IT "have perch take stacks with --call-graph dwarf, and without --no-runtimes"

/* Where Node was read, the mark in the stack has the remedy. */
static const struct {
	const char *nameless[2], *cut[2]; /* by was_read */
} advice[] = {
	[LANGUAGE_JAVA] = {
		{ "it is Java's code, which is named only as perch records stacks; " READ_IT,
		  "the JVM's methods there could not be read; run java with "
		  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit" },
		{ "Java's code has no frame pointers; " READ_IT,
		  "the JVM's frames there could not be read; run java with -XX:+PreserveFramePointer" },
	},
	[LANGUAGE_JAVASCRIPT] = {
		{ "it is Node's code, which is named only as perch records stacks; " READ_IT,
		  "Node's functions there could not be read" },
		{ "Node's code has no unwind information; " READ_IT,
		  "Node's frames there could not be read" },
	},
	[LANGUAGE_OTHER] = {},
};

enum language language_of_binary(const char *path)
{
	const char *name = basename(path);

	if (text_equals(name, "libjvm.so"))
		return LANGUAGE_JAVA;
	return text_equals(name, "node") || text_equals(name, "nodejs") ||
			       text_after(name, "libnode.so")
		       ? LANGUAGE_JAVASCRIPT
		       : LANGUAGE_NATIVE;
}

const char *language_why_nameless(const struct dso *dso, bool was_read)
{
	return advice[dso->language].nameless[was_read] ?: dso_why_nameless(dso);
}

const char *language_why_cut(const struct dso *dso, bool was_read)
{
	return advice[dso->language].cut[was_read]
		       ?: "the generated code has no unwind information or frame pointers; have "
			  "its "
			  "runtime keep frame pointers, or write a jitdump";
}
