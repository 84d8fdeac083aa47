/* doctor/doctor.h: what this user can measure on this machine, and why. Nothing is changed. */
#pragma once

#include "doctor/findings.h"

/* Adds the facts that decide it: the kernel, its settings, this process's rights. */
MUST_USE struct perch_error *doctor_describe(struct findings *findings);
/* Adds each kind of measurement, found by trying it. */
MUST_USE struct perch_error *doctor_try(struct findings *findings);
