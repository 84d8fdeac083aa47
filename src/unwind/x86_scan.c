/* unwind/x86_scan.c: follows x86-64 instructions to a return. */
#include "arch/x86_decode.h"
#include "unwind/scanner.h"
#include "unwind/stubs.h"

enum {
	WORD = 8
};

/* An address, relative to rsp or rbp at the start of the scan. */
struct value {
	enum {
		UNKNOWN,
		FROM_SP,
		FROM_FP
	} base;
	int64_t offset;
};

struct x86_path {
	uint64_t offset;
	struct value sp, fp;
	struct value fp_slot;	 /* where rbp is loaded from */
	bool saves_fp;		 /* the path saves rbp itself, so a load only restores it */
	struct value sp_at_call; /* at the path's last call */
};

struct x86_search {
	const struct machine_code *code;
	struct visits visits;
	struct x86_path last_resort; /* the doubtful path that undoes the largest frame */
};

static struct value value_of(const struct x86_path *path, unsigned number, int64_t more)
{
	struct value value = number == X86_RSP	 ? path->sp
			     : number == X86_RBP ? path->fp
						 : (struct value){};

	value.offset += more;
	return value;
}

static void assign(struct x86_path *path, unsigned number, struct value value)
{
	if (number == X86_RSP)
		path->sp = value;
	if (number == X86_RBP)
		path->fp = value;
}

static void store(struct x86_path *path, unsigned number)
{
	path->saves_fp |= number == X86_RBP && path->fp.base == FROM_FP && !path->fp.offset &&
			  !path->fp_slot.base;
}

/* V8 ends a frame with "mov (%rbp), %rbp; add $N, %rsp", so only rbp says where the frame is. */
static bool has_followed_fp(const struct x86_path *path)
{
	return path->fp_slot.base == FROM_FP && !path->fp_slot.offset;
}

static void load(struct x86_path *path, unsigned number, struct value slot)
{
	if (number == X86_RBP && !path->saves_fp)
		path->fp_slot = slot;
	assign(path, number, (struct value){});
}

static void pop(struct x86_path *path, unsigned number)
{
	path->sp.offset += WORD;
	load(path, number, value_of(path, X86_RSP, -WORD));
}

static void follow_immediate(struct x86_path *path, const struct x86_instruction *in)
{
	const unsigned add = 0, subtract = 5, compare = 7, operation = in->reg & 7;

	if (in->is_wide && (operation == add || operation == subtract))
		assign(path, in->rm,
		       value_of(path, in->rm, operation == add ? in->immediate : -in->immediate));
	else if (operation != compare)
		assign(path, in->rm, (struct value){});
}

/* What an instruction does to rsp and rbp. */
static void follow(struct x86_path *path, const struct x86_instruction *in)
{
	/* clang-format off */
	switch (in->opcode) {
	case 0x50 ... 0x57: /* push */
		store(path, in->reg);
		path->saves_fp |= in->reg == X86_RBP && has_followed_fp(path); /* in a tail call */
		path->sp.offset -= WORD;
		break;
	case 0x68: case 0x6a: case 0x9c:
		path->sp.offset -= WORD;
		break;
	case 0xff:
		path->sp.offset -= (in->reg & 7) == 6 ? WORD : 0;
		break;
	case 0x58 ... 0x5f:
		pop(path, in->reg);
		break;
	case 0x8f: case 0x9d:
		pop(path, in->rm);
		break;
	case 0xc9: /* leave */
		path->sp = path->fp;
		pop(path, X86_RBP);
		break;
	case 0x81: case 0x83:
		follow_immediate(path, in);
		break;
	case 0x89: /* mov from reg */
		if (in->base == X86_RSP)
			store(path, in->reg);
		assign(path, in->rm, value_of(path, in->reg, 0));
		break;
	case 0x8b: /* mov to reg */
		if (in->rm == X86_NO_REGISTER)
			load(path, in->reg, value_of(path, in->base, in->displacement));
		else
			assign(path, in->reg, value_of(path, in->rm, 0));
		break;
	case 0x8d: /* lea */
		assign(path, in->reg, value_of(path, in->base, in->displacement));
		break;
	case 0x87: /* xchg */
		assign(path, in->reg, (struct value){});
		assign(path, in->rm, (struct value){});
		break;
	case 0x01: case 0x09: case 0x21: case 0x29: case 0x31: case 0xc7: /* arithmetic on rm */
		assign(path, in->rm, (struct value){});
		break;
	case 0x03: case 0x0b: case 0x23: case 0x2b: case 0x33: case 0x91 ... 0x97: case 0xb8 ... 0xbf:
		assign(path, in->reg, (struct value){});
		break;
	default:
		break;
	}
	/* clang-format on */
}

static bool can_return(const struct x86_path *path)
{
	return path->sp.base && path->sp.offset >= 0 &&
	       (!path->fp_slot.base || path->fp_slot.base == path->sp.base ||
		has_followed_fp(path));
}

/*
 * A jump through a register is a tail call, unless it is a switch. And after a call that never
 * returns comes another function, whose return finds the stack as that call left it.
 */
static bool is_doubtful(const struct x86_path *path, const struct x86_instruction *end)
{
	return (end->shape.flow == FLOW_JUMP && end->shape.reference == REFERS_TO_NOTHING) ||
	       (path->sp.base == path->sp_at_call.base &&
		path->sp.offset <= path->sp_at_call.offset);
}

static bool find_return(struct x86_search *search, struct x86_path *path)
{
	for (;;) {
		struct x86_instruction in =
			x86_decode(code_at(search->code, path->offset, ARCH_LONGEST_INSTRUCTION));
		enum flow flow = in.shape.flow;
		bool leaves =
			flow == FLOW_RETURN || (flow == FLOW_JUMP && shape_is_indirect(in.shape));

		if (!visits_add(&search->visits, path->offset, flow))
			return false;
		if (leaves && can_return(path) && !is_doubtful(path, &in))
			return true;
		if (leaves && can_return(path) && path->sp.offset >= search->last_resort.sp.offset)
			search->last_resort = *path;
		if (leaves || flow == FLOW_TRAP)
			return false;
		if (flow == FLOW_CALL)
			path->sp_at_call = path->sp;
		follow(path, &in);

		struct x86_path other = *path;

		other.offset += in.shape.distance;
		path->offset += flow == FLOW_JUMP ? in.shape.distance : in.shape.size;
		if (flow != FLOW_BRANCH)
			continue;
		if (find_return(search, path))
			return true;
		*path = other;
	}
}

bool x86_scan_row(const struct machine_code *code, uint64_t offset, bool is_caller,
		  struct cfi_row *row)
{
	const struct arch *arch = &arch_x86_64;
	struct x86_search search = { .code = code };
	struct x86_path path = { .offset = offset + is_caller,
				 .sp = { .base = FROM_SP },
				 .fp = { .base = FROM_FP },
				 .sp_at_call = { .base = is_caller ? FROM_SP : UNKNOWN } };

	if (!find_return(&search, &path))
		path = search.last_resort;
	if (!path.sp.base)
		return false;
	if (path.sp.base == FROM_SP && has_followed_fp(&path))
		path.sp = (struct value){ FROM_FP, WORD };

	stub_frame_row(arch, path.sp.base == FROM_SP ? arch->unwind.sp : arch->unwind.fp,
		       path.sp.offset, row);
	if (path.fp_slot.base)
		row->columns[arch->unwind.fp] =
			(struct recovery){ .kind = RECOVER_AT_OFFSET,
					   .offset = path.fp_slot.offset - row->cfa.offset };
	return true;
}
