package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.PageAccounts;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What differs between TiDB's releases and under TiDB Cloud's restrictions. */
class TidbReleasesTest {
    private final Route route = Route.MARIADB_TO_TIDB.orSkip();

    @Test
    void aReleaseThatIsTooOldIsRefusedByName() throws Exception {
        try (Task task = route.newDirectTask();
                Meddler link = new Meddler(task.target)) {
            link.changeReplies(payload -> {
                int at = new String(payload, ISO_8859_1).indexOf("Release Version: ");
                if (at >= 0) {
                    byte[] old = "Release Version: v6.1.7\n".getBytes(ISO_8859_1);
                    System.arraycopy(old, 0, payload, at, old.length);
                }
            });
            Tidewire.Result check = task.check(task.source.url(), link.url());
            assertThat(check.exitCode()).isNotZero();
            assertThat(check.out()).contains("It is TiDB 6.1.7", "6.5 or later");
            assertThatThrownBy(() -> task.catchUpBetween(task.source.url(), link.url()))
                    .hasMessageContaining("TiDB 6.1.7");
        }
    }

    /** Up to 8.5, the hidden jobs put the failed DDL's text on the row of a job that has succeeded. */
    @Test
    void aFailedDdlNeverReadsAsDoneToAnAccountThatSeesOnlySomeJobs() throws Exception {
        try (Task task = route.newDirectTask();
                Meddler link = new Meddler(task.target)) {
            PageAccounts.createOnTarget(task.target, task.database);
            String url = PageAccounts.loggingIn(link.url(), task.database);
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, k INT, s TEXT, KEY (s(5)));\nINSERT INTO t VALUES (1, 1, 'a');");
            task.catchUpBetween(task.source.url(), url);
            task.assertVerified();
            task.onTarget("INSERT INTO t VALUES (2, 1, 'b');");
            task.onSource("ALTER TABLE t ADD UNIQUE (k);");
            AtomicBoolean hidden = new AtomicBoolean();
            link.watchRequests((connection, text) -> {
                if (text.contains("DDL_JOBS")
                        && task.targetValue("SELECT STATE FROM information_schema.DDL_JOBS LIMIT 1")
                                .equals("rollback done")
                        && !hidden.getAndSet(true)) {
                    task.target.execute("CREATE DATABASE hidden_job");
                }
            });
            link.cutAt("/\\* tidewire.*UNIQUE", true);
            try {
                task.catchUpBetween(task.source.url(), url);
                task.assertEqual();
                assertThat(hidden).isTrue();
            } finally {
                task.target.execute("DROP DATABASE IF EXISTS hidden_job");
            }
        }
    }

    @Test
    void aTaskRunsWhereSessionsMayNotSetTheirTimeoutOrTransactionMode(@TempDir Path folder) throws Exception {
        Path rules = Files.writeString(folder.resolve("sem.json"), """
{"version": "1.0", "tidb_version": "v6.0.0", "restricted_variables": [
  {"name": "wait_timeout", "readonly": true}, {"name": "tidb_txn_mode", "readonly": true}]}
""");
        assumeTrue(Servers.isLocal(ServerKind.TIDB), "Only a local TiDB can read the file of rules.");
        try (Server cloud = Servers.start(
                        ServerKind.TIDB,
                        "UTC",
                        "server-version = '8.0.36'",
                        "[security]",
                        "enable-sem = true",
                        "sem-config = '" + rules + "'");
                Task task = new Task(route.source(), cloud, "restricted").inLanes()) {
            assumeTrue(
                    catchThrowable(() -> cloud.execute("SET wait_timeout = 100")) != null,
                    "This release of TiDB has no sem-config.");
            PageAccounts.createOnTarget(cloud, task.database);
            String url = PageAccounts.loggingIn(cloud.url(), task.database);
            task.onSource(Bank.TABLES);
            task.catchUpBetween(task.source.url(), url);
            task.onSource("ALTER TABLE account ADD c INT;\nUPDATE account SET c = id;");
            task.catchUpBetween(task.source.url(), url);
            task.assertEqual();
            task.assertVerified();
        }
    }

    /** As on 6.5. The keys are then only text in the definitions, from which the task reads them back. */
    @Test
    void cascadesArriveWhereForeignKeysAreNotEnforced() throws Exception {
        try (Server target = Servers.start(ServerKind.TIDB, "UTC");
                Task task = new Task(route.source(), target, "inert")) {
            target.execute("SET GLOBAL tidb_enable_foreign_key = OFF");
            task.onSource("""
        CREATE TABLE p (id INT PRIMARY KEY);
        CREATE TABLE c (id INT PRIMARY KEY, p INT, CONSTRAINT up FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);
        INSERT INTO p VALUES (1), (2), (3), (4), (5);
        INSERT INTO c SELECT id, id FROM p;
        """);
            task.catchUp();
            for (String change : List.of(
                    "DELETE FROM p WHERE id = 1;",
                    "RENAME TABLE p TO q;\nDELETE FROM q WHERE id = 2;",
                    "ALTER TABLE q CHANGE id n INT;\nDELETE FROM q WHERE n = 3;",
                    "ALTER TABLE c CHANGE p q INT;\nDELETE FROM q WHERE n = 4;")) {
                task.onSource(change);
                task.catchUp();
                task.assertEqual();
            }
            assertThat(task.findings()).contains("foreign-key:@.c.up");
        }
    }
}
