/*
 * main > outer > inner > the x86-64 code that the argument names, which takes one page fault.
 * The assembly code has no call frame information.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KEEP __attribute__((noinline, used))
#define FUNCTION(name, body) \
	void name(char *page, const void *more); \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n" body "\n.size " #name \
		", . - " #name)
#define TOUCH "movb $1, (%rdi)\n"
#define EXIT "xor %edi, %edi; mov $231, %eax; syscall; ud2"

FUNCTION(frameless, TOUCH "ret");
FUNCTION(pushing, "push %rbp; push %rbx; sub $40, %rsp; xor %ebp, %ebp\n" TOUCH
		  "add $40, %rsp; pop %rbx; pop %rbp; ret");
FUNCTION(aligning, "push %rbp; mov %rsp, %rbp; and $-64, %rsp\n" TOUCH "leave; ret");
FUNCTION(calling, "push %rbx; call frameless; pop %rbx; ret");
FUNCTION(endless, TOUCH EXIT);
FUNCTION(endless_with_frame, "push $0; push $0; push $0\n" TOUCH EXIT);
/* Its frame pointer leads to the second argument, and nothing else leads anywhere. */
FUNCTION(misleading, "push %rsi; push $1; mov %rsp, %rbp; sub $2048, %rsp\n" TOUCH EXIT);

/* The only one with a table, which leaves out its push. */
FUNCTION(misdescribed, ".cfi_startproc; push %rsi\n" TOUCH "pop %rsi; ret; .cfi_endproc");

static volatile long sink;

KEEP static void jumping(char *page)
{
	aligning(page, NULL);
}

KEEP static const void *return_address(void)
{
	return __builtin_return_address(0);
}

KEEP static void inner(const char *how, char *page)
{
	char *generated = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(generated, "\xc6\x07\x01\xc3", 4); /* as frameless */
#define CASE(name, call) \
	if (strcmp(how, name) == 0) \
	call
	CASE("frameless", frameless(page, NULL));
	CASE("pushing", pushing(page, NULL));
	CASE("aligning", aligning(page, NULL));
	CASE("calling", calling(page, NULL));
	CASE("jumping", jumping(page));
	CASE("endless", endless(page, NULL));
	CASE("endless_with_frame", endless_with_frame(page, NULL));
	CASE("generated", ((void (*)(char *))generated)(page));
	CASE("to_data", misleading(page, (const void *)&sink));
	CASE("to_no_call", misleading(page, (const char *)inner + 1));
	CASE("to_another_call", misleading(page, return_address()));
	CASE("misdescribed", misdescribed(page, (const char *)inner + 1));
	sink++;
}

KEEP static void outer(const char *how, char *page)
{
	inner(how, page);
	sink++;
}

int main(int argc, char **argv)
{
	outer(argv[argc - 1], mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	return sink == 42;
}
