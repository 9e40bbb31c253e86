package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.ChaosWorkload;
import io.tidewire.e2e.support.DdlLog;
import io.tidewire.e2e.support.FaultyLink;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.PageAccounts;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import io.tidewire.testkit.TidbCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Random rows and DDL while the replicator, the proxy and both servers are killed, and links are cut, frozen or left
 * hanging. -Dfaults=N sets the length, -Dseed=N the seed, -Dsource=MYSQL the source, and -Dcases=REGEX picks targets.
 */
@LongRun
class ChaosTest {
    private enum Fault {
        CRASH_SOURCE(2),
        CRASH_TARGET(2),
        KILL_REPLICATOR(7),
        KILL_PROXY(3),
        KILL_QUERY(3),
        CUT_SOURCE(2),
        CUT_TARGET(7),
        FREEZE_SOURCE(2),
        FREEZE_TARGET(3),
        /** On a single server, this freezes the link instead. */
        FREEZE_NODE(2),
        HANG_SOURCE(0),
        HANG_TARGET(0);

        private final int weight;

        Fault(int weight) {
            this.weight = weight;
        }
    }

    /** A hang takes half a minute to be noticed, so one of each comes in so many faults. */
    private static final int HANG_EVERY = 50;

    private final int seed = Integer.getInteger("seed", 1);
    private final Random random = new Random(seed);
    private final int proxyPort = Servers.freePort();
    private final ReentrantLock sourceUp = new ReentrantLock(true);
    private final AtomicBoolean done = new AtomicBoolean();
    private final StringBuilder log = new StringBuilder();
    private TidbCluster cluster;
    private Task task;
    private FaultyLink toSource;
    private FaultyLink toTarget;
    private JavaProcess proxy;
    private JavaProcess replicator;

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "TIDB"})
    void tablesEndEqualAndEachDdlIsInTheTargetsLogOnce(ServerKind kind) throws Exception {
        ServerKind from = ServerKind.valueOf(System.getProperty("source", "MARIADB"));
        assumeTrue(
                Pattern.compile(System.getProperty("cases", ""))
                        .matcher(kind.name())
                        .find(),
                "Not picked.");
        assumeTrue(
                Servers.isLocal(kind) && Servers.isLocal(from),
                () -> Servers.howToGet(kind) + " Only a local process can be crashed.");
        cluster = kind == ServerKind.TIDB && TidbCluster.hasOwnNodes() ? TidbCluster.get() : null;
        try (Server source = Servers.start(from, "UTC");
                Server single = cluster == null ? Servers.startToCrash(kind) : null;
                FaultyLink sourceLink = new FaultyLink(source.host(), source.port());
                FaultyLink targetLink = new FaultyLink("127.0.0.1", proxyPort)) {
            Server target = cluster == null ? single : cluster.server();
            toSource = sourceLink;
            toTarget = targetLink;
            task = new Task(source, target, "chaos");
            task.onSource(Bank.TABLES);
            startProxy();
            startReplicator();
            try {
                task.awaitCaughtUp(replicator);
                Map<Fault, Integer> counts = storm();
                task.awaitCaughtUp(replicator);
                task.assertEqual();
                task.assertVerified();
                Map<String, Long> expected = ChaosWorkload.signatures(DdlLog.of(source, "chaos"));
                Map<String, Long> ran = ChaosWorkload.signatures(DdlLog.of(target, "chaos"));
                Map<String, Long> started = ChaosWorkload.signatures(DdlLog.withCancelled(target, "chaos"));
                assertThat(started.keySet()).isEqualTo(expected.keySet());
                // Both logs are one and the same, unless TiDB has cancelled a job.
                expected.forEach((ddl, count) ->
                        assertThat(count).as(ddl).isBetween(ran.getOrDefault(ddl, 0L), started.get(ddl)));
                log.append(replicator.err());
                System.out.printf(
                        "%s into %s, seed %d: %s; %d DDL, of which %d had run and %d had not when their answer was lost; %d copies%n",
                        from,
                        kind,
                        seed,
                        counts,
                        expected.values().stream().mapToLong(n -> n).sum(),
                        lines("had taken effect"),
                        lines("safe to send again"),
                        lines("again at"));
            } finally {
                Files.writeString(Path.of("target", "chaos-" + kind + ".log"), log + replicator.err());
                replicator.close();
                proxy.close();
            }
        }
    }

    private long lines(String words) {
        return log.toString().lines().filter(line -> line.contains(words)).count();
    }

    private Map<Fault, Integer> storm() throws Exception {
        List<FutureTask<Object>> loads =
                List.of(new FutureTask<>(this::changeAtRandom), new FutureTask<>(this::transfer));
        loads.forEach(load -> new Thread(load).start());
        Map<Fault, Integer> counts = new EnumMap<>(Fault.class);
        List<Fault> deck = Stream.of(Fault.values())
                .flatMap(fault -> Collections.nCopies(fault.weight, fault).stream())
                .toList();
        try {
            for (int n = 0; n < Integer.getInteger("faults", 14); n++) {
                // Each kind comes once at the start, so one process has to outlive the crashes of both servers.
                Fault fault =
                        n < Fault.HANG_SOURCE.ordinal() ? Fault.values()[n] : deck.get(random.nextInt(deck.size()));
                fault = n % HANG_EVERY == HANG_EVERY - 1
                        ? Fault.HANG_TARGET
                        : n % HANG_EVERY == HANG_EVERY / 2 ? Fault.HANG_SOURCE : fault;
                awaitMoment(n);
                log.append("--- ")
                        .append(OffsetDateTime.now())
                        .append(' ')
                        .append(fault)
                        .append('\n');
                strike(fault);
                counts.merge(fault, 1, Integer::sum);
            }
        } finally {
            done.set(true);
        }
        for (FutureTask<Object> load : loads) {
            load.get();
        }
        return counts;
    }

    /** Most faults come as a DDL starts. The others come at any time, and so also during a recovery. */
    private void awaitMoment(int n) throws InterruptedException {
        boolean atDdl = random.nextInt(4) > 0;
        int delay = random.nextInt(atDdl ? 30 : 1000);
        int seen = replicator.err().length();
        if (atDdl || n < Fault.HANG_SOURCE.ordinal()) {
            Tidewire.await(replicator, () -> replicator.err().indexOf("Applying at", seen) >= 0);
        }
        Thread.sleep(delay);
        assertThat(replicator.alive()).as(replicator::err).isTrue();
    }

    private void strike(Fault fault) throws Exception {
        switch (fault) {
            case KILL_REPLICATOR -> {
                log.append(replicator.err());
                replicator.close();
                if (random.nextBoolean()) {
                    toTarget.moveTo(random.nextBoolean() ? proxyPort : task.target.port());
                } else {
                    toTarget.cut(); // or a hanging session would hold the task until its wait_timeout
                }
                startReplicator();
            }
            case KILL_PROXY -> {
                proxy.close();
                startProxy();
            }
            case CRASH_SOURCE -> {
                sourceUp.lock();
                try {
                    task.source.crash();
                } finally {
                    sourceUp.unlock();
                }
            }
            case CRASH_TARGET -> task.target.crash();
            case KILL_QUERY -> killQueries();
            case CUT_SOURCE -> toSource.cut();
            case CUT_TARGET -> toTarget.cut();
            case FREEZE_SOURCE -> toSource.freeze(random.nextInt(3000));
            case FREEZE_TARGET -> toTarget.freeze(random.nextInt(3000));
            case FREEZE_NODE -> freezeNode();
            case HANG_SOURCE, HANG_TARGET -> {
                int seen = replicator.err().length();
                // Between two attempts, there is no connection to hang.
                for (int polls = 0; replicator.err().indexOf("Trying again", seen) < 0; polls++) {
                    if (polls % 450 == 0) {
                        (fault == Fault.HANG_SOURCE ? toSource : toTarget).hang();
                    }
                    assertThat(replicator.alive()).as(replicator::err).isTrue();
                    Thread.sleep(100);
                }
            }
        }
    }

    /** One freeze in three outlasts the node's row locks and the replicator's patience. */
    private void freezeNode() throws IOException, InterruptedException {
        if (cluster == null) {
            toTarget.freeze(random.nextInt(1000));
            return;
        }
        int node = random.nextInt(cluster.addresses().size());
        cluster.signal(node, "STOP");
        try {
            Thread.sleep(random.nextInt(3) == 0 ? 35_000 : random.nextInt(5000));
        } finally {
            cluster.signal(node, "CONT");
        }
    }

    private void killQueries() throws SQLException {
        try (Connection connection = task.target.connect();
                Statement sql = connection.createStatement()) {
            for (List<String> session :
                    task.target.rows("SELECT ID FROM information_schema." + (cluster == null ? "" : "CLUSTER_")
                            + "PROCESSLIST WHERE USER IN ('root', '" + PageAccounts.name("chaos") + "')")) {
                try {
                    sql.execute("KILL QUERY " + session.get(0));
                } catch (SQLException e) {
                    assertThat(e.getErrorCode())
                            .as("the session is gone, or is this one")
                            .isIn(1094, 1317);
                }
            }
        }
    }

    private void startProxy() throws InterruptedException {
        List<String> arguments = new ArrayList<>(List.of("proxy", "--listen", "127.0.0.1:" + proxyPort));
        (cluster != null && random.nextBoolean()
                        ? cluster.addresses()
                        : List.of(task.target.host() + ":" + task.target.port()))
                .forEach(backend -> arguments.addAll(List.of("--backend", backend)));
        proxy = Tidewire.start(arguments);
        Tidewire.await(proxy, () -> proxy.err().contains(":" + proxyPort));
    }

    private void startReplicator() throws InterruptedException {
        replicator = Tidewire.start(task.arguments(
                "replicate", task.source.urlThrough(toSource.port()), task.target.urlThrough(toTarget.port())));
        Tidewire.await(replicator, () -> replicator.err().contains("Task chaos"));
    }

    private Statement connect() throws SQLException {
        Statement sql = task.source.connect().createStatement();
        sql.setEscapeProcessing(false);
        sql.execute("USE chaos");
        return sql;
    }

    /** The source is crashed between these steps, since the workload has to know its tables. */
    private Object changeAtRandom() throws Exception {
        Statement sql = null;
        ChaosWorkload workload = null;
        while (!done.get()) {
            sourceUp.lock();
            try {
                if (sql == null || !sql.getConnection().isValid(0)) {
                    sql = connect();
                    workload = workload != null
                            ? workload
                            : new ChaosWorkload(seed, sql, task.source.kind() == task.target.kind());
                    workload.use(sql);
                }
                workload.step();
            } finally {
                sourceUp.unlock();
            }
            Thread.sleep(100);
        }
        return null;
    }

    /** And it is crashed at any point of these. */
    private Object transfer() throws InterruptedException {
        Random amounts = new Random(seed);
        while (!done.get()) {
            try (Statement sql = connect()) {
                while (!done.get()) {
                    // Bursts fill windows, which lanes write.
                    for (int burst = amounts.nextInt(40) == 0 ? 150 : 1; burst > 0; burst--) {
                        Bank.transfer(sql, amounts);
                    }
                    Thread.sleep(30);
                }
            } catch (SQLException down) {
                Thread.sleep(100);
            }
        }
        return null;
    }
}
