/*
 * machine/skid.h: makes a callchain begin at the sampled ip.
 *
 * With PEBS and IBS that ip is exact, but the callchain is taken at an interrupt some instructions
 * later, when the thread may have made calls or returned.
 */
#pragma once

#include "machine/callchain.h"

/*
 * For a callchain whose first frame is not @leaf. Sets *@has_gap if it is unknown who called @leaf:
 * the frames after it are then callers from further up.
 */
MUST_USE struct perch_error *skid_undo(struct callchain *callchain, struct unwinder *unwinder,
				       frame_id leaf, uint64_t ip, bool *has_gap);
