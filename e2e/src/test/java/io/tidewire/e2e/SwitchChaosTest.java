package io.tidewire.e2e;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Stage;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Transfers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Kills the command, a proxy, the replicator or a server as a switch reaches each of its steps, in both directions. Some
 * writers bypass the proxies, on either side. -Dfaults=N sets the length, -Dseed=N the seed, and -Dsource=MYSQL the source.
 */
@LongRun
class SwitchChaosTest {
    private static final List<String> FORWARD = List.of(
            "Trying the proxies",
            "Raising",
            "Pausing",
            "Fencing",
            "Waiting for the replicator",
            "Storing",
            "Releasing");
    private static final List<String> BACK = List.of(
            "Trying the proxies", "Round 1", "Pausing", "Fencing", "Running the last round", "Storing", "Releasing");

    private enum Victim {
        COMMAND,
        PROXY,
        REPLICATOR,
        SOURCE,
        TARGET
    }

    private record Fault(Victim victim, int step) {}

    private final Random random = new Random(Integer.getInteger("seed", 1));
    private final Map<Boolean, Deque<Fault>> decks = Map.of(true, new ArrayDeque<>(), false, new ArrayDeque<>());

    /** Each victim meets each step before any pair comes again. No replicator runs during a way back. */
    private Fault nextFault(boolean back) {
        Deque<Fault> deck = decks.get(back);
        if (deck.isEmpty()) {
            List<Fault> all = Stream.of(Victim.values())
                    .filter(victim -> !back || victim != Victim.REPLICATOR)
                    .flatMap(victim -> IntStream.range(0, FORWARD.size()).mapToObj(step -> new Fault(victim, step)))
                    .collect(toCollection(ArrayList::new));
            Collections.shuffle(all, random);
            deck.addAll(all);
        }
        return deck.remove();
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void noAcknowledgedWriteIsLostAndOnlyOneSideTakesWrites() throws Exception {
        try (Stage stage = new Stage(ServerKind.valueOf(System.getProperty("source", "MARIADB")))) {
            LiveMigration live = stage.live;
            live.execute(stage.source, Transfers.tables());
            live.follow();
            int[] ports = {live.addProxy(), live.addProxy()};
            // Until it has been left once, the target has no fence.
            stage.assertSwitches();
            stage.assertSwitches("--back");
            Transfers transfers = new Transfers();
            AtomicInteger sideChanges = new AtomicInteger();
            int switches = 0;
            try (HikariDataSource one = Stage.hikari(live.jdbcUrl(ports[0], ""), 2);
                    HikariDataSource other =
                            Stage.hikari(live.jdbcUrl(ports[1], "useServerPrepStmts=true&cachePrepStmts=true"), 2);
                    transfers) {
                transfers.add(one::getConnection, 2, 15);
                transfers.add(other::getConnection, 2, 15);
                transfers.add(bypassing(stage, sideChanges), 1, 30);
                for (int n = 0; n < Integer.getInteger("faults", 4); ) {
                    boolean back = stage.isOnTarget();
                    n += injectFault(stage, ports, back, nextFault(back)) ? 1 : 0;
                    // A transfer through each proxy shows that somebody has ended the switch.
                    for (HikariDataSource pool : List.of(one, other)) {
                        awaitWrite(pool);
                    }
                    switches += stage.isOnTarget() == back ? 0 : 1;
                    if (stage.isOnTarget() == back && random.nextInt(4) == 0) {
                        prepare(stage, back);
                        stage.assertSwitches(back ? new String[] {"--back"} : new String[0]);
                        switches++;
                    }
                }
            }
            System.out.println(switches + " switches, " + transfers.count() + " acknowledged transfers");
            assertThat(sideChanges.get())
                    .as("how often direct writes have changed sides")
                    .isLessThanOrEqualTo(switches);
            assertThat(transfers.faultsOn(stage.isOnTarget() ? stage.target : stage.source, "bank"))
                    .isEmpty();
        }
    }

    /** Writes straight to each server in turn, and counts how often the one that commits is not the one that did last. */
    private static Transfers.Source bypassing(Stage stage, AtomicInteger sideChanges) {
        AtomicInteger turn = new AtomicInteger();
        AtomicInteger last = new AtomicInteger();
        return () -> {
            int side = turn.incrementAndGet() % 2;
            Connection connection = stage.live.connect(
                    (side == 0 ? stage.source : stage.target).port(), "connectTimeout=1000&socketTimeout=5000");
            return (Connection) java.lang.reflect.Proxy.newProxyInstance(
                    Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, (self, method, arguments) -> {
                        try {
                            Object result = method.invoke(connection, arguments);
                            if (method.getName().equals("commit") && last.getAndSet(side) != side) {
                                sideChanges.incrementAndGet();
                            }
                            return result;
                        } catch (java.lang.reflect.InvocationTargetException e) {
                            throw e.getCause();
                        }
                    });
        };
    }

    private static void prepare(Stage stage, boolean back) throws InterruptedException {
        if (!back) {
            stage.live.follow();
        }
    }

    /** Returns false if the command has ended before the step. */
    private boolean injectFault(Stage stage, int[] ports, boolean back, Fault fault) throws Exception {
        prepare(stage, back);
        String step = (back ? BACK : FORWARD).get(fault.step());
        try (JavaProcess command = stage.startSwitch(back ? new String[] {"--back"} : new String[0])) {
            while (command.alive() && !command.err().contains(step)) {
                Thread.sleep(1);
            }
            boolean reached = command.err().contains(step);
            LockSupport.parkNanos(random.nextInt(3_000_000));
            if (reached) {
                int port = ports[random.nextInt(ports.length)];
                switch (fault.victim()) {
                    case COMMAND -> command.close();
                    case PROXY -> stage.live.startProxy(port);
                    case REPLICATOR -> stage.live.follow().close();
                    case SOURCE -> stage.source.crash();
                    case TARGET -> stage.target.crash();
                }
            }
            if (fault.victim() == Victim.REPLICATOR && !stage.isOnTarget()) {
                restartReplicator(stage);
            }
            int exitCode = command.waitFor();
            boolean killed = reached && fault.victim() == Victim.COMMAND;
            String verdict = killed ? "" : command.out().lines().reduce("", (first, second) -> second);
            System.out.println((back ? "back, " : "forward, ") + (reached ? fault.victim() : "nobody") + " at \"" + step
                    + "\": " + verdict);
            if (!killed) {
                assertThat(verdict)
                        .as(command.err())
                        .startsWith(exitCode == 0 ? "SWITCHED" : "NOT SWITCHED")
                        .doesNotContain("the tables differ", "finding");
                assertThat(stage.isOnTarget()).isEqualTo((exitCode == 0) != back);
            }
            return reached;
        }
    }

    private static void restartReplicator(Stage stage) throws InterruptedException {
        try {
            stage.live.follow();
        } catch (IllegalStateException e) {
            assertThat(e).hasMessageContaining("[task-sealed]");
        }
    }

    private static void awaitWrite(DataSource pool) throws InterruptedException {
        for (long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1); ; Thread.sleep(50)) {
            try (Connection connection = pool.getConnection()) {
                connection.setNetworkTimeout(Runnable::run, 60_000);
                connection.createStatement().execute("UPDATE account SET balance = balance WHERE id = 1");
                connection.commit();
                return;
            } catch (SQLException e) {
                assertThat(System.nanoTime() - deadline).as(e.toString()).isNegative();
            }
        }
    }
}
