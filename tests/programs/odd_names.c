/* A test overwrites each run of Z in the built file, and so chooses its names, byte for byte. */
static volatile int sum;

#line 5 "sourceZZZZZZZZZZZZZZZZZZZZ.c"
static inline __attribute__((always_inline)) void inlinedZZZZZZZZZZZZZZZZZZZZ(void)
{
	sum += 3;
}

static __attribute__((noinline)) void functionZZZZZZZZZZZZZZZZZZZZ(void)
{
	inlinedZZZZZZZZZZZZZZZZZZZZ();
}

int main(void)
{
	functionZZZZZZZZZZZZZZZZZZZZ();
	return 0;
}
