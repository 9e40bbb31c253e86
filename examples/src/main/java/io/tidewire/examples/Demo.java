package io.tidewire.examples;

import io.tidewire.cli.Main;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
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
            Path cache = Files.createTempDirectory("tidewire-");
            try (LiveMigration live =
                    new LiveMigration(source, target, "shop", arguments -> tidewire(cache, arguments))) {
                exitCode = migrate(live);
            } finally {
                Programs.deleteTree(cache);
            }
        }
        step(
                exitCode == 0
                        ? "Done: no statement failed, and every order is there once. The servers are removed."
                        : "Failed: see above.");
        return exitCode;
    }

    private int migrate(LiveMigration live) throws Exception {
        Server source = live.source;
        Server target = live.target;
        try (Shop shop = new Shop(source)) {
            step("Copy a shop with " + Shop.orders(source) + " orders, and follow its binlog");
            JavaProcess replicator = live.follow();
            showLog(replicator, "Copied");

            step("Put the proxy in front of both servers, and take orders through it from now on");
            shop.open(live.connect(live.addProxy("--mirror"), ""));
            awaitOrders(replicator, source, target);

            step("Add a column on the source");
            shop.addColumn();
            awaitOrders(replicator, source, target);
            showLog(replicator, "Applying");

            step("Kill the replicator with kill -9, as orders go on");
            replicator.close();
            Thread.sleep(2_000);
            showOrders(source, target);

            step("Start it again: it goes on from the progress that the target holds");
            awaitOrders(live.follow(), source, target);

            step("See how the shop's statements have done on the target");
            show(live.start("rehearsal"));

            step(
                    "Switch to the target under load. The shop sets its own time zone, so the servers' settings may differ");
            if (show(live.start("switch", "--accept", "setting")) != 0) {
                return 1;
            }
            Thread.sleep(2_000);
            showOrders(source, target);

            step("Close the shop, which has had one connection all along");
            shop.stopOrders();
            say("orders: " + shop.acknowledged() + " acknowledged, " + Shop.orders(target) + " on the target");
            return shop.acknowledged() == Shop.orders(target) ? 0 : 1;
        }
    }

    private static JavaProcess tidewire(Path cache, List<String> arguments) {
        say("$ tidewire " + String.join(" ", arguments).replaceAll(":\\w+@", "@"));
        return new JavaProcess(
                JavaProcess.QUICK_START, Map.of("XDG_CACHE_HOME", cache.toString()), Main.class, arguments);
    }

    private static int show(JavaProcess command) throws InterruptedException {
        try (command) {
            int exitCode = command.waitFor();
            (command.out() + (exitCode > 1 ? command.err() : "")).lines().forEach(Demo::say);
            return exitCode;
        }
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
