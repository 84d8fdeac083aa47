// Spends most of its time in one compiled function.
function spin(seed) {
    for (let i = 0; i < 100000; i++)
        seed = (seed * 31 + i) | 0;
    return seed;
}

let seed = 1;
for (let i = 0; i < 500; i++)
    seed = spin(seed);
