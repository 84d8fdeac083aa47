/* For a library to strip: hidden functions after exported ones, and code with no unwind table. */
#define OWN(name, factor) \
	__attribute__((noinline)) static int name(volatile int *p) \
	{ \
		return *p * factor + *p; \
	}

__asm__(".text\n"
	".globl sizeless\n"
	".type sizeless, %function\n"
	"sizeless:\n"
	".cfi_startproc\n"
	"nop\nnop\nret\n"
	".cfi_endproc\n"
	".type bare, %function\n"
	"bare:\n"
	"nop\nnop\nret\n"
	".size bare, . - bare\n"
	".globl sizeless_bare\n"
	".type sizeless_bare, %function\n"
	"sizeless_bare:\n"
	"nop\nnop\nret\n");

OWN(first, 3)
OWN(second, 5)

int exported(volatile int *p)
{
	return first(p) + second(p);
}

OWN(third, 7)

int last(volatile int *p)
{
	return third(p) + 1;
}
