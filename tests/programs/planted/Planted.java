// Spends a second of CPU time in plantedJava() for each line of its input.
import java.lang.management.ManagementFactory;

public class Planted {
    static long sum;

    static void plantedJava() {
        for (long i = 0; i < 1000000; i++)
            sum = (sum * 31 + i) % 1000003;
    }

    public static void main(String[] arguments) throws Exception {
        var clock = ManagementFactory.getThreadMXBean();
        for (var lines = new java.util.Scanner(System.in); lines.hasNextLine(); lines.nextLine()) {
            for (long end = clock.getCurrentThreadCpuTime() + 1000000000; clock.getCurrentThreadCpuTime() < end;)
                plantedJava();
            System.out.println("done");
        }
    }
}
