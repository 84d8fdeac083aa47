#include "analysis/annotate/code.h"

#include "symbol/jit/jit.h"

#define LARGEST_FUNCTION_MIB 4
#define SPELLED(number) #number
#define TOO_LARGE(limit) "it is larger than " SPELLED(limit) " MiB"

static void find_jit_code(struct function_code *code)
{
	const struct jit_code *piece = dso_jit_code(code->dso, code->symbol->start);

	if (piece) {
		code->address = piece->address;
		code->bytes = piece->bytes;
	}
	if (!code->bytes.size)
		code->why_not = "no jitdump has its bytes; have the runtime write one";
}

static struct perch_error *find_file_code(struct function_code *code)
{
	uint64_t address;
	bool has_address;

	TRY(dso_binary(code->dso, &code->file));
	TRY(dso_address(code->dso, code->symbol->start, &address, &has_address));
	if (has_address)
		code->address = address;
	if (!code->file) {
		code->why_not = dso_why_no_binary(code->dso);
		return NULL;
	}
	code->arch = arch_from_elf(code->file->machine);
	if (has_address)
		code->bytes = elf_file_bytes_at(
			code->file, address,
			MIN(code->symbol->size, (LARGEST_FUNCTION_MIB << 20) + 1));
	if (!code->bytes.size && code->file->image->is_lost)
		code->why_not = "its file was overwritten just now; run this again";
	else if (!code->bytes.size)
		code->why_not = code->dso->key.kind == DSO_KERNEL
					? "vmlinux does not have it: either the kernel made it as "
					  "it ran, or vmlinux is stripped"
					: "its file has no bytes at that address";
	return NULL;
}

struct perch_error *code_find(struct function_code *code, struct dso *dso,
			      const struct symbol *symbol, const struct arch *recorded)
{
	*code = (struct function_code){
		.dso = dso, .symbol = symbol, .arch = recorded, .address = symbol->start
	};
	if (dso->key.kind == DSO_JIT)
		find_jit_code(code);
	else if (dso->key.kind == DSO_NAMELESS)
		code->why_not =
			"it is no machine code; 'perch report --sort srcline' gives its lines";
	else if (dso->key.kind == DSO_MODULE)
		code->why_not = "kernel modules are not disassembled";
	else
		TRY(find_file_code(code));
	if (code->why_not)
		return NULL;
	if (!code->arch->disassembly.comment_start)
		code->why_not = "only x86-64 and arm64 code is disassembled";
	else if (code->bytes.size > LARGEST_FUNCTION_MIB << 20)
		code->why_not = TOO_LARGE(LARGEST_FUNCTION_MIB);
	return NULL;
}
