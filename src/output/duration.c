#include "output/duration.h"

#include <stdio.h>

#include "base/macros.h"

struct duration_text duration_text(uint64_t ns, const char *gap)
{
	struct duration_text made;

	if (ns < NS_PER_MS)
		snprintf(made.text, sizeof(made.text), "%.4g%sus", (double)ns / NS_PER_US, gap);
	else if (ns < NS_PER_SEC)
		snprintf(made.text, sizeof(made.text), "%.4g%sms", (double)ns / NS_PER_MS, gap);
	else
		snprintf(made.text, sizeof(made.text), "%.2f%ss", (double)ns / NS_PER_SEC, gap);
	return made;
}
