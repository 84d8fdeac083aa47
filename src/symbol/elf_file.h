/* symbol/elf_file.h: one ELF file of any class and byte order: its sections and segments. */
#pragma once

#include <gelf.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/build_id.h"
#include "base/bytes.h"
#include "base/hash.h"

struct elf_segment {
	uint32_t type, flags; /* PT_LOAD..., PF_X... */
	uint64_t offset, address, file_size, memory_size;
};

/* The fields, and the calls that take it const, are safe on any thread. */
struct elf_file {
	char *path;
	struct span image;
	struct build_id build_id;
	uint16_t machine, type; /* EM_X86_64..., ET_DYN... */
	bool is_64_bit;
	bool lacks_code; /* it is a separate debug file */
	bool swap;	 /* its numbers are in the other byte order */
	VEC(struct elf_segment) segments;
	uint64_t device, inode; /* 0 if unknown */
	uint32_t generation;	/* likewise */

	struct timespec modified;

	Elf *elf;
	bool is_mapped;
	pthread_mutex_t lock; /* libelf has none of its own */
	struct map unpacked;  /* section index to struct bytes */
};

struct elf_section {
	struct span bytes; /* empty if it is absent, damaged or has no contents in this file */
	uint64_t address;
};

/* A file that is compressed as a whole, as kernel modules are, is unpacked. */
MUST_USE struct perch_error *elf_file_open(const char *path, struct elf_file **file);
/* With @copies, later changes to the file do not show. @fd stays the caller's. */
MUST_USE struct perch_error *elf_file_from_fd(const char *path, int fd, bool copies,
					      struct elf_file **file);
/* Takes over @image, even on failure. @name is for messages. */
MUST_USE struct perch_error *elf_file_from_bytes(const char *name, struct bytes *image,
						 struct elf_file **file);
void elf_file_free(struct elf_file *file);
DEFINE_RELEASE(elf_file_release, struct elf_file *, elf_file_free)

/* Decompressed if need be, and lasting as long as @file. Safe on any thread. */
MUST_USE struct perch_error *elf_file_section(struct elf_file *file, const char *name,
					      struct elf_section *section);
bool elf_file_has_section(struct elf_file *file, const char *name);

/* The file to which dwz moved some of a file's DWARF. */
struct shared_link {
	const char *path; /* NULL if there is none; "" in the shared file itself */
	struct build_id id;
};

MUST_USE struct perch_error *elf_file_shared_link(struct elf_file *file, struct shared_link *link);

/* CRC-32 of the whole file. */
uint32_t elf_file_checksum(const struct elf_file *file);
/* Whether the file was written over in place, so that touching its mapping may be fatal. */
bool elf_file_was_overwritten(const struct elf_file *file);
/* Whether @status is of this very file, unchanged. */
bool elf_file_is(const struct elf_file *file, const struct stat *status);

/* Between file offsets and link-time addresses; false outside every loaded segment. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* The file's bytes from @address to the end of its segment; empty if there are none. */
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address);
/* The first of @type, or NULL. */
const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type);

/* The rest is for src/symbol, which holds @file->lock around it and around any use of libelf. */

/* NULL if there is none. */
Elf_Scn *elf_file_find(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* "" if it has none. */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
MUST_USE struct perch_error *elf_file_contents(struct elf_file *file, Elf_Scn *section,
					       struct span *contents);
