/*
 * symbol/symbols.h: from an offset in a dso to its function, inline frames and source line.
 *
 * A dso is anything that holds code: a program, a library, the kernel, a module, or one process's
 * generated code. Its files are read on first use. Any number of threads may look up at
 * once, in one dso too. Whatever is handed out lasts until symbols_free().
 */
#pragma once

#include <time.h>

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/notes.h"

struct symbols;

struct symbols_options {
	const char *symfs;		/* DIR, DIR,flat or DIR,hierarchy; or NULL */
	const char *kallsyms, *vmlinux; /* or NULL */
	bool keep_mangled;
	bool trusts_any_owner; /* of a JIT's files, and of binaries in /tmp */
	bool offline;	       /* never ask debuginfod, which can take minutes */
	bool expects_kernel;   /* the running one will be named, so start to read its symbols now */
	const char *kernel_release, *machine, *hostname; /* of the recording; NULL if unknown */
	struct timespec ended_by; /* a time of day by which the recording had ended; or 0 */
	struct {
		uint64_t sample_ns, wall_ns;
	} clock;	      /* one moment, by the samples' clock and by the time of day; or 0 */
	struct span embedded; /* the recording's own names: see embedded.h */
	const struct notes *notes;
};

/* The kind also says what an offset into the dso is. Recordings store these numbers. */
enum dso_kind {
	DSO_FILE,     /* an offset in the file */
	DSO_VDSO,     /* likewise */
	DSO_KERNEL,   /* an address, as it was recorded */
	DSO_MODULE,   /* likewise */
	DSO_JIT,      /* one process's anonymous code: see jit.h */
	DSO_NAMELESS, /* [stack], [heap], a guest's kernel...: nothing to look up */
};

/* What tells one dso from another. */
struct dso_key {
	enum dso_kind kind;
	const char *path; /* as the mapping has it; "[kernel.kallsyms]" for the kernel */
	struct build_id build_id;
	uint64_t device, inode; /* 0 if unknown; the device as makedev() gives it */
	uint32_t generation;	/* of the inode, whose number a rebuilt file may get again */
	int32_t pid;		/* of DSO_JIT */
	uint32_t stamp;		/* of its contents, by identity_stamp(); 0 if unknown */
	bool id_is_listed;	/* the id is from the header's list by path, not from an MMAP2 */
	/*
	 * The recorded address of the kernel's symbol @anchor, or of a module's start. Both move at
	 * each boot.
	 */
	const char *anchor;
	uint64_t anchor_address;
	/* The rest describe its first mapping, or are 0. They are not compared. */
	uint64_t first_mapped;		 /* by the samples' clock */
	uint64_t code_offset, code_size; /* the part of the file, if it was mapped as code */
};

struct dso {
	struct dso_key key;
	const char *long_name, *short_name; /* as script and report show it */
	uint32_t number;		    /* from 0, in the order of first mention */
	uint8_t language; /* of DSO_JIT, for the machine: see machine/languages.h */
	struct dso_state *state;
};

/* Each exists once, so equal symbols are equal pointers. */
struct symbol {
	const char *name;	/* the one that programmers know: getdents64 */
	const char *exact_name; /* perf's, where that differs: __GI___getdents64; else NULL */
	uint64_t start, size;	/* as offsets into the dso */
	bool is_label;		/* a label in assembly, which the code before it may run into */
	bool is_unnamed; /* only its bounds are known, and @name is made up: libz.so.1+0x3a40 */
};

/* Whether @symbol, which may be NULL, has a name that is not made up. */
static inline bool symbol_is_named(const struct symbol *symbol)
{
	return symbol && !symbol->is_unnamed;
}

/* The name as perf gives it, for output that programs read; NULL unless symbol_is_named(). */
static inline const char *symbol_exact_name(const struct symbol *symbol)
{
	return symbol_is_named(symbol) ? symbol->exact_name ?: symbol->name : NULL;
}

struct source_location {
	const char *function, *file; /* NULL if unknown */
	uint32_t line;
	const char *exact_function; /* as a symbol's exact_name */
};

static inline const char *location_exact_function(const struct source_location *location)
{
	return location->exact_function ?: location->function;
}

/* The functions at one address, innermost first: all but the last were inlined. */
struct source_locations {
	const struct source_location *items;
	size_t count; /* 0 with no debug information */
};

MUST_USE struct perch_error *symbols_new(const struct symbols_options *options,
					 struct symbols **symbols);
void symbols_free(struct symbols *symbols);
DEFINE_RELEASE(symbols_release, struct symbols *, symbols_free)

/*
 * Says that the recording lasts until @time at least. Counting back from its end then dates each
 * mapping, to tell whether a file changed after it was mapped.
 */
void symbols_note_time(struct symbols *symbols, uint64_t time);
/* Finds or adds the dso, and reads no file. One thread at a time. */
MUST_USE struct perch_error *symbols_dso(struct symbols *symbols, const struct dso_key *key,
					 struct dso **dso);
/* Starts to load its symbols on another thread: the kernel's take 50 ms. */
MUST_USE struct perch_error *dso_prefetch(struct dso *dso);
/* Whether a lookup would have to wait for dso_prefetch(). */
bool dso_is_loading(struct dso *dso);
/* Names a range of the kernel as a KSYMBOL record does: a BPF program, a trampoline. */
MUST_USE struct perch_error *dso_add_symbol(struct dso *dso, const struct symbol *symbol);

/* *@symbol is NULL if there is none. A file that is missing or wrong is no error. */
MUST_USE struct perch_error *dso_symbol(struct dso *dso, uint64_t offset,
					const struct symbol **symbol);
/* dso_symbol() or, failing that, an unnamed function with the bounds that .eh_frame gives. */
MUST_USE struct perch_error *dso_function(struct dso *dso, uint64_t offset,
					  const struct symbol **function);
MUST_USE struct perch_error *dso_source(struct dso *dso, uint64_t offset,
					struct source_locations *locations);

/* For a caller that spreads lookups over threads. */
struct source_part {
	uint32_t number; /* calls of dso_source() in different parts do not wait for each other */
	bool is_unread;	 /* so the first of them is slow */
};

/* Opens the files that dso_source() will need for @offset. */
MUST_USE struct perch_error *dso_source_part(struct dso *dso, uint64_t offset,
					     struct source_part *part);
/* Whether no file has yet been searched for the dso's symbols, or for its debug information. */
bool dso_symbols_are_unread(struct dso *dso);
bool dso_source_is_unread(const struct dso *dso);

/* What tells the builds of a binary apart. It outlives the dso. */
struct dso_build {
	uint64_t id;		/* a hash of its build id, or else of its stamp; 0 with neither */
	uint32_t code_checksum; /* 0 if unknown. Two builds may have been given one id */
};

struct dso_build dso_build(const struct dso *dso);

/* Whether an offset is known to mean the same code in both. */
static inline bool dso_builds_agree(struct dso_build a, struct dso_build b)
{
	return a.id && a.id == b.id &&
	       (a.code_checksum == b.code_checksum || !a.code_checksum || !b.code_checksum);
}

/* Why a lookup in it found no symbol, and the remedy: "it is not there; give --symfs"... */
const char *dso_why_nameless(const struct dso *dso);
/* Likewise for dso_source(); NULL unless one of its lookups gave no line. */
const char *dso_why_no_lines(const struct dso *dso);
