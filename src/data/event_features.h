/* data/event_features.h: the events' names and groups, to and from their feature sections. */
#pragma once

#include "data/recording.h"

/* Gives the events what EVENT_DESC and GROUP_DESC say. A damaged section is passed over. */
MUST_USE struct perch_error *event_features_load(struct recording *recording);
/* Makes those two sections from the events. */
MUST_USE struct perch_error *event_features_store(struct recording *recording);
