/* stream/live/synthesize_bpf.c: KSYMBOL records for the BPF programs that are already loaded. */
#include <linux/btf.h>

#include "capture/bpf_call.h"
#include "stream/live/synthesize.h"

enum {
	MOST_FUNCTIONS = 256, /* in one program: the kernel's BPF_MAX_SUBPROGS */
	LONGEST_KSYMBOL = 512
};

/* Each function of a program is compiled, tagged and named apart. */
struct bpf_program_info {
	struct bpf_prog_info info;
	uint64_t starts[MOST_FUNCTIONS];
	uint32_t sizes[MOST_FUNCTIONS];
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info functions[MOST_FUNCTIONS];
};

/* The type information that a program was loaded with. */
struct btf {
	struct bytes bytes;
	struct span types, names;
};

static void btf_release(struct btf *btf)
{
	bytes_release(&btf->bytes);
}

/* A union's initializer need not clear it all, and the kernel refuses stray bytes. */
static bool get_info(enum bpf_cmd open_command, uint32_t id, void *info, uint32_t size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = id;
	AUTO(fd_release) int fd = bpf(open_command, &attr);

	attr.info.bpf_fd = fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	return fd >= 0 && bpf(BPF_OBJ_GET_INFO_BY_FD, &attr) == 0;
}

static struct perch_error *read_btf(uint32_t id, struct btf *btf)
{
	struct bpf_btf_info info = {};

	if (!id || !get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		return NULL;
	const struct btf_header *header = NEED(bytes_extend(&btf->bytes, info.btf_size));

	info = (struct bpf_btf_info){ .btf = (uintptr_t)header, .btf_size = info.btf_size };
	if (!get_info(BPF_BTF_GET_FD_BY_ID, id, &info, sizeof(info)))
		return NULL;
	const uint8_t *body = btf->bytes.data + header->hdr_len;

	btf->types = (struct span){ body + header->type_off, header->type_len };
	btf->names = (struct span){ body + header->str_off, header->str_len };
	return NULL;
}

/* NULL if a kind of type that is newer than these comes first. Older headers lack the last ones. */
static const char *btf_name(const struct btf *btf, uint32_t id)
{
	/* By kind, the 32-bit words after a struct btf_type: fixed ones, and for each member. */
	static const uint8_t words[][2] = {
		[BTF_KIND_INT] = { 1, 0 },	[BTF_KIND_ARRAY] = { 3, 0 },
		[BTF_KIND_STRUCT] = { 0, 3 },	[BTF_KIND_UNION] = { 0, 3 },
		[BTF_KIND_ENUM] = { 0, 2 },	[BTF_KIND_FUNC_PROTO] = { 0, 2 },
		[14 /* VAR */] = { 1, 0 },	[15 /* DATASEC */] = { 0, 3 },
		[17 /* DECL_TAG */] = { 1, 0 }, [19 /* ENUM64 */] = { 0, 3 },
	};
	struct cursor c = cursor_over(btf->types.data, btf->types.size, false);

	for (const struct btf_type *type; (type = cursor_take(&c, 1, sizeof(*type)));) {
		unsigned kind = type->info >> 24 & 0x7f;

		if (!--id)
			return (const char *)btf->names.data + type->name_off;
		if (kind >= COUNT_OF(words))
			break;
		cursor_take(&c, words[kind][0] + words[kind][1] * BTF_INFO_VLEN(type->info), 4);
	}
	return NULL;
}

/* The names are the kernel's own: bpf_prog_TAG_FUNCTION. */
static struct perch_error *add_functions(struct synthesizer *synthesizer,
					 const struct bpf_program_info *program,
					 struct record_mmap *kernel)
{
	const struct bpf_prog_info *info = &program->info;
	AUTO(btf_release) struct btf btf = {};
	char name[LONGEST_KSYMBOL];

	TRY(read_btf(info->nr_func_info ? info->btf_id : 0, &btf));
	for (size_t i = 0; i < MIN(info->nr_jited_ksyms, MOST_FUNCTIONS); i++) {
		const char *function = btf_name(&btf, program->functions[i].type_id)
					       ?: info->nr_jited_ksyms > 1 ? "F"
									   : info->name;
		struct record record = { .type = PERF_RECORD_KSYMBOL,
					 .ksymbol = { .start = program->starts[i],
						      .size = program->sizes[i],
						      .type = PERF_RECORD_KSYMBOL_TYPE_BPF,
						      .name = name } };
		uint64_t tag;

		memcpy(&tag, i ? program->tags[i] : info->tag, sizeof(tag));
		snprintf(name, sizeof(name), "bpf_prog_%016llx%s%s",
			 (unsigned long long)be64toh(tag), *function ? "_" : "", function);
		if (program->starts[i] > kernel->start)
			kernel->size = MIN(kernel->size, program->starts[i] - kernel->start);
		if (program->starts[i] && program->sizes[i])
			TRY(synthesize_add(synthesizer, record));
	}
	return NULL;
}

struct perch_error *synthesize_bpf(struct synthesizer *synthesizer, struct record_mmap *kernel)
{
	union bpf_attr next;

	memset(&next, 0, sizeof(next));
	for (; bpf(BPF_PROG_GET_NEXT_ID, &next) == 0; next.start_id = next.next_id) {
		struct bpf_program_info program = {
			.info = { .nr_jited_ksyms = MOST_FUNCTIONS,
				  .jited_ksyms = (uintptr_t)program.starts,
				  .nr_jited_func_lens = MOST_FUNCTIONS,
				  .jited_func_lens = (uintptr_t)program.sizes,
				  .nr_prog_tags = MOST_FUNCTIONS,
				  .prog_tags = (uintptr_t)program.tags,
				  .nr_func_info = MOST_FUNCTIONS,
				  .func_info_rec_size = sizeof(struct bpf_func_info),
				  .func_info = (uintptr_t)program.functions },
		};

		if (get_info(BPF_PROG_GET_FD_BY_ID, next.next_id, &program.info,
			     sizeof(program.info)))
			TRY(add_functions(synthesizer, &program, kernel));
	}
	return NULL;
}
