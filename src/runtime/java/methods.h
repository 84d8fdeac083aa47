/* runtime/java/methods.h: the names and lines of a JVM's methods. */
#pragma once

#include "runtime/java/jvm.h"

struct java_method {
	const char *name; /* pkg.Class.method */
	const char *file; /* pkg/Class.java; NULL if the class does not say */
	uint64_t code;	  /* the address of its bytecode */
	uint32_t code_size;
	struct span lines;
	uint64_t identity; /* differs for most other methods at its address */
	struct lease lease;
	uint64_t read_time;
	uint64_t seen_time; /* of the sample for which it was last read */
	bool is_sound;	    /* its name was not read while another class took its place */
};

/*
 * The Method that was at @address at the time of the sample; NULL if that cannot be told. It is
 * known to have been there since @alive_since, which saves reading it again.
 */
MUST_USE struct perch_error *java_method_at(struct jvm *jvm, uint64_t address, uint64_t alive_since,
					    const struct java_method **method);
/* The line of a bytecode index; 0 if unknown. */
uint32_t java_method_line(const struct jvm *jvm, const struct java_method *method, uint32_t index);
