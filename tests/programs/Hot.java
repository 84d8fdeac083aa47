// Spends most of its time in one compiled method.
public class Hot {
    static long spin(long seed) {
        for (int i = 0; i < 100000; i++)
            seed = seed * 31 + (seed >> 7);
        return seed;
    }

    public static void main(String[] arguments) {
        long seed = 1;
        for (int i = 0; i < 3000; i++)
            seed = spin(seed);
        System.exit(seed == 0 ? 1 : 0);
    }
}
