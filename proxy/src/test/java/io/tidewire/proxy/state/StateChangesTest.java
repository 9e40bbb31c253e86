package io.tidewire.proxy.state;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.Response;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StateChangesTest {
    private static CarriedState after(String... requests) {
        CarriedState state = new CarriedState();
        for (String sql : requests) {
            state.ran(
                    StateChanges.of(sql, sql.split(" ")[0], Syntax.DEFAULT),
                    new Response(Command.COM_QUERY, true),
                    null,
                    "db");
        }
        return state;
    }

    @Test
    void onlyTheSessionsOwnVariablesAreCarried() {
        CarriedState state = after(
                "SET GLOBAL a = 1, b = 2, SESSION c = 3, d := CONCAT(@@d, 'x'), @@global.e = 4, @@f = 5, @@session.g = @u, autocommit = 0",
                "SET NAMES gbk; SET c = DEFAULT; SET GLOBAL TRANSACTION READ ONLY; SET SESSION TRANSACTION READ ONLY",
                "SET STATEMENT h = 1 FOR SELECT 'me@example', @@version, @`v w`, @x.y");
        assertThat(state.variables.keySet())
                .containsExactly("d", "f", "g", CarriedState.NAMES, "c", "transaction_read_only");
        assertThat(state.userVariables).containsExactly("@u", "@`v w`", "@x.y");
        assertThat(state.settings())
                .isEqualTo(new CarriedState.Settings(
                        List.of(
                                "SET d := CONCAT(@@d, 'x')",
                                "SET @@f = 5",
                                "SET NAMES gbk",
                                "SET c = DEFAULT",
                                "SET SESSION TRANSACTION READ ONLY"),
                        false));
    }

    @Test
    void whatCannotBeCarriedIsAnObstacleUntilItIsGone() {
        Map.of(
                        "SELECT get_lock('a', 1), GET_LOCK('b', 1), RELEASE_LOCK('a')", "DO RELEASE_LOCK('b')",
                        "DO GET_LOCK(?, 0)", "SELECT RELEASE_ALL_LOCKS()",
                        "SET TRANSACTION READ ONLY", "BEGIN",
                        "HANDLER db.t OPEN", "HANDLER t CLOSE",
                        "PREPARE s FROM @text", "DEALLOCATE PREPARE S")
                .forEach((taking, releasing) -> {
                    assertThat(after(taking).obstacle()).as(taking).isPresent();
                    assertThat(after(taking, releasing).obstacle())
                            .as(releasing)
                            .isEmpty();
                });
    }

    @Test
    void anyTextIsScannedAndTheShortcutMissesNothing() {
        List<String> words = List.of(
                "SET ",
                "SELECT ",
                "@",
                "@@",
                "x",
                ".",
                "=",
                ":",
                ",",
                ";",
                "(",
                ")",
                "'",
                "`",
                " ",
                "get_lock",
                "PREPARE ",
                "FROM ",
                "TRANSACTION ",
                "SESSION ",
                "NAMES ",
                "HANDLER ",
                "/*!",
                "*/");
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            String sql = "SELECT "
                    + random.ints(random.nextInt(12), 0, words.size())
                            .mapToObj(words::get)
                            .collect(joining());
            StateChanges quick = StateChanges.of(sql, "SELECT", Syntax.DEFAULT);
            StateChanges full = StateChanges.of(sql, "", Syntax.DEFAULT);
            assertThat(quick.userVariables).as(sql).isEqualTo(full.userVariables);
            assertThat(quick.changes).as(sql).hasSameSizeAs(full.changes);
        }
    }

    @Test
    void theCountsOfTheLastStatementOutliveAMove() {
        LastStatement last = new LastStatement(-1, 42);
        assertThat(last.substituteIn("select found_rows()", Syntax.DEFAULT)).contains("select (42) AS `found_rows()`");
        assertThat(last.substituteIn("DO 1-ROW_COUNT(), 'ROW_COUNT()'; DO ROW_COUNT()", Syntax.DEFAULT))
                .contains("DO 1-(-1), 'ROW_COUNT()'; DO ROW_COUNT()");
        assertThat(last.substituteIn("SELECT found_rows FROM t", Syntax.DEFAULT))
                .isEmpty();
    }
}
