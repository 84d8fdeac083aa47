/* Never run: tests place samples in its x86-64 code. main > parent > first, second, or by pointer
 * third. */
#define FUNCTION(name, body) \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name \
		": .cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name)
#define FRAME(size, body) \
	"sub $" #size ", %rsp; .cfi_adjust_cfa_offset " #size "\n" body "\nadd $" #size \
	", %rsp; .cfi_adjust_cfa_offset -" #size "\nret"

FUNCTION(main, ".cfi_undefined rip; call parent; ret");
FUNCTION(parent, FRAME(8, "call first; call second; call *%rax; nop"));
FUNCTION(first, FRAME(24, "nop"));
FUNCTION(second, FRAME(40, "nop"));
FUNCTION(third, FRAME(8, "nop"));
