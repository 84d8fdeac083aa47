import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import java.util.concurrent.ExecutorService;
import java.util.function.LongUnaryOperator;

// Takes the JVM off its straight paths. Usage: Hard MODE ROUNDS
// It reads a byte before its work and after, so that it can be attached to.
public class Hard {
    static long sink;
    static volatile int[] array = new int[1];

    static long spin(long x) {
        for (int i = 0; i < 20000; i++) x = x * 31 + (x >> 7);
        return x;
    }

    static int fail(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return fail(depth - 1) + 1;
    }
    static int load(int[] from) { return from.length; }
    // A null pointer is caught by a signal handler.
    static void exceptions(int round) {
        try { sink += fail(5); } catch (IllegalStateException e) { sink++; }
        try { sink += load(round % 4 == 0 ? null : array); } catch (NullPointerException e) { sink++; }
    }

    // Each copy of this class has the same shape, another name and its own loader. Each name has a
    // caller of its own, so one that is out of date shows.
    public static class PluginA implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 4000000; i++) x = x * 31 + (x >> 7);
            return x;
        }
    }
    static class Loader extends ClassLoader {
        LongUnaryOperator make(String name) throws Exception {
            try (InputStream in = Hard.class.getResourceAsStream("Hard$PluginA.class")) {
                byte[] bytes = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1)
                    .replace("PluginA", name).getBytes(StandardCharsets.ISO_8859_1);
                return (LongUnaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }
    static void callB() throws Exception { sink = new Loader().make("PluginB").applyAsLong(sink); }
    static void callC() throws Exception { sink = new Loader().make("PluginC").applyAsLong(sink); }
    static void loading(int round) throws Exception { if (round % 2 == 0) callB(); else callC(); }
    static void unloading(int round) throws Exception {
        loading(round);
        if (round % 16 < 8 || round % 16 == 15) System.gc();
    }

    // Loading the subclass deoptimizes the callers that took the method to be final.
    static class Base { long get() { return 1; } }
    static class Derived extends Base { long get() { return 2; } }
    static Base base = new Base();
    static long inner(boolean isLast) throws Exception {
        if (isLast) {
            base = (Base) Class.forName("Hard$Derived").getDeclaredConstructor().newInstance();
            for (int i = 0; i < 5000; i++) sink = spin(sink);
        }
        return 1;
    }
    static long middle(boolean isLast) throws Exception { return inner(isLast) + base.get(); }
    static void deoptimized(boolean isLast) throws Exception { sink += middle(isLast); }

    static void parked(int depth, int spins) {
        if (depth > 0) {
            parked(depth - 1, spins);
        } else {
            while (spins-- > 0) sink = spin(sink);
            Thread.yield();
        }
        sink = spin(sink);
    }
    static void virtual() throws Exception {
        var threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        // Only until it first yields is the whole stack in place.
        threads.submit(() -> { for (int i = 0; i < 10; i++) parked(8, i == 0 ? 50 : 1); }).get();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        System.in.read();
        for (int round = Integer.parseInt(arguments[1]); round-- > 0;)
            switch (arguments[0]) {
                case "exceptions" -> exceptions(round);
                case "loading" -> loading(round);
                case "unloading" -> unloading(round);
                case "deoptimized" -> deoptimized(round == 0);
                default -> virtual();
            }
        System.out.println("done");
        System.in.read();
    }
}
