#include "data/same_host.h"

#include "base/text.h"

struct perch_error *host_differs(const struct features *features, bool *differs)
{
	AUTO(features_release) struct features here = {};

	TRY(features_describe_host(&here, NULL));
	const char *their_id = features_text(features, FEATURE_CPUID);
	const char *our_id = features_text(&here, FEATURE_CPUID);
	struct cursor theirs = features_cursor(features, FEATURE_NRCPUS);
	struct cursor ours = features_cursor(&here, FEATURE_NRCPUS);

	*differs = their_id && our_id && !text_equals(their_id, our_id);
	while (cursor_left(&theirs) >= sizeof(uint32_t)) /* the CPUs present, then those online */
		*differs |= cursor_u32(&theirs) != cursor_u32(&ours);
	return NULL;
}
