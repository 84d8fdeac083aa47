/* capture/bpf_program.h: loads a BPF object with libbpf, and reads its ring buffer, "messages". */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct bpf_program_run;

typedef struct perch_error *bpf_message_taker(void *context, struct span message);

/* Whether the build has BPF programs, and libbpf is installed. */
bool bpf_program_is_possible(void);
/* @object has one program. An error's message is a remedy. Free *@run even after a failure. */
MUST_USE struct perch_error *bpf_program_load(struct span object, bpf_message_taker *take,
					      void *context, struct bpf_program_run **run);
void bpf_program_free(struct bpf_program_run *run);

int bpf_program_fd(const struct bpf_program_run *run);
MUST_USE struct perch_error *bpf_program_put(struct bpf_program_run *run, const char *map,
					     const void *key, const void *value);
void bpf_program_remove(struct bpf_program_run *run, const char *map, const void *key);
/* Hands each new message to take(), and does not wait. */
MUST_USE struct perch_error *bpf_program_drain(struct bpf_program_run *run);
