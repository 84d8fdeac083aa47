/* elf/file.h: one ELF file of any class and byte order: its sections and segments. */
#pragma once

#include <gelf.h>

#include "base/build_id.h"
#include "base/hash.h"
#include "elf/image.h"

#define PLT_SECTIONS ".plt", ".plt.sec", ".plt.got", ".iplt"

struct elf_segment {
	uint32_t type, flags; /* PT_LOAD..., PF_X... */
	uint64_t offset, address, file_size, memory_size, alignment;
};

/* The fields, and the calls that take it const, are safe on any thread. */
struct elf_file {
	const char *path;
	struct image *image;
	struct build_id build_id;
	uint16_t machine, type; /* EM_X86_64..., ET_DYN... */
	bool is_64_bit;
	bool lacks_code;	  /* it is a separate debug file */
	bool is_cut_short;	  /* it ends before its section headers */
	bool has_guessed_offsets; /* it lacks code, whose file offset is uncertain */
	bool swap;		  /* its numbers are in the other byte order */
	VEC(struct elf_segment) segments;
	uint64_t entry;
	uint32_t generation; /* of its inode; 0 if unknown */
	struct timespec modified;

	Elf *elf;
	struct span section_names;
	pthread_mutex_t lock; /* libelf has none of its own */
	struct map unpacked;  /* section index to struct bytes */
};

struct elf_section {
	struct span bytes; /* empty if it is absent, damaged or has no contents in this file */
	uint64_t address;
};

/* A file that is compressed as a whole, as kernel modules are, is unpacked. */
MUST_USE struct perch_error *elf_file_open(const char *path, struct elf_file **file);
/* With @copies, all of it is read now, so later writes to it do no harm. @fd stays the caller's. */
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
/*
 * For a few large sections, which are decompressed in parallel. @bytes may not be in memory yet, so
 * image_fetch() each part before use.
 */
MUST_USE struct perch_error *elf_file_lazy_sections(struct elf_file *file, const char *const *names,
						    size_t count, struct span *bytes);
bool elf_file_has_section(struct elf_file *file, const char *name);

/* The file to which dwz moved some of a file's DWARF. */
struct shared_link {
	const char *path; /* NULL if there is none; "" in the shared file itself */
	struct build_id id;
};

MUST_USE struct perch_error *elf_file_shared_link(struct elf_file *file, struct shared_link *link);

/*
 * If @file->has_guessed_offsets, corrects them from a recorded mapping of its code: @size bytes
 * from file offset @offset. False if that mapping does not decide the matter.
 */
bool elf_file_fix_code_offset(struct elf_file *file, uint64_t offset, uint64_t size);
/* Between file offsets and link-time addresses; false outside every loaded segment. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* Up to @size of the file's bytes from @address, within its segment; empty if there are none. */
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size);
/* The first segment of @type, or NULL. */
const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type);

/* The caller holds @file->lock around the functions below, and around any use of libelf. */

/* The last section of that name, or NULL. In a .dwo from gcc, the earlier ones hold type units. */
Elf_Scn *elf_file_find(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* "" if it has none. */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
MUST_USE struct perch_error *elf_file_contents(struct elf_file *file, Elf_Scn *section,
					       struct span *contents);
/* For a table of symbols or relocations; NULL if it cannot be read. */
Elf_Data *elf_file_table(struct elf_file *file, Elf_Scn *section);
