package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.wire.Fields;
import io.tidewire.proxy.wire.Identity;
import io.tidewire.proxy.wire.Ok;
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

class RecognizerTest {
    private final Scope scope =
            new Scope(Syntax.DEFAULT.onServer(true, 101100), new Identity("app", "shop", 45, "", ""));

    private Request read(String sql, int status) {
        return scope.read(new Fields(sql.getBytes(ISO_8859_1)), true, status);
    }

    private Ddl ddl(String sql) {
        return scope.ddlOf(read(sql, 0), "shop");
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
    void kinds(String sql, String expected) {
        Ddl ddl = ddl(sql);
        String traits = ddl == null
                ? ""
                : ((ddl.allowsInterimResults() ? "interim" : "") + (ddl.discards() ? " discards" : "")).strip();
        assertThat(ddl == null ? read(sql, 0).mayTimeOut() ? "timed" : "untimed" : traits.isEmpty() ? "ddl" : traits)
                .isEqualTo(expected);
    }

    @Test
    void theSessionsModeAndCharsetDecideWhereAStringEnds() {
        assertThat(read("DO '\\'; DROP TABLE t -- '", 0).mayDefine()).isFalse();
        assertThat(read("DO '\\'; DROP TABLE t -- '", Ok.NO_BACKSLASH_ESCAPES).mayDefine())
                .isTrue();
        assertThat(read("DO 'à\\'; DROP TABLE t -- '", 0).mayDefine()).isFalse();
        scope.ran(read("SET NAMES GBK", 0), 1, false);
        assertThat(read("DO 'à\\'; DROP TABLE t -- '", 0).mayDefine()).isTrue();
    }

    @Test
    void aMessageShowsNoValueAndNoLineBreak() {
        assertThat(ddl("ALTER TABLE `a\nb` COMMENT 'private'")).hasToString("the DDL \"ALTER a?b\"");
        assertThat(read("hunter2", 0).verb()).isEqualTo("a statement");
    }

    @Test
    void aDdlIsFoundAmongAnyStatementsAndNoTextBreaksIt() {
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
    void anUnheardOutcomeIsForgottenAfterAMinute() {
        AtomicLong clock = new AtomicLong();
        Ledger ledger = new Ledger(clock::get);
        Ledger.Sender first = new Bystander(1);
        Ledger.Attempt attempt = ledger.admit(ddl("CREATE INDEX i ON t (k)"), first, false);
        ledger.leave(attempt, first);
        clock.addAndGet(TimeUnit.HOURS.toNanos(5));
        ledger.end(attempt, new Outcome(List.of(new Ok(0, 0, 0)), false, null, null));
        clock.addAndGet(TimeUnit.SECONDS.toNanos(59));
        assertThat(ledger.admit(ddl("CREATE INDEX i ON t (k)"), new Bystander(2), false))
                .isSameAs(attempt);
        clock.addAndGet(TimeUnit.SECONDS.toNanos(2));
        assertThat(ledger.admit(ddl("CREATE INDEX i ON t (k)"), new Bystander(3), false))
                .isNotSameAs(attempt);
    }

    private record Bystander(long connectionId) implements Ledger.Sender {
        @Override
        public InetAddress host() {
            return InetAddress.getLoopbackAddress();
        }

        @Override
        public boolean givesUpSilently() {
            return false;
        }

        @Override
        public void released(Outcome outcome) {}

        @Override
        public void interrupted() {}
    }
}
