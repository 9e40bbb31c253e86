package io.tidewire.benchmarks;

import io.tidewire.testkit.NoServerException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;

/** Runs what follows ./tidewire benchmark. */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {
        try {
            switch (String.join(" ", arguments)) {
                case "proxy" -> ProxySpeed.run();
                case "proxy-memory" -> ProxyMemory.run();
                case "agent" -> AgentCost.run();
                default -> throw new IllegalStateException("name one: proxy, proxy-memory or agent.");
            }
            System.exit(0);
        } catch (NoServerException | IllegalStateException | IOException e) {
            System.err.println("tidewire benchmark: " + e.getMessage());
            System.exit(2);
        }
    }

    static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }
}
