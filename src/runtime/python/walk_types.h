/* runtime/python/walk_types.h: what perch and its BPF program tell each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kernel gives a program at most 32 KiB for one struct. */
enum {
	PYTHON_MOST_FRAMES = 1280, /* with the marks between them */
	PYTHON_STEPS_IN_A_ROW = 64,
	PYTHON_MOST_STEPS = PYTHON_STEPS_IN_A_ROW * PYTHON_STEPS_IN_A_ROW,
	PYTHON_LONGEST_TEXT = 2048,
	PYTHON_LONGEST_TABLE = 27 << 10,
	PYTHON_HEAD_ROOM = 256 + 8 /* for any field at an offset of one byte */
};

/* Offsets in CPython's structs. Those that a version lacks are 0. */
struct python_layout {
	uint16_t interpreters;			       /* in _PyRuntimeState */
	uint16_t interpreter_next, threads;	       /* in PyInterpreterState */
	uint16_t thread_next, thread_id, thread_frame; /* in PyThreadState */
	uint16_t thread_cframe;
	uint16_t glibc_tid, musl_tid;	       /* in what a pthread_t points to */
	uint8_t cframe_frame, cframe_previous; /* in the evaluator's struct on the C stack */
	uint8_t frame_previous, frame_code, frame_instruction, frame_copy;
	uint8_t frame_flag; /* is_entry in 3.11, and later the owner */
	uint8_t code_name, code_file, code_first_line, code_lines, code_bytecode, code_copies;
	uint8_t code_version;
	uint8_t frame_size, code_size; /* as far as those fields go */
	uint8_t object_type, object_size, type_name, bytes_head;
	uint8_t string_length; /* the state is two words on */
	uint8_t kind_shift, ascii_head, compact_head;
	uint8_t minor; /* of the version */
};

/* As stat(2) gives /proc/PID/ns/pid. */
struct python_namespace {
	uint64_t device, inode;
};

struct python_globals {
	struct python_namespace pids; /* perch's own; zero for the first */
	uint64_t lost;		      /* stacks for which the ring had no room */
};

struct python_target {
	uint64_t runtime;	 /* the address of _PyRuntime */
	uint64_t serial;	 /* unlike a pid, it is never used again */
	uint64_t followed_since; /* by CLOCK_MONOTONIC; only perch uses it */
	struct python_namespace pids;
	struct python_layout layout;
};

/* With no @code, it marks that the frames before it share one call of the evaluator. */
struct python_frame {
	uint64_t code;	  /* an id */
	uint64_t address; /* for a mark, one in that call's frame on the C stack; or 0 */
	uint32_t offset, unused;
};

struct python_message {
	uint64_t serial, is_code;
};

enum python_end {
	PYTHON_BROKEN,
	PYTHON_TOO_DEEP,
	PYTHON_WHOLE
};

struct python_stack {
	struct python_message head;
	uint64_t time, ip; /* by CLOCK_MONOTONIC; of the sample */
	uint64_t lost;	   /* so far, of any thread */
	uint32_t tid;
	uint16_t count, end;				/* enum python_end */
	struct python_frame frames[PYTHON_MOST_FRAMES]; /* innermost first; only @count are sent */
};

static inline uint64_t python_stack_size(uint64_t count)
{
	return __builtin_offsetof(struct python_stack, frames) +
	       count * sizeof(struct python_frame);
}

/* Sent before the first stack that has this code object, as it may be gone when perch looks. */
struct python_code_text {
	struct python_message head;
	uint64_t id;
	uint32_t first_line;
	uint16_t name_size, file_size, table_size; /* these follow each other in @data */
	uint8_t name_width, file_width;		   /* bytes in a character */
	uint8_t data[2 * PYTHON_LONGEST_TEXT + PYTHON_LONGEST_TABLE];
};

/* Set @target, and @tid as the target's own namespace has it. */
struct python_walk {
	struct python_target target;
	uint32_t tid;
	uint64_t interpreter, candidate; /* where the search for the thread has got to */
	uint64_t thread, cframe, frame;
	uint64_t code, code_id, bytecode; /* of the last frame */
	uint64_t hashed[24];
	uint8_t frame_head[PYTHON_HEAD_ROOM], code_head[PYTHON_HEAD_ROOM];
	struct python_stack stack;
};
