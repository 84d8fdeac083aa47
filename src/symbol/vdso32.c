/*
 * symbol/vdso32.c: the kernel maps that vdso only into 32-bit processes, and the recorded ones may
 * be gone, so a tiny one is run that writes it out.
 */
#include "symbol/vdso32.h"

#ifdef __x86_64__
#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"

/* i386 code that finds the vdso in its auxiliary vector, and writes it to standard output. */
static const char code[] = "\x83\xc4\x10"     /* add $16,%esp: past argc, argv and envp */
			   "\x58\x59"	      /* 1: pop %eax; pop %ecx */
			   "\x85\xc0\x74\x19" /* test %eax,%eax; jz 2f */
			   "\x83\xf8\x21"     /* cmp $AT_SYSINFO_EHDR,%eax */
			   "\x75\xf5"	      /* jne 1b */
			   "\x0f\xb7\x51\x30" /* movzwl e_shnum(%ecx),%edx */
			   "\x6b\xd2\x28"     /* imul $40,%edx */
			   "\x03\x51\x20"     /* add e_shoff(%ecx),%edx: its size */
			   "\x6a\x01\x5b"     /* push $1; pop %ebx */
			   "\xb8\x04\0\0\0"   /* mov $SYS_write,%eax */
			   "\xcd\x80"	      /* int $0x80 */
			   "\x31\xdb"	      /* 2: xor %ebx,%ebx */
			   "\x6a\x01\x58"     /* push $SYS_exit; pop %eax */
			   "\xcd\x80";	      /* int $0x80 */

static bool write_program(int fd)
{
	const uint32_t base = 0x8048000;
	struct {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
	} headers = {
		.file = { .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_type = ET_EXEC,
			  .e_machine = EM_386,
			  .e_version = EV_CURRENT,
			  .e_entry = base + sizeof(headers),
			  .e_phoff = sizeof(Elf32_Ehdr),
			  .e_ehsize = sizeof(Elf32_Ehdr),
			  .e_phentsize = sizeof(Elf32_Phdr),
			  .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD,
			     .p_vaddr = base,
			     .p_filesz = sizeof(headers) + sizeof(code),
			     .p_memsz = sizeof(headers) + sizeof(code),
			     .p_flags = PF_R | PF_X },
	};

	return fd_write_all(fd, &headers, sizeof(headers)) && fd_write_all(fd, code, sizeof(code));
}

static bool run_program(int program, int output)
{
	posix_spawn_file_actions_t actions;
	char path[32];
	pid_t child;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", program);
	posix_spawn_file_actions_init(&actions);
	bool started = !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
		       !posix_spawn(&child, path, &actions, NULL, (char *[]){ "perch", NULL },
				    (char *[]){ NULL });

	posix_spawn_file_actions_destroy(&actions);
	if (started)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return started;
}

struct perch_error *vdso32_open(struct elf_file **file)
{
	AUTO(fd_release) int output = memfd_create("vdso32", MFD_CLOEXEC);
	AUTO(fd_release) int program = memfd_create("perch", MFD_CLOEXEC);

	if (output < 0 || program < 0 || !write_program(program) || !run_program(program, output))
		return NULL;
	return error_pass_over(elf_file_from_fd("[vdso32]", output, true, file));
}
#else
struct perch_error *vdso32_open(struct elf_file **file UNUSED)
{
	return NULL;
}
#endif
