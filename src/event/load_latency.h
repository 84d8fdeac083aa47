/*
 * event/load_latency.h: the event mem-loads-aux, which mem-loads needs on Sapphire Rapids and Alder
 * Lake.
 */
#pragma once

#include "event/event.h"

/*
 * Those CPUs give a load's data source only while mem-loads-aux counts, so the kernel wants it
 * earlier in the same group. Adds it wherever it is missing, which moves the later events.
 */
MUST_USE struct perch_error *load_latency_add_companions(struct event_list *list);
