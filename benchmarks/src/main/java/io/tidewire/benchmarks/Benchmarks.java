package io.tidewire.benchmarks;

import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.NoServerException;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs what follows ./tidewire benchmark. */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {
        try {
            List<String> rest = Stream.of(arguments).skip(1).toList();
            switch (arguments.length == 0 ? "" : arguments[0]) {
                case "replicator" -> {
                    ApplySpeed.run(workloads(List.of()));
                    CopySpeed.run(ServerKind.MARIADB);
                    Lag.run();
                    ReplicatorMemory.run();
                    ifThereIs(ServerKind.MYSQL, DecodeSpeed::run);
                    ifThereIs(ServerKind.TIDB, () -> TidbSpeed.run(workloads(List.of())));
                }
                case "apply" -> ApplySpeed.run(workloads(rest));

                case "tidb" -> TidbSpeed.run(workloads(rest));
                case "decode" -> DecodeSpeed.run();
                case "copy" -> CopySpeed.run(ServerKind.MARIADB);
                case "tidb-copy" -> CopySpeed.run(ServerKind.TIDB);
                case "verify" -> VerifySpeed.run();
                case "merge" -> MergeSpeed.run();
                case "many-shards" -> MergeSpeed.runWithManyShards();
                case "kafka" -> KafkaSpeed.run();
                case "kafka-memory" -> KafkaSpeed.runWithSmallHeap();
                case "lag" -> Lag.run();
                case "memory" -> ReplicatorMemory.run();
                case "proxy" -> ProxySpeed.run();
                case "proxy-migration" -> ProxySpeed.runInFrontOfMigration();
                case "switch" -> SwitchPause.run(rest);
                case "proxy-memory" -> ProxyMemory.run();
                case "agent" -> AgentCost.run();
                default ->
                    throw new IllegalStateException(
                            "name one: replicator (which is the next six), apply, tidb, decode, copy, lag, memory, tidb-copy, verify, merge, many-shards, kafka, kafka-memory, switch, proxy, proxy-migration, proxy-memory or agent.");
            }
            System.exit(0);
        } catch (NoServerException | IllegalStateException | IOException e) {
            System.err.println("tidewire benchmark: " + e.getMessage());
            System.exit(2);
        }
    }

    private static void ifThereIs(ServerKind kind, Rig.Work work) throws Exception {
        if (Servers.available(kind)) {
            work.run();
        } else {
            print("Skipped. %s", Servers.howToGet(kind));
        }
    }

    /** All, if none is named. */
    private static List<Backlog> workloads(List<String> names) {
        List<Backlog> all = Stream.<Backlog>concat(Stream.of(Workload.values()), Application.all())
                .toList();
        List<String> known = all.stream().map(Backlog::label).toList();
        if (!known.containsAll(names)) {
            throw new IllegalStateException("the workloads are " + String.join(", ", known) + ".");
        }
        return all.stream()
                .filter(workload -> names.isEmpty() || names.contains(workload.label()))
                .toList();
    }

    static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    /** The most memory that a process has had, as Linux reports it, and -1 once it has ended. */
    static long peakMegabytes(JavaProcess process) {
        try {
            Matcher peak = Pattern.compile("VmHWM:\\s*(\\d+)")
                    .matcher(Files.readString(Path.of("/proc", String.valueOf(process.pid()), "status")));
            return peak.find() ? Long.parseLong(peak.group(1)) / 1024 : -1;
        } catch (IOException ended) {
            return -1;
        }
    }
}
