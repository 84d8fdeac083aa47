/* symbol/identity.h: the build ids of what is on this machine. Size 0 means none, or unreadable. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/error.h"

struct elf_file;

struct build_id identity_of_file(const char *path);
struct build_id identity_of_kernel(void);
/* @name is as /proc/modules has it. */
struct build_id identity_of_module(const char *name);
struct build_id identity_of_vdso(void);

enum {
	STAMP_UNKNOWN = 1 /* the file had changed again before the recorder could look */
};

/*
 * A file's stamp: a 24-bit hash, never 0, that tells apart files which had the same build id or
 * inode. It covers a few blocks of the contents and, with no build id, the time of the last write.
 */
uint32_t identity_stamp(const struct elf_file *file);

/* The vdso that this kernel gave us. Leaves *@file alone if there is none. */
MUST_USE struct perch_error *identity_open_vdso(struct elf_file **file);
