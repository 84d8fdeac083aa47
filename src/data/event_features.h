/* data/event_features.h: the events' names and groups, to and from their feature sections. */
#pragma once

#include "data/recording.h"

/* The group_name of a group that was given none. */
#define UNNAMED_GROUP "anon group"

/* Names and groups the events from EVENT_DESC and GROUP_DESC. A damaged section is ignored. */
MUST_USE struct perch_error *event_features_load(struct recording *recording);
/* Builds EVENT_DESC, GROUP_DESC and the empty BRANCH_STACK section from the events. */
MUST_USE struct perch_error *event_features_store(struct recording *recording);

/* A file stores all its attrs at one size: the largest that any of them has or needs. */
uint32_t event_features_attr_size(const struct recording *recording);
/* The size of the group that the event at index @leader leads; 1 if it leads no other. */
size_t event_group_size(const struct recording *recording, size_t leader);
