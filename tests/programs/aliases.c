/* For a library whose functions have the aliases and versions that glibc's have. */

int __getents(volatile int *p) __asm__("__GI___getents") __attribute__((visibility("hidden")));
__attribute__((always_inline)) inline int __getents(volatile int *p)
{
	for (int i = 0; i < 3; i++)
		*p = *p * 7;
	return *p;
}
extern __typeof(__getents) getents __attribute__((weak, alias("__GI___getents")));

int __libc_take(volatile int *p)
{
	for (int i = 0; i < *p; i++)
		p[i] = i;
	return 3;
}
extern __typeof(__libc_take) take __attribute__((weak, alias("__libc_take")));
extern __typeof(__libc_take) take64 __attribute__((weak, alias("__libc_take")));

int __begin_impl(volatile int *p)
{
	return __getents(p) + 1;
}
__asm__(".symver __begin_impl, begin@@LIB_2.34");
