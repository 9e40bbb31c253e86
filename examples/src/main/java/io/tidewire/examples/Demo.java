package io.tidewire.examples;

import io.tidewire.cli.Main;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** The main job from end to end, on real servers that it starts and removes. Run it with ./tidewire demo. */
final class Demo {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final long started = System.nanoTime();
    private int steps;

    int run() throws Exception {
        ServerKind targetKind = Servers.available(ServerKind.TIDB) ? ServerKind.TIDB : ServerKind.MARIADB;
        step("Start a MariaDB source on New York time, and a " + targetKind + " target on Kathmandu time");
        if (targetKind != ServerKind.TIDB) {
            say(Servers.howToGet(ServerKind.TIDB));
        }
        int exitCode;
        try (Server source = Servers.start(ServerKind.MARIADB, "America/New_York");
                Server target = Servers.start(targetKind, "Asia/Kathmandu")) {
            int port = Servers.freePort();
            step("Put the proxy in front of the target");
            try (JavaProcess proxy = tidewire(
                    Map.of(),
                    "proxy",
                    "--listen",
                    "127.0.0.1:" + port,
                    "--backend",
                    target.host() + ":" + target.port())) {
                await(proxy, () -> proxy.err().contains("Listening"));
                Path cache = Files.createTempDirectory("tidewire-");
                try {
                    exitCode = migrate(source, target, port, cache);
                } finally {
                    Programs.deleteTree(cache);
                }
            }
        }
        step(
                exitCode == 0
                        ? "Done: every order arrived once, byte for byte. The servers are removed."
                        : "Failed: see above.");
        return exitCode;
    }

    private int migrate(Server source, Server target, int proxyPort, Path cache) throws Exception {
        Map<String, String> environment = Map.of(
                "TIDEWIRE_SOURCE_PASSWORD",
                source.password(),
                "TIDEWIRE_TARGET_PASSWORD",
                target.password(),
                "XDG_CACHE_HOME",
                cache.toString());
        String from = "mysql://root@" + source.host() + ":" + source.port();
        String to = "mysql://root@127.0.0.1:" + proxyPort;
        Function<String, JavaProcess> command = name -> tidewire(environment, name, "--source", from, "--target", to);
        step("Open a shop on the source, and keep orders coming in");
        try (Shop shop = new Shop(source)) {
            say(Shop.orders(source) + " orders so far");
            step("Copy the shop while it takes orders, then follow its binlog");
            try (JavaProcess replicator = command.apply("replicate")) {
                await(replicator, () -> replicator.err().contains("Following"));
                showLog(replicator, "Copied");
                awaitOrders(replicator, source, target);
                step("Add a column on the source");
                shop.addColumn();
                awaitOrders(replicator, source, target);
                showLog(replicator, "Applying");
                step("Kill the replicator with kill -9, as orders go on");
            }
            Thread.sleep(2_000);
            showOrders(source, target);
            step("Start it again: it goes on from the progress that the target holds");
            try (JavaProcess replicator = command.apply("replicate")) {
                awaitOrders(replicator, source, target);
                showLog(replicator, "Following");
                step("Close the shop, and let the last orders through");
                shop.stopOrders();
                awaitOrders(replicator, source, target);
            }
        }
        step("Verify both sides");
        try (JavaProcess verify = command.apply("verify")) {
            int exitCode = verify.waitFor();
            (verify.out() + verify.err()).lines().forEach(Demo::say);
            return exitCode;
        }
    }

    private static JavaProcess tidewire(Map<String, String> environment, String... arguments) {
        say("$ tidewire " + String.join(" ", arguments));
        return new JavaProcess(JavaProcess.QUICK_START, environment, Main.class, List.of(arguments));
    }

    /** Waits until the target has all the orders that the source has a moment from now. */
    private static void awaitOrders(JavaProcess replicator, Server source, Server target) throws InterruptedException {
        Thread.sleep(1_000);
        long wanted = Shop.orders(source);
        await(replicator, () -> Shop.orders(target) >= wanted);
        showOrders(source, target);
    }

    private static void showOrders(Server source, Server target) {
        long arrived = Shop.orders(target);
        say("orders: " + Shop.orders(source) + " on the source, " + arrived + " on the target");
    }

    private static void await(JavaProcess process, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (!process.alive() || System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("the command above did not get on. Its log:\n" + process.err());
            }
            Thread.sleep(100);
        }
    }

    private static void showLog(JavaProcess process, String word) {
        process.err()
                .lines()
                .filter(line -> line.contains(word))
                .forEach(line -> say(line.substring(line.indexOf(word))));
    }

    private void step(String title) {
        System.out.printf(Locale.ROOT, "%n%2d. %s  [%.0f s]%n", ++steps, title, (System.nanoTime() - started) / 1e9);
    }

    private static void say(String line) {
        System.out.println("    " + line);
    }
}
