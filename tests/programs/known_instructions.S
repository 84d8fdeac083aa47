/* For arm64, with -nostdlib -static: runs exactly 2 * LOOPS + 4 instructions in user space. */
	.globl _start
_start:
	ldr x1, =LOOPS
1:	subs x1, x1, #1
	b.ne 1b
	mov x0, #0
	mov x8, #93	/* exit */
	svc #0
