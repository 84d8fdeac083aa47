// Never run: tests place samples in it. root > outer > vectors > bare > leaf, of which the last two have no tables.
	.arch armv8.2-a+sve
	.macro function name
	.globl \name
	.type \name, %function
\name:
	.endm

	function root
	.cfi_startproc
	.cfi_undefined x30
	bl outer
	brk #0
	.cfi_endproc
	.size root, . - root

	function outer
	.cfi_startproc
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	bl vectors
	ldp x29, x30, [sp], #16
	ret
	.cfi_endproc
	.size outer, . - outer

	function vectors
	.cfi_startproc
	str x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	addvl sp, sp, #-1
	.cfi_escape 0x0f, 10, 0x8f, 16, 0x92, 46, 0, 0x38, 0x1e, 0x22, 0x96, 0x96 // sp + 16 + 8 * VG
	bl bare
	addvl sp, sp, #1
	ldr x30, [sp], #16
	ret
	.cfi_endproc
	.size vectors, . - vectors

	function bare
	str x30, [sp, #-16]!
	bl leaf
	ldr x30, [sp], #16
	ret
	.size bare, . - bare

	function leaf
	nop
	b leaf
	.size leaf, . - leaf
