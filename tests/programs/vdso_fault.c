/* Has a page fault in the vdso. It needs no C library, so that it builds with -m32 anywhere. */
static char untouched[3 * 4096];

/* __kernel_vsyscall, which the auxiliary vector points to, starts with a push. */
__attribute__((used)) static void start(unsigned long *stack)
{
	for (stack += stack[0] + 2; *stack++;)
		;
	while (*stack != 32 /* AT_SYSINFO */)
		stack += 2;
	__asm__ volatile("mov %0, %%esp; jmp *%1"
			 :
			 : "r"(untouched + 2 * 4096), "r"(stack[1]), "a"(1 /* exit */), "b"(0));
}

__asm__(".globl _start; _start: push %esp; call start");
