package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.wire.ClientIdentity;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.PayloadReader;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestParserTest {
    private final SessionState sessionState = new SessionState(
            Syntax.DEFAULT.onServer(true, 101100), new ClientIdentity("app", "shop", 45, "", "", new byte[0]));

    private Request read(String sql, int status) {
        return sessionState.read(new PayloadReader(sql.getBytes(ISO_8859_1)), true, status);
    }

    private DdlRequest ddl(String sql) {
        return sessionState.ddlOf(read(sql, 0), "shop");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT 'a; DROP TABLE t'                             | timed
            INSERT INTO t VALUES (1); /* ; DROP TABLE t */ DO 1  | timed
            /*!999999 DROP TABLE t */                            | timed
            DROP PREPARE s                                       | timed
            SET STATEMENT a=1 FOR SELECT 1                       | timed
            CALL migrate()                                       | untimed
            EXECUTE unknown                                      | untimed
            OPTIMIZE TABLE t                                     | untimed
            ALTER USER u IDENTIFIED BY 'x'                       | untimed
            BEGIN NOT ATOMIC DO 1; END                           | untimed
            ;; aLtEr TABLE t FORCE;                              | interim
            /*M!100100 CREATE INDEX i ON t (k) */                | interim
            ALTER TABLE t DROP INDEX i, DROP c                   | interim
            CREATE TABLE u (n INT) PARTITION BY RANGE (n) (PARTITION p VALUES LESS THAN (1)) | interim
            ALTER TABLE t DROP PARTITION p                       | interim discards
            DROP TABLE t, u                                      | interim discards
            DROP DATABASE d                                      | discards
            ALTER IGNORE TABLE t ADD UNIQUE (k)                  | discards
            FLASHBACK TABLE t                                    | discards
            CREATE TABLE u (SELECT 1)                            | ddl
            SELECT 1; ALTER TABLE t FORCE                        | ddl
            PREPARE s FROM 'ALTER TABLE t FORCE'; EXECUTE s      | ddl
            CREATE PROCEDURE p() BEGIN DO 1; TRUNCATE t; END     | ddl
            """)
    void classifiesEachKindOfRequest(String sql, String expected) {
        DdlRequest ddl = ddl(sql);
        String traits = ddl == null
                ? ""
                : ((ddl.allowsInterimResults() ? "interim" : "") + (ddl.discardsRows() ? " discards" : "")).strip();
        assertThat(ddl == null ? read(sql, 0).mayTimeOut() ? "timed" : "untimed" : traits.isEmpty() ? "ddl" : traits)
                .isEqualTo(expected);
    }

    @Test
    void theSessionsModeAndCharsetDecideWhereAStringEnds() {
        assertThat(read("DO '\\'; DROP TABLE t -- '", 0).mayRunDdl()).isFalse();
        assertThat(read("DO '\\'; DROP TABLE t -- '", OkPacket.NO_BACKSLASH_ESCAPES)
                        .mayRunDdl())
                .isTrue();
        assertThat(read("DO 'à\\'; DROP TABLE t -- '", 0).mayRunDdl()).isFalse();
        sessionState.recordCompleted(read("SET NAMES GBK", 0), 1, false);
        assertThat(read("DO 'à\\'; DROP TABLE t -- '", 0).mayRunDdl()).isTrue();
    }

    @Test
    void aMessageShowsNoValueAndNoLineBreak() {
        assertThat(ddl("ALTER TABLE `a\nb` COMMENT 'private'")).hasToString("the DDL \"ALTER a?b\"");
        assertThat(read("hunter2", 0).verb()).isEqualTo("a statement");
    }

    @Test
    void findsDdlAmongRandomStatementsAndNeverThrows() {
        Random random = new Random(1);
        List<String> harmless = List.of(
                "SELECT ';'",
                "DO \"\\\"; DROP\"",
                "/* ; DROP TABLE t */ DO 1",
                "SET @a = `;`",
                "-- ; DROP TABLE t\r\nDO 1",
                "USE d",
                "");
        List<String> words = List.of(
                "ALTER",
                "CREATE",
                "DROP",
                "TABLE",
                "PREPARE",
                "EXECUTE",
                "FROM",
                "SET",
                "STATEMENT",
                "FOR",
                "RENAME",
                "KILL",
                "QUERY",
                "DATABASE",
                "t",
                ";",
                "'",
                "(",
                ",",
                "/*!",
                ".");
        for (int round = 0; round < 10_000; round++) {
            List<String> statements =
                    new ArrayList<>(Stream.generate(() -> harmless.get(random.nextInt(harmless.size())))
                            .limit(random.nextInt(5))
                            .toList());
            assertThat(ddl(String.join(";", statements))).isNull();
            statements.add(random.nextInt(statements.size() + 1), "TRUNCATE t");
            assertThat(String.valueOf(ddl(String.join(";", statements)))).startsWith("the DDL \"TRUNCATE t\"");
            String noise = Stream.generate(() -> words.get(random.nextInt(words.size())))
                    .limit(random.nextInt(7))
                    .collect(joining(" "));
            assertThat(String.valueOf(ddl(noise))).as(noise).matches("null|the DDL .*");
        }
    }

    @Test
    void anUndeliveredOutcomeExpiresAfterAMinute() {
        AtomicLong clock = new AtomicLong();
        DdlRegistry registry = new DdlRegistry(clock::get);
        DdlRegistry.Sender original = new StubSender(1);
        DdlRegistry.Attempt attempt = registry.admit(ddl("CREATE INDEX i ON t (k)"), original, false);
        registry.leave(attempt, original);
        clock.addAndGet(TimeUnit.HOURS.toNanos(5));
        registry.end(attempt, new Outcome(List.of(new OkPacket(0, 0, 0)), false, null, null));
        clock.addAndGet(TimeUnit.SECONDS.toNanos(59));
        assertThat(registry.admit(ddl("CREATE INDEX i ON t (k)"), new StubSender(2), false))
                .isSameAs(attempt);
        clock.addAndGet(TimeUnit.SECONDS.toNanos(2));
        assertThat(registry.admit(ddl("CREATE INDEX i ON t (k)"), new StubSender(3), false))
                .isNotSameAs(attempt);
    }

    private record StubSender(long connectionId) implements DdlRegistry.Sender {
        @Override
        public InetAddress host() {
            return InetAddress.getLoopbackAddress();
        }

        @Override
        public boolean timesOutWithoutClosing() {
            return false;
        }

        @Override
        public void onOriginalEnded(Outcome outcome) {}

        @Override
        public void onKillQuery() {}
    }
}
