/* tui/rescue.h: restores the terminal when a signal, a crash or a library's exit() ends perch. */
#pragma once

/*
 * From now on such an end first calls @repair, which replaces any earlier one and may be NULL.
 * It must be safe in a signal handler. A signal that is ignored or handled already is left so.
 */
void rescue_set(void (*repair)(void));
/* From now on, a crash that follows a failed allocation ends with a message and status 1. */
void rescue_from_lack_of_memory(void);
