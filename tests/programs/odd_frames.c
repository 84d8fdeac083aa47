/*
 * main > outer > inner > the x86-64 code that the argument names, which takes one page fault.
 * The assembly code has no call frame information.
 */
#include <pthread.h>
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

/* As V8's handlers of bytecodes: one way out is a tail call of code that makes a frame too. */
FUNCTION(dispatching, "push %rbp; mov %rsp, %rbp; sub $48, %rsp\n" TOUCH
		      "mov (%rbp), %rbp; add $56, %rsp; jmp 1f\n"
		      "1: push %rbp; mov %rsp, %rbp; mov %rbp, %rsp; pop %rbp; ret");

/* The only ones with a table, which leaves out their push. */
FUNCTION(misdescribed, ".cfi_startproc; push %rsi\n" TOUCH "pop %rsi; ret; .cfi_endproc");
FUNCTION(misdescribed_endless, ".cfi_startproc; push %rsi\n" TOUCH EXIT "; .cfi_endproc");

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

	memcpy(generated, (unsigned char[]){ 0xc6, 0x07, 0x01, 0xc3 }, 4); /* as frameless */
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
	CASE("over_zero", misdescribed(page, NULL));
	CASE("over_function", misdescribed(page, jumping));
	CASE("endless_over_zero", misdescribed_endless(page, NULL));
	CASE("endless_over_function", misdescribed_endless(page, jumping));
	CASE("dispatching", dispatching(page, NULL));
	sink++;
}

KEEP static void outer(const char *how, char *page)
{
	inner(how, page);
	sink++;
}

static void *in_thread(void *how)
{
	outer(how, mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (strcmp(argv[1], "thread") == 0)
		return pthread_create(&thread, NULL, in_thread, argv[2]) ||
		       pthread_join(thread, NULL);
	outer(argv[argc - 1], mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	return sink == 42;
}
