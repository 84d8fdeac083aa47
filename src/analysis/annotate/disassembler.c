#include "analysis/annotate/disassembler.h"

#include <capstone.h>

#include "base/optional.h"

#define FUNCTIONS(X) X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)

struct disassembler {
#define DECLARE(name) __typeof__(name) *(name);
	FUNCTIONS(DECLARE)
	bool intel_syntax;
	const struct arch *arch; /* that @handle is open for, or NULL */
	csh handle;
	cs_insn *room;
};

struct perch_error *disassembler_new(bool intel_syntax, struct disassembler **made)
{
	AUTO(memory_release) struct disassembler *d = NEED(calloc(1, sizeof(*d)));
	void *library = optional_open(OPTIONAL_CAPSTONE);
	bool is_whole = true;

#define LOAD(name) is_whole &= (d->name = OPTIONAL_FUNCTION(library, name)) != NULL;
	FUNCTIONS(LOAD)
	if (!is_whole)
		return optional_missing(OPTIONAL_CAPSTONE, "annotation");
	d->intel_syntax = intel_syntax;
	*made = TAKE(d);
	return NULL;
}

static void stop(struct disassembler *d)
{
	if (d->room)
		d->cs_free(TAKE(d->room), 1);
	if (d->handle)
		d->cs_close(&d->handle);
	d->arch = NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	stop(disassembler);
	free(disassembler);
}

static struct perch_error *start(struct disassembler *d, const struct arch *arch)
{
	const struct arch_disassembly *how = &arch->disassembly;

	stop(d);
	cs_err problem = d->cs_open(how->capstone_arch, how->capstone_mode, &d->handle);

	if (!problem && how->has_att_syntax && !d->intel_syntax)
		problem = d->cs_option(d->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	if (problem == CS_ERR_MEM)
		return error_no_memory();
	if (problem)
		return error_new("install a whole build of it",
				 "this capstone cannot disassemble %s", arch->name);
	d->room = NEED(d->cs_malloc(d->handle));
	d->arch = arch;
	return NULL;
}

/* In some AVX-512 instructions, capstone 4 takes the index register for a vector. */
static bool has_false_index(const cs_insn *insn)
{
	const char *address = strpbrk(insn->op_str, "(["),
		   *vector = address ? strstr(address, "mm") : NULL;

	return vector && vector < address + strcspn(address, ")]") &&
	       !strstr(insn->mnemonic, "gather") && !strstr(insn->mnemonic, "scatter");
}

struct perch_error *disassembler_read(struct disassembler *disassembler, const struct arch *arch,
				      struct span code, uint64_t address,
				      struct instruction *instruction)
{
	struct shape shape = arch->shape(code);
	size_t left = shape.size;

	if (disassembler->arch != arch)
		TRY(start(disassembler, arch));
	*instruction = (struct instruction){ .shape = shape };
	/* If it sees another length, it has taken a new instruction for an old one. */
	if (left &&
	    disassembler->cs_disasm_iter(disassembler->handle, &code.data, &left, &address,
					 disassembler->room) &&
	    !left && !has_false_index(disassembler->room))
		*instruction = (struct instruction){ .shape = shape,
						     .mnemonic = disassembler->room->mnemonic,
						     .operands = disassembler->room->op_str };
	return NULL;
}
