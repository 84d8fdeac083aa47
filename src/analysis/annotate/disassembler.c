#include "analysis/annotate/disassembler.h"

#include <capstone.h>

#include "base/optional.h"

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

#define FUNCTIONS(X) X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)

struct engine {
	csh handle;
	cs_insn *room;
};

struct disassembler {
#define DECLARE(name) __typeof__(name) *(name);
	FUNCTIONS(DECLARE)
	bool intel_syntax;
	struct engine x86, arm64;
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

static void stop(struct disassembler *d, struct engine *engine)
{
	if (engine->room)
		d->cs_free(engine->room, 1);
	if (engine->handle)
		d->cs_close(&engine->handle);
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	stop(disassembler, &disassembler->x86);
	stop(disassembler, &disassembler->arm64);
	free(disassembler);
}

static struct perch_error *start(struct disassembler *d, struct engine *engine, bool is_x86)
{
	stop(d, engine);
	cs_err problem = d->cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
				    is_x86 ? CS_MODE_64 : CS_MODE_LITTLE_ENDIAN, &engine->handle);

	if (!problem && is_x86 && !d->intel_syntax)
		problem = d->cs_option(engine->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	if (problem == CS_ERR_MEM)
		return error_no_memory();
	if (problem)
		return error_new("install a whole build of it",
				 "this capstone cannot disassemble %s",
				 is_x86 ? "x86-64" : "arm64");
	engine->room = NEED(d->cs_malloc(engine->handle));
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

struct perch_error *disassembler_read(struct disassembler *disassembler, enum arch arch,
				      struct span code, uint64_t address,
				      struct instruction *instruction)
{
	bool is_x86 = arch == ARCH_X86;
	struct engine *engine = is_x86 ? &disassembler->x86 : &disassembler->arm64;
	struct shape shape = (is_x86 ? shape_of_x86_64 : shape_of_arm64)(code, address);
	size_t left = shape.size;

	if (!engine->room)
		TRY(start(disassembler, engine, is_x86));
	*instruction = (struct instruction){ .shape = shape };
	/* If it sees another length, it has taken a new instruction for an old one. */
	if (left &&
	    disassembler->cs_disasm_iter(engine->handle, &code.data, &left, &address,
					 engine->room) &&
	    !left && !has_false_index(engine->room))
		*instruction = (struct instruction){ .shape = shape,
						     .mnemonic = engine->room->mnemonic,
						     .operands = engine->room->op_str };
	return NULL;
}
