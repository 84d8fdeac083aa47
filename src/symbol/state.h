/* symbol/state.h: private to src/symbol. Unless a comment says otherwise, callers hold the dso's
 * lock. */
#pragma once

#include "base/pool.h"
#include "gotable/table.h"
#include "symbol/binary.h"
#include "symbol/debuginfod.h"
#include "symbol/jit/file.h"
#include "symbol/live_kallsyms.h"
#include "symbol/shown.h"
#include "symbol/stored.h"
#include "symbol/unnamed.h"

#define GIVE_SYMFS "give --symfs a folder that holds the recorded one"

/* /proc/kallsyms, as it is read before there is a dso for the kernel. */
struct early_kallsyms {
	pthread_mutex_t lock;
	struct job job;
	atomic_bool is_awaited;
	struct live_kallsyms *live;
};

struct symbols {
	struct symbols_options options;
	bool is_this_release; /* recorded on a kernel of the release and machine that runs here */
	bool is_this_host;
	bool symfs_is_flat;	/* it holds files by their base names */
	const char *perf_cache; /* perf's folder of binaries by build id, or NULL */
	VEC(struct dso *) dsos;
	struct hash_index index;
	struct arena arena;
	struct dso *_Atomic kernel; /* whose kallsyms the modules use */
	atomic_bool is_closing, has_modules;
	_Atomic uint64_t latest_time; /* by the samples' clock */
	struct early_kallsyms early_kallsyms;
	struct debuginfod debuginfod;
	struct stored stored;

	/* @roots, @held_fds, @copied_bytes and @arena are for one thread at a time. */
	struct map roots; /* a hash of a container's root to the path that holds it */
	VEC(int) held_fds;
	uint64_t copied_bytes;
};

/* The files of a dso. Each is looked for once. */
struct files {
	struct elf_file *binary;
	struct elf_file *separate; /* its debug file */
	struct elf_file *mini;	   /* the symbols in its .gnu_debugdata */
	struct elf_file *shared;   /* the DWARF that dwz moved out */
	struct elf_file *package;  /* of split DWARF */
	const char *root;	   /* of another mount namespace, or NULL */
	bool sought_binary, sought_separate, sought_package;
	const char *why_no_binary; /* cause and remedy */
	bool sought_shift, has_shift;
	uint64_t shift; /* as kernel_file_shift() gives it */
};

/* A result of dso_source(), kept for symbols_store(). */
struct answer {
	uint64_t offset;
	struct source_locations locations;
};

typedef VEC(struct answer) answers;

struct dso_state {
	struct symbols *symbols;
	pthread_mutex_t lock;
	struct job prefetch; /* runs without @lock, so dso_await_prefetch() before using the rest */
	atomic_bool is_awaited;
	struct arena arena;
	struct files files;

	bool is_loaded;
	atomic_bool is_settled;	   /* it is a file, whose @table may now be read without @lock */
	const struct table *table; /* NULL if there is none */
	struct table own_table;
	struct kallsyms kallsyms;
	struct live_kallsyms *live_kallsyms; /* which fills @kallsyms; or NULL */
	/* For the kernel and modules: an address in @table, less the recorded one. */
	uint64_t shift;
	struct shown_symbols shown;
	struct unnamed_functions unnamed;
	struct map inlined_names;   /* a hash of an exact name to the familiar one */
	VEC(struct symbol *) added; /* by dso_add_symbol() */
	struct arena added_arena;   /* its own, as adding does not wait for @prefetch */
	struct stored_names stored;
	struct fingerprint fingerprint; /* as it was stored, or is to be */
	struct fingerprint code;	/* likewise if it has a build id; sums only .text */
	atomic_bool id_is_doubtful;	/* a different file has the same build id */
	bool is_adopted;		/* see dso_adopt() */
	atomic_bool has_misses;		/* a lookup found no symbol */
	bool was_overwritten, is_program;
	atomic_bool has_cut_name, has_folded_code;
	struct map callees;	   /* a call's offset to a struct shown_symbol: see callees.h */
	struct map callee_symbols; /* each of those once, by a hash of name and start */
	struct map copies;	   /* by pid and address: an enum copy_match */
	atomic_bool has_source;	   /* @source is complete */
	struct dwarf_source *source;
	struct {
		atomic_bool is_sought; /* so @table may be read without @lock */
		struct go_table table;
		answers answers;
	} go;
	struct jit *jit; /* of DSO_JIT */
	uid_t owner;	 /* of the process, or of the file that it ran, as the recorder saw; or 0 */
	const char *why_nameless, *why_no_lines;
};

static inline bool dso_is_in_kernel(const struct dso *dso)
{
	return dso->key.kind == DSO_KERNEL || dso->key.kind == DSO_MODULE;
}

/* The job then stops reading ahead. */
MUST_USE static inline struct perch_error *dso_await_prefetch(const struct dso *dso)
{
	dso->state->is_awaited = dso->state->prefetch.running;
	return job_wait(&dso->state->prefetch);
}

/* Runs @load the first time, unless dso_prefetch() has started it: then waits for that. */
MUST_USE static inline struct perch_error *dso_load_once(
	struct dso *dso, struct perch_error *(*load)(struct dso *dso))
{
	if (dso->state->is_loaded)
		return dso_await_prefetch(dso);
	dso->state->is_loaded = true;
	return load(dso);
}

/* Maps that were read from /proc have no generation. */
static inline bool dso_keys_share_inode(const struct dso_key *a, const struct dso_key *b)
{
	return a->device == b->device && a->inode == b->inode &&
	       (a->generation == b->generation || !a->generation || !b->generation);
}

/* Whether they have one build id, but different contents. */
static inline bool dso_keys_share_only_id(const struct dso_key *a, const struct dso_key *b)
{
	return a->stamp && b->stamp && a->stamp != b->stamp && a->build_id.size &&
	       build_id_equals(&a->build_id, &b->build_id);
}

/* hold.c. *@held is a path that keeps leading to what is now at @path; NULL if nothing is there. */
MUST_USE struct perch_error *symbols_hold(struct symbols *symbols, const char *path,
					  const char **held);

/*
 * proof.c. Fails, with the reason, if @file is not the one that ran. Its build id already matches.
 */
MUST_USE struct perch_error *proof_check(const struct dso *dso, struct elf_file *file);
/* Sets @id_is_doubtful if the recorded build id may not be that of what ran. */
void proof_judge_id(struct dso *dso);
/* Fingerprints an adopted binary, so that a reader can recognize it. */
MUST_USE struct perch_error *proof_take(struct dso *dso);

/* locate.c. What is not found stays NULL, which is no error. */
MUST_USE struct perch_error *locate_binary(struct dso *dso);
/* Fails, with the reason, if @file is not the dso's binary. */
MUST_USE struct perch_error *locate_verify(struct dso *dso, struct elf_file *file);
/* Finds the separate debug file, and the binary first. */
MUST_USE struct perch_error *locate_separate(struct dso *dso);
/* The file whose segments turn offsets into addresses, or NULL. */
struct elf_file *located_layout(const struct dso *dso);
/* The file that has the DWARF, if any does. */
struct elf_file *located_dwarf(const struct dso *dso);
/*
 * Finds the file that dwz shares with others. *@name is what @file calls it; NULL if it has none.
 */
MUST_USE struct perch_error *locate_shared(struct dso *dso, struct elf_file *file,
					   const char **name);
/* The .dwp beside the binary or its debug file, as files.package. */
MUST_USE struct perch_error *locate_package(struct dso *dso);
/* Opens what is at @folder/@name for the caller to own. A relative path starts beside the DWARF. */
MUST_USE struct perch_error *locate_split(struct dso *dso, const char *folder, const char *name,
					  struct elf_file **file);
void files_release(struct files *files);

/* trust.c: each fails, with the reason, if the open file may have been planted by another user. */
MUST_USE struct perch_error *trust_elf_file(const struct dso *dso, const char *path, int fd);
MUST_USE struct perch_error *trust_jit_file(const struct dso *dso, const struct jit_file *file,
					    int fd, const struct stat *status);

/* file_symbols.c: fills @own_table from the dso's ELF files. */
MUST_USE struct perch_error *file_symbols_load(struct dso *dso);

/* go.c. The first adds to the finished @table. The second's callers do not hold the dso's lock. */
MUST_USE struct perch_error *go_symbols_add(struct dso *dso, struct table *table);
MUST_USE struct perch_error *go_source_find(struct dso *dso, uint64_t offset,
					    struct source_locations *locations);
/* NULL unless it is a Go program. */
const char *go_why_no_lines(const struct dso *dso);

/* callees.c: says that the call at @offset is to the function @mangled, whose code is @code's. */
MUST_USE struct perch_error *callees_add(struct dso *dso, uint64_t offset,
					 const struct symbol *code, const char *mangled);

/* source*.c. The callers of the next four do not hold the dso's lock. */
MUST_USE struct perch_error *source_find_part(struct dso *dso, uint64_t offset,
					      struct source_part *part);
MUST_USE struct perch_error *source_find(struct dso *dso, uint64_t offset,
					 struct source_locations *locations);
/* The mangled name of what the call whose last byte is at @offset was meant for, or NULL. */
MUST_USE struct perch_error *source_find_callee(struct dso *dso, uint64_t offset,
						const char **name);
enum dwarf_definition {
	DEFINITION_UNKNOWN, /* the debug information is missing, or does not list every function */
	DEFINITION_NONE,
	DEFINITION_FOUND
};
/* Whether the source defines a C function @name, whose symbol has the value @address. */
MUST_USE struct perch_error *source_find_definition(struct dso *dso, uint64_t address,
						    const char *name,
						    enum dwarf_definition *definition);
/* Adds all that source_find() has given, by offset. */
MUST_USE struct perch_error *source_list_answers(struct dso *dso, answers *all);
void source_free(struct dwarf_source *source);

/* jit/jit.c, jit/dumps.c and jit/stored.c */
struct jit *jit_new(void);
void jit_free(struct jit *jit);
MUST_USE struct perch_error *jit_adopt(struct dso *dso);
/* Appends the parts of its files that cover the addresses asked for. */
MUST_USE struct perch_error *jit_store(struct dso *dso, struct bytes *parts);
MUST_USE struct perch_error *jit_restore(struct dso *dso, enum stored_part part,
					 struct cursor contents);
MUST_USE struct perch_error *jit_symbol(struct dso *dso, uint64_t offset,
					const struct symbol **symbol);
MUST_USE struct perch_error *jit_source(struct dso *dso, uint64_t offset,
					struct source_locations *locations);

/* kernel.c */
void kernel_read_early(struct early_kallsyms *early);
/* Stops that. *@live is what was read, or NULL, and is the caller's even on failure. */
MUST_USE struct perch_error *kernel_take_early(struct early_kallsyms *early,
					       struct live_kallsyms **live);
MUST_USE struct perch_error *kernel_load(struct dso *dso);
MUST_USE struct perch_error *module_load(struct dso *dso);
/* Goes on with /proc/kallsyms after kernel_load(), until the prefetch is awaited. */
MUST_USE struct perch_error *kernel_read_ahead(struct dso *dso);
/* table_find() for the kernel or a module, which has a table. */
MUST_USE struct perch_error *kernel_find(struct dso *dso, uint64_t address,
					 const struct table_entry **entry);
/* The address in vmlinux or in a module's file, less the recorded one. */
MUST_USE struct perch_error *kernel_file_shift(struct dso *dso, uint64_t *shift, bool *found);

/* names.c. These need no lock but that of @arena. */
/* Truncates a name that is longer than LONGEST_NAME, with one warning for each dso. */
MUST_USE struct perch_error *dso_cut_name(struct dso *dso, struct arena *arena, const char **name);
/* Also demangles it, unless the options say not to. @name must last as long as the dso. */
MUST_USE struct perch_error *dso_shown_name(struct dso *dso, struct arena *arena, const char *name,
					    const char **shown);

/* binary.c: dso_address() in two steps. The second needs no lock once the first found a file. */
MUST_USE struct perch_error *dso_locate_addresses(struct dso *dso);
bool dso_located_address(const struct dso *dso, uint64_t offset, uint64_t *address);
