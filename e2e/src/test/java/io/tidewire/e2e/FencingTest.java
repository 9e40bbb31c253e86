package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.e2e.support.Bank;
import io.tidewire.e2e.support.Meddler;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.ServerKind;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nothing that a replicator sends can take effect after another has taken its task. */
class FencingTest {
    private static final Pattern FENCE =
            Pattern.compile("(?s)UPDATE tidewire\\.(task SET fence|lane SET .* AND epoch|lease SET statements)");

    /** Each write of a table's rows, and on TiDB each DDL, commits together with a check of the writer's fence. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB_TO_MARIADB", "MARIADB_TO_TIDB"})
    void everyWriteIsInAFencedTransaction(Route route) throws Exception {
        try (Task task = route.newDirectTask().inLanes();
                Meddler link = new Meddler(task.target)) {
            Map<Socket, List<String>> sent = new ConcurrentHashMap<>();
            link.watchRequests(
                    (connection, text) -> sent.computeIfAbsent(connection, key -> new CopyOnWriteArrayList<>())
                            .add(text));
            task.onSource(Bank.TABLES + """
CREATE TABLE big (id INT PRIMARY KEY, k INT, account INT, FOREIGN KEY (account) REFERENCES account (id));
INSERT INTO big SELECT seq, seq, 1 FROM seq_1_to_5000;
CREATE VIEW v AS SELECT id FROM big;
""");
            task.catchUpBetween(task.source.url(), link.url());
            task.onSource(
                    "UPDATE big SET k = 0;\nALTER TABLE big ADD INDEX (k);\nALTER TABLE account ADD c INT;\nINSERT INTO ledger VALUES (1, 1);");
            task.catchUpBetween(task.source.url(), link.url());
            task.recopy("account");
            task.catchUpBetween(task.source.url(), link.url());
            task.assertEqual();

            String verbs = "INSERT|REPLACE|UPDATE|DELETE"
                    + (route.targetKind() == ServerKind.TIDB ? "|CREATE|ALTER|DROP|RENAME" : "");
            Pattern write = Pattern.compile("(?s)\3(/\\*.*?\\*/ )?(" + verbs + ") (?!TEMPORARY|.*tidewire[. ]).*");
            assertThat(sent.values().stream().flatMap(List::stream).filter(write.asMatchPredicate()))
                    .hasSizeGreaterThan(5);
            assertThat(sent.values().stream().flatMap(texts -> unfenced(texts, write).stream()))
                    .isEmpty();
        }
    }

    private static List<String> unfenced(List<String> texts, Pattern write) {
        List<String> unfenced = new ArrayList<>();
        List<String> open = null;
        boolean fenced = false;
        for (String text : texts) {

            boolean writes = write.matcher(text).matches();
            if (text.startsWith("\3BEGIN")) {
                open = new ArrayList<>();
                fenced = false;
            } else if (writes) {
                (open == null ? unfenced : open).add(text.substring(0, Math.min(100, text.length())));
            }
            fenced |= FENCE.matcher(text).find();
            if (open != null
                    && (text.equals("\3COMMIT") || text.equals("\3ROLLBACK") || text.startsWith("\3/* tidewire"))) {
                unfenced.addAll(fenced || text.equals("\3ROLLBACK") ? List.of() : open);
                open = null;
            }
        }
        return unfenced;
    }

    /** No test can freeze a node between a DDL's commit and its job, so this one writes the row that such a node leaves. */
    @Test
    void aDdlThatASilentNodeHasBegunHoldsUpTheTaskUntilItIsResolved() throws Exception {
        try (Task task = Route.MARIADB_TO_TIDB.newDirectTask()) {
            task.onSource(Bank.TABLES);
            task.catchUp();
            task.target.execute("INSERT INTO tidewire.ddl_sender VALUES ('" + task.database
                    + "', 'tidewire late', '8', '127.0.0.1:1', 'tidb7:4000', CURRENT_USER())");
            task.onSource("DELETE FROM account;");
            try (JavaProcess replicator = task.follow()) {
                Tidewire.await(replicator, () -> replicator.err().contains("'tidewire late'"));
                assertThat(replicator.err())
                        .contains("the TiDB node tidb7:4000")
                        .doesNotContain("Following");
                assertThat(task.targetValue("SELECT COUNT(*) FROM @.account")).isEqualTo("100");
                task.target.execute(
                        replicator.err().replaceFirst("(?s).*run on the target: (.*?'tidewire late').*", "$1"));
                task.awaitCaughtUp(replicator);
            }
            task.assertEqual();
        }
    }
}
