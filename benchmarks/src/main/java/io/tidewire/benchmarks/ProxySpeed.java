package io.tidewire.benchmarks;

import io.tidewire.testkit.Certificates;
import io.tidewire.testkit.Haproxy;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The proxy beside HAProxy in TCP mode, in front of one MariaDB. They take turns, so that a drift of the machine hits
 * all alike. HAProxy runs with its default threads and with one, and the better of the two counts.
 */
final class ProxySpeed {
    /** Single turns differ by a tenth and more, so the point selects take many short ones. */
    private static final int SELECT_ROUNDS = 9;

    private static final int STREAM_ROUNDS = 7;
    private static final int SECONDS = 2;
    private static final Pattern RESULT =
            Pattern.compile("(?s)queries: +\\d+ +\\(([\\d.]+) per sec.*99th percentile: +([\\d.]+)");

    /** A rate, and the 99th percentile in milliseconds where there is one. */
    private record Sample(double rate, double p99) {}

    private interface Workload {
        Sample run(int port) throws Exception;
    }

    private final List<Integer> ports;

    private String login;

    /** The first port is measured, beside the best of the others. */
    private ProxySpeed(Server server, List<Integer> ports) {
        login = " --mysql-user=root --mysql-password=" + server.password();

        this.ports = ports;
    }

    static void run() throws Exception {
        Certificates own = Certificates.LOOPBACK;
        // sysbench looks for these names in its working folder.
        Files.copy(own.certificate(), own.key().resolveSibling("cacert.pem"));
        Files.copy(own.certificate(), own.key().resolveSibling("client-cert.pem"));
        Files.copy(own.key(), own.key().resolveSibling("client-key.pem"));
        try (Server server = Servers.start(
                        ServerKind.MARIADB,
                        "UTC",
                        "--max-connections=1000",
                        "--ssl-ca=" + own.certificate(),
                        "--ssl-cert=" + own.certificate(),
                        "--ssl-key=" + own.key());
                ProxyProcess plain = new ProxyProcess(server, List.of());
                ProxyProcess secure = new ProxyProcess(
                        server,
                        List.of(
                                "--tls-cert=" + own.certificate(),
                                "--tls-key=" + own.key(),
                                "--backend-ca=" + own.certificate()));
                Haproxy threaded = new Haproxy(server);
                Haproxy single = new Haproxy(server, "nbthread 1")) {
            server.execute("CREATE DATABASE sbtest");
            ProxySpeed speed = new ProxySpeed(server, List.of(plain.port, threaded.port(), single.port()));
            speed.sysbench(server.port(), "prepare");
            Benchmarks.print(
                    "| Workload | Tidewire | HAProxy | Ratio: median (range) | p99 in ms: Tidewire, HAProxy |%n|---|---|---|---|---|");
            speed.compareSelects("Text", "--db-ps-mode=disable");
            speed.compareSelects("Prepared", "--db-ps-mode=auto");
            new ProxySpeed(server, List.of(secure.port, threaded.port(), single.port()))
                    .compareSelects("Prepared, TLS", "--mysql-ssl=on");
            speed.compare(
                    "MB a second in rows of 100 bytes",
                    STREAM_ROUNDS,
                    port -> new Sample(Streams.read(server, port, 2_000_000, 100, 0), 0));
            speed.compare(
                    "MB a second in rows of 100 KB",
                    STREAM_ROUNDS,
                    port -> new Sample(Streams.read(server, port, 4_000, 100_000, 0), 0));
            plain.requireAlive();
            secure.requireAlive();
        }
    }

    /** The proxy in front of a migration, without and with the mirror, beside the plain proxy. */
    static void runInFrontOfMigration() throws Exception {
        try (Server source = Servers.start(ServerKind.MARIADB, "UTC", "--max-connections=1000");
                Server target = Servers.start(ServerKind.TIDB, "UTC");
                LiveMigration live =
                        new LiveMigration(source, target, "sbtest", line -> Rig.tidewire(List.of(), line));
                ProxyProcess plain = new ProxyProcess(source, List.of())) {
            new ProxySpeed(source, List.of()).sysbench(source.port(), "prepare");
            live.follow();
            Benchmarks.print(
                    "| Workload | In front of a migration | Plain | Ratio: median (range) | p99 in ms: in front, plain |%n|---|---|---|---|---|");
            for (boolean mirrors : List.of(false, true)) {
                ProxySpeed speed = new ProxySpeed(
                        source,
                        List.of(
                                mirrors
                                        ? live.addProxy("--http", "127.0.0.1:0", "--mirror")
                                        : live.addProxy("--http", "127.0.0.1:0"),
                                plain.port));
                speed.login = " --mysql-user=app --mysql-password=" + LiveMigration.APP_PASSWORD;
                if (!mirrors) {
                    speed.warmUp(plain.port, "--db-ps-mode=disable");
                    speed.compareSelects("Text", "--db-ps-mode=disable");
                }
                speed.compareSelects(mirrors ? "Prepared, `--mirror`" : "Prepared", "--db-ps-mode=auto");
            }
        }
    }

    private void warmUp(int port, String option) throws IOException {
        for (int turn = 0; turn < 10; turn++) {
            pointSelects(port, turn % 2 == 0 ? 16 : 256, option);
        }
    }

    private void compareSelects(String title, String option) throws Exception {
        warmUp(ports.get(0), option);
        for (int connections : List.of(1, 16, 256)) {
            compare(
                    title + ", connections: " + connections,
                    SELECT_ROUNDS,
                    port -> pointSelects(port, connections, option));
        }
    }

    private void compare(String title, int rounds, Workload workload) throws Exception {
        List<List<Sample>> samples = Stream.<List<Sample>>generate(ArrayList::new)
                .limit(ports.size())
                .toList();
        for (int turn = 0; turn < rounds * ports.size(); turn++) {
            int who = (turn + turn / ports.size()) % ports.size();
            samples.get(who).add(workload.run(ports.get(who)));
        }
        List<Sample> ours = samples.get(0);
        List<Sample> peer = Collections.max(
                samples.subList(1, ports.size()), Comparator.comparing(all -> median(all, Sample::rate)));
        List<Double> ratios = IntStream.range(0, rounds)
                .mapToObj(i -> ours.get(i).rate() / peer.get(i).rate())
                .toList();
        Benchmarks.print(
                "| %s | %,.0f | %,.0f | %.2f (%.2f to %.2f) | %s |",
                title,
                median(ours, Sample::rate),
                median(peer, Sample::rate),
                Benchmarks.median(ratios),
                Collections.min(ratios),
                Collections.max(ratios),
                ours.get(0).p99() == 0 ? "" : median(ours, Sample::p99) + ", " + median(peer, Sample::p99));
    }

    private static double median(List<Sample> samples, Function<Sample, Double> figure) {
        return Benchmarks.median(samples.stream().map(figure).toList());
    }

    private Sample pointSelects(int port, int connections, String option) throws IOException {
        String report =
                sysbench(port, option + " --threads=" + connections + " --time=" + SECONDS + " --percentile=99 run");
        Matcher result = RESULT.matcher(report);
        if (!result.find()) {
            throw new IllegalStateException("sysbench printed no result: " + report);
        }
        return new Sample(Double.parseDouble(result.group(1)), Double.parseDouble(result.group(2)));
    }

    private String sysbench(int port, String more) throws IOException {
        return Programs.run(new ProcessBuilder(("sysbench oltp_point_select --table-size=100000 --mysql-host=127.0.0.1"
                                + login + " --mysql-port=" + port + " " + more)
                        .split(" "))
                .directory(Certificates.LOOPBACK.key().resolveSibling(".").toFile()));
    }
}
