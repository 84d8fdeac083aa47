/* doctor/doctor.h: what this user can measure on this machine, and why. Nothing is changed. */
#pragma once

#include "doctor/findings.h"

/* Adds the facts that decide what works: the kernel, its settings, this process's privileges. */
MUST_USE struct perch_error *doctor_describe(struct findings *findings);
/* Tries each kind of measurement, and adds a finding for each. */
MUST_USE struct perch_error *doctor_try(struct findings *findings);
/* Likewise for each language's runtime. */
MUST_USE struct perch_error *doctor_try_runtimes(struct findings *findings);
