"""Builds what the benchmarks sample: a C program with deep, varied stacks, and a large library."""
import random
import subprocess
from pathlib import Path

LAYERS = 14
FUNCTIONS_PER_LAYER = 150
CALLEES = 4

MAIN = """
static void *run(void *seconds)
{
    uint64_t x = (uintptr_t)&x;

    for (time_t end = time(NULL) + (intptr_t)seconds; time(NULL) < end;)
        for (int i = 0; i < 10000; i++)
            x = roots[(x >> 40) % (sizeof(roots) / sizeof(*roots))](x);
    return (void *)(uintptr_t)x;
}

int main(int argc, char **argv)
{
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, run, (void *)(intptr_t)atoi(argv[argc - 1]));
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
"""


def function(layer: int, number: int, chance: random.Random) -> str:
    """It works a little, and then calls one of a few functions of the next layer, the first most often."""
    work = f"for (int i = 0; i < {chance.randrange(2, 40)}; i++) x = x * 6364136223846793005u + {number * 2 + 1};"
    calls = ""
    if layer + 1 < LAYERS:
        calls = " else ".join(f"if (x >> {60 - 3 * i} & 3) x = f{layer + 1}_{chance.randrange(FUNCTIONS_PER_LAYER)}(x);"
                              for i in range(CALLEES))
    return f"__attribute__((noinline)) uint64_t f{layer}_{number}(uint64_t x) {{ {work} {calls} return x + 1; }}"


def source() -> str:
    chance = random.Random(1)
    lines = [f"#include <{name}.h>" for name in ("pthread", "stdint", "stdlib", "time")]
    lines += [function(layer, number, chance)
              for layer in reversed(range(LAYERS)) for number in range(FUNCTIONS_PER_LAYER)]
    lines.append("static uint64_t (*const roots[])(uint64_t) = { " + ", ".join(f"f0_{n}" for n in range(16)) + " };")
    return "\n".join(lines) + MAIN


def build_library(functions: int) -> Path:
    """Of 256 bytes each, with C++ names. 400,000 are about the size of libLLVM."""
    library = Path(f"library-{functions}.so")
    names = (f"_ZN4some7library9F{n:08}EPKcm" for n in range(functions))
    text = "".join(f".type {name}, %function\n{name}: .skip 256\n.size {name}, 256\n" for name in names)
    subprocess.run([*"gcc -shared -nostdlib -x assembler - -o".split(), library], input=text, text=True, check=True)
    return library


def build() -> Path:
    """In the current folder, unless it is there."""
    binary = Path("workload")
    if not binary.exists():
        Path("workload.c").write_text(source())
        subprocess.run("gcc -O2 -g -fno-omit-frame-pointer -pthread workload.c -o workload".split(), check=True)
    return binary
