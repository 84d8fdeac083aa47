/*
 * bpf_spinner COMMAND...: loads two socket filters, attached to nothing, and then runs COMMAND.
 * bpf_spinner: runs the two that it inherited.
 *
 * One has only the short name that it is loaded by. The other has BTF, and two functions.
 */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define SPIN \
	{ BPF_ALU64 | BPF_MOV | BPF_K, .imm = 2000 }, { BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1 }, \
		{ BPF_JMP | BPF_JNE | BPF_K, .off = -2 }, \
	{ \
		BPF_JMP | BPF_EXIT \
	}
#define NAMES "\0int\0a_name_longer_than_fifteen\0called_function"

enum {
	FIRST_FD = 100
};

static int bpf(int command, union bpf_attr *attr)
{
	int result = syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (result < 0) {
		perror("bpf");
		exit(1);
	}
	return result;
}

static int load_btf(void)
{
	static const struct {
		struct btf_header header;
		__u32 types[13];
		char names[sizeof(NAMES)];
	} __attribute__((packed)) btf = {
		{ BTF_MAGIC, BTF_VERSION, 0, sizeof(btf.header), 0, sizeof(btf.types),
		  sizeof(btf.types), sizeof(NAMES) },
		{ 1, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1, 5,
		  BTF_KIND_FUNC << 24, 2, 32, BTF_KIND_FUNC << 24, 2 },
		NAMES,
	};
	static union bpf_attr attr;

	attr.btf = (unsigned long)&btf;
	attr.btf_size = sizeof(btf);
	return bpf(BPF_BTF_LOAD, &attr);
}

static void load(void)
{
	static const struct bpf_insn plain[] = { SPIN };
	static const struct bpf_insn calling[] = {
		{ BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 4 }, SPIN, SPIN
	};
	static const struct bpf_func_info functions[] = { { 0, 3 }, { 5, 4 } };
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .prog_name = "short_name" };

	attr.license = (unsigned long)"MIT";
	attr.insns = (unsigned long)plain;
	attr.insn_cnt = COUNT(plain);
	dup2(bpf(BPF_PROG_LOAD, &attr), FIRST_FD);
	attr.insns = (unsigned long)calling;
	attr.insn_cnt = COUNT(calling);
	attr.prog_btf_fd = load_btf();
	attr.func_info = (unsigned long)functions;
	attr.func_info_cnt = COUNT(functions);
	attr.func_info_rec_size = sizeof(*functions);
	dup2(bpf(BPF_PROG_LOAD, &attr), FIRST_FD + 1);
}

int main(int argc, char **argv)
{
	static char packet[64];
	static union bpf_attr attr;

	if (argc > 1) {
		load();
		return execvp(argv[1], argv + 1);
	}
	for (int i = 0; i < 2; i++) {
		attr.test.prog_fd = FIRST_FD + i;
		attr.test.data_in = (unsigned long)packet;
		attr.test.data_size_in = sizeof(packet);
		attr.test.repeat = 5000;
		bpf(BPF_PROG_TEST_RUN, &attr);
	}
	return 0;
}
