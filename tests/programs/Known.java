import java.util.function.LongUnaryOperator;

// Has few possible stacks, which test_java.py lists. Usage: Known MILLISECONDS_OF_CPU_TIME
// It reads a byte before its work and after, so that it can be attached to.
public class Known {
    interface Shape { long area(long x); }
    static class Square implements Shape { public long area(long x) { return x * x + 1; } }
    static class Circle implements Shape { public long area(long x) { return 3 * x + 2; } }
    static class Line implements Shape { public long area(long x) { return x ^ 5; } }

    static final Shape[] shapes = { new Square(), new Circle(), new Line() };
    static final long[] from = new long[512], to = new long[512];
    static long sink;

    static long spin(long x, int count) {
        for (int i = 0; i < count; i++) x = x * 31 + (x >> 7);
        return x;
    }
    static long heavy(long x) { return spin(x, 30000); }
    static long light(long x) { return spin(x, 10000); }
    static long dispatch(long x) {
        for (int i = 0; i < 3000; i++) x += shapes[i % 3].area(x);
        return x;
    }
    static long recurse(long x, int depth) { return depth == 0 ? x : recurse(x, depth - 1) + recurse(x + 1, depth - 1); }
    static long copy(long x) {
        for (int i = 0; i < 100; i++) System.arraycopy(from, 0, to, 0, 500 + (int) (x & 7));
        return x;
    }
    static long clock(long x) {
        for (int i = 0; i < 200; i++) x += System.nanoTime();
        return x;
    }
    static long apply(LongUnaryOperator operator, long x) { return operator.applyAsLong(x); }
    static long 𝛑é(long x) { return apply(y -> spin(y, 5000), x); }
    static long round(long x) {
        x = heavy(x);
        x = light(x);
        x = dispatch(x);
        x = recurse(x, 10);
        x = copy(x);
        x = clock(x);
        return 𝛑é(x);
    }

    public static void main(String[] arguments) throws Exception {
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(arguments[0]) * 1000000;
        System.out.println("ready");
        System.in.read();
        while (threads.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 10; i++) sink = round(sink);
        System.out.println("done");
        System.in.read();
    }
}
