package io.tidewire.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.tidewire.core.deadlock.Deadlock;
import io.tidewire.core.deadlock.Diagnosis;
import io.tidewire.core.deadlock.Latest;
import io.tidewire.core.deadlock.Shape;
import io.tidewire.proxy.support.Drivers;
import io.tidewire.proxy.support.Log;
import io.tidewire.proxy.support.Rig;
import io.tidewire.testkit.Collision;
import io.tidewire.testkit.ServerKind;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Real deadlocks, as the server's report alone shows them and as the proxy tells them. */
class DeadlockTest {
    private static final String READ = "SELECT * FROM pool ORDER BY id LIMIT 1 FOR UPDATE";

    private enum Scene {
        EMPTY_POOL(
                Shape.GAP_THEN_INSERT,
                "a " + READ,
                "b " + READ,
                "a REPLACE INTO pool VALUES (1, 4711)...",
                "b REPLACE INTO pool VALUES (2, 4711)..."),
        ABSENT_KEYS(
                Shape.GAP_THEN_INSERT,
                "a DELETE FROM t WHERE id = 4",
                "b DELETE FROM t WHERE id = 5",
                "a INSERT INTO t VALUES (4, 4711, 4)...",
                "b INSERT INTO t VALUES (5, 4711, 5)..."),
        OPPOSITE(
                Shape.OPPOSITE_ORDER,
                "a UPDATE t SET v = 4711 WHERE id = 1",
                "b DELETE FROM t WHERE id = 2",
                "a UPDATE t SET v = 1 WHERE id = 2...",
                "b DELETE FROM t WHERE id = 1..."),
        THREE_WAY(
                Shape.OPPOSITE_ORDER,
                "a DELETE FROM t WHERE id = 1",
                "b DELETE FROM t WHERE id = 2",
                "c DELETE FROM t WHERE id = 9",
                "a UPDATE t SET v = 4711 WHERE id = 2...",
                "b DELETE FROM t WHERE id = 9...",
                "c SELECT * FROM t WHERE id = 1 FOR UPDATE..."),
        OPPOSITE_INSERTS(
                Shape.OPPOSITE_ORDER,
                "a INSERT INTO pool VALUES (1, 4711)",
                "b INSERT INTO pool VALUES (2, 4711)",
                "a INSERT IGNORE INTO pool VALUES (2, 0)...",
                "b REPLACE INTO pool VALUES (1, 0)..."),
        UPGRADE(
                Shape.SHARED_UPGRADE,
                "a SELECT * FROM t WHERE id = 1 LOCK IN SHARE MODE",
                "b SELECT * FROM t WHERE id = 1 LOCK IN SHARE MODE",
                "a UPDATE t SET v = 4711 WHERE id = 1...",
                "b UPDATE t SET v = 4711 WHERE id = 1..."),
        QUEUE(
                Shape.BEHIND_A_WAITER,
                "a DELETE FROM tags WHERE tag = 5",
                "b DELETE FROM tags WHERE tag = 5...",
                "a INSERT INTO tags VALUES (4711, 4)..."),
        DUPLICATES(
                Shape.DUPLICATE_KEY_RACE,
                "a INSERT INTO t VALUES (5, 0, 5)",
                "b INSERT INTO t VALUES (6, 4711, 5)...",
                "c INSERT INTO t VALUES (7, 4711, 5)...",
                "a ROLLBACK"),
        DUPLICATE_AND_NEIGHBOUR(
                Shape.DUPLICATE_KEY_RACE,
                "a INSERT INTO t VALUES (5, 0, 5)",
                "b INSERT INTO t VALUES (6, 4711, 5)...",
                "a INSERT INTO t VALUES (7, 4711, 4)...");

        final Shape shape;
        final List<String> steps;

        Scene(Shape shape, String... steps) {
            this.shape = shape;
            this.steps = List.of(steps);
        }
    }

    private static Rig rig(ServerKind kind) throws IOException {
        Rig rig = new Rig(kind);
        rig.direct(
                "CREATE TABLE pool (id INT PRIMARY KEY, v INT)",
                "CREATE TABLE t (id INT PRIMARY KEY, v INT, u INT UNIQUE)",
                "CREATE TABLE tags (id INT PRIMARY KEY, tag INT, KEY (tag))",
                "INSERT INTO tags VALUES (1, 1), (2, 5), (3, 8), (4, 9)",
                "INSERT INTO t VALUES (1, 0, 1), (2, 0, 2), (9, 0, 9)");
        return rig;
    }

    private static Optional<Collision.Victim> collide(Rig rig, String options, List<String> steps) throws Exception {
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < 3) {
            Connection connection = rig.closing(Drivers.CONNECTOR_J_26.connect(rig.port(), rig.database, options));
            connection.setAutoCommit(false);
            connections.add(connection);
        }
        return Collision.run(connections, steps);
    }

    private static String value(Connection connection, String query, int column) throws SQLException {
        ResultSet result = connection.createStatement().executeQuery(query);
        result.next();
        return result.getString(column);
    }

    /** TiDB has no gap locks and no shared ones. */
    static Stream<Arguments> scenes() {
        return Stream.of(ServerKind.values())
                .flatMap(kind -> Stream.of(Scene.values())
                        .filter(scene -> kind != ServerKind.TIDB || scene.shape == Shape.OPPOSITE_ORDER)
                        .map(scene -> Arguments.of(kind, scene)));
    }

    @ParameterizedTest
    @MethodSource("scenes")
    void eachPatternIsNamedAndTheSessionStaysAsTheErrorLeftIt(ServerKind kind, Scene scene) throws Exception {
        try (Rig rig = rig(kind);
                Log log = new Log()) {
            assumeFalse(
                    scene == Scene.THREE_WAY && rig.server.version().startsWith("5.7"),
                    "MySQL 5.7 reports only two transactions of a cycle.");
            Collision.Victim victim = collide(rig, "", scene.steps).orElseThrow();
            assertThat(victim.error().getSQLState()).isEqualTo("40001");
            assertThat(victim.error().getMessage())
                    .startsWith("Deadlock found when trying to get lock; try restarting transaction [Tidewire: ")
                    .containsIgnoringCase(scene.shape.title)
                    .endsWith("]")
                    .doesNotContain("\n", "4711");
            assertThat(value(victim.connection(), "SHOW WARNINGS", 2)).isEqualTo("1213");
            rig.direct("INSERT INTO t VALUES (77, 0, 77)");
            assertThat(value(victim.connection(), "SELECT COUNT(*) FROM t WHERE id = 77", 1))
                    .as("no snapshot was left open")
                    .isEqualTo("1");

            log.await("Cure:", 1);
            assertThat(log.text()).doesNotContainPattern("[ (]4711");
            scene.steps.stream()
                    .filter(step -> scene.shape != Shape.DUPLICATE_KEY_RACE)
                    .forEach(step -> assertThat(log.text())
                            .contains(step.substring(2).replace("...", "").replaceAll("\\d+", "?")));
            boolean tidb = kind == ServerKind.TIDB;
            List<Deadlock> reported = new Latest(tidb, rig.server.rows(Latest.query(tidb))).all();
            assertThat(new Diagnosis(reported.get(reported.size() - 1)).shape()).isEqualTo(scene.shape);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void theEmptyPoolAndItsCures(ServerKind kind) throws Exception {
        try (Rig rig = rig(kind);
                Log log = new Log()) {
            assertThat(collide(rig, "", Scene.EMPTY_POOL.steps)
                            .orElseThrow()
                            .error()
                            .getMessage())
                    .contains(
                            "gap lock on the empty table pool, taken by: SELECT * FROM pool ORDER BY id LIMIT ? FOR UPDATE. Cure");
            log.await("FOR UPDATE  <- took the lock", 2);

            String onlyIfAlone = "INSERT INTO pool SELECT %d, 0 FROM DUAL WHERE @jobs = 0...";
            String count = "SELECT COUNT(*) INTO @jobs FROM pool WHERE id > 0 FOR UPDATE";
            rig.direct("DELETE FROM pool");
            assertThat(collide(
                            rig,
                            "sessionVariables=" + (kind == ServerKind.MYSQL ? "transaction" : "tx")
                                    + "_isolation='READ-COMMITTED'",
                            List.of(
                                    "a " + READ,
                                    "a " + count,
                                    "b " + READ,
                                    "b " + count,
                                    "a " + onlyIfAlone.formatted(1),
                                    "b " + onlyIfAlone.formatted(2))))
                    .isEmpty();
            assertThat(rig.server.rows("SELECT * FROM " + rig.database + ".pool"))
                    .as("both were alone")
                    .hasSize(2);

            rig.direct("DELETE FROM pool", "INSERT INTO pool VALUES (0, 0)");
            assertThat(collide(
                            rig,
                            "",
                            List.of(
                                    "a " + READ,
                                    "a " + count,
                                    "b " + READ + "...",
                                    "b " + count + "...",
                                    "a " + onlyIfAlone.formatted(1),
                                    "b " + onlyIfAlone.formatted(2))))
                    .isEmpty();
            assertThat(rig.server.rows("SELECT * FROM " + rig.database + ".pool WHERE id > 0"))
                    .hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void withoutTheProcessPrivilegeTheHistoryIsAllAndSaysWhatToGrant(ServerKind kind) throws Exception {
        try (Rig rig = rig(kind)) {
            rig.server.execute("REVOKE PROCESS ON *.* FROM app");
            try {
                Collision.Victim victim = collide(rig, "", Scene.OPPOSITE.steps).orElseThrow();
                assertThat(victim.error().getMessage())
                        .containsPattern("Grant this account PROCESS.* first locking statement was: .* id = \\?");
                assertThat(value(victim.connection(), "SHOW WARNINGS", 2)).isEqualTo("1213");
            } finally {
                rig.server.execute("GRANT PROCESS ON *.* TO app");
            }
        }
    }

    @Test
    void aDeadlockOnMetadataLocksDoesNotGetTheReportBeforeIt() throws Exception {
        try (Rig rig = rig(ServerKind.MARIADB)) {
            Connection loser =
                    collide(rig, "", Scene.OPPOSITE.steps).orElseThrow().connection();
            Collision.Victim victim = Collision.run(
                            List.of(loser, rig.closing(rig.server.connect())),
                            List.of(
                                    "a SELECT * FROM t",
                                    "b DROP TABLE " + rig.database + ".t...",
                                    "a DELETE FROM t WHERE id = 1..."))
                    .orElseThrow();
            assertThat(victim.error().getMessage()).contains("metadata locks").doesNotContain("Cure");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTOR_J_26", "MARIADB_3"})
    void preparedStatementsAndBatchesGetTheirErrorInTurn(Drivers driver) throws Exception {
        try (Rig rig = rig(ServerKind.MARIADB)) {
            for (boolean batch : List.of(false, true)) {
                Connection loser = rig.closing(driver.connect(rig.port(), rig.database, "useServerPrepStmts=true"));
                Connection winner = rig.closing(rig.server.connect());
                loser.setAutoCommit(false);
                winner.setAutoCommit(false);
                PreparedStatement update = loser.prepareStatement("UPDATE t SET v = v + 1 WHERE id = ?");
                update.setInt(1, 1);
                update.execute();
                winner.createStatement().execute("UPDATE " + rig.database + ".t SET v = v + 1 WHERE id IN (2, 9)");
                FutureTask<Boolean> waiting = new FutureTask<>(
                        () -> winner.createStatement().execute("UPDATE " + rig.database + ".t SET v = 5 WHERE id = 1"));
                new Thread(waiting).start();
                update.setInt(1, 2);
                assertThatThrownBy(() -> {
                            if (batch) {
                                update.addBatch();
                                update.setInt(1, 3);
                                update.addBatch();
                                update.executeBatch();
                            } else {
                                update.execute();
                            }
                        })
                        .hasMessageContaining("UPDATE t SET v = v + ? WHERE id = ?");
                waiting.get();
                winner.commit();
                assertThat(value(loser, "SELECT 42", 1)).isEqualTo("42");
                loser.rollback();
            }
        }
    }
}
