package io.tidewire.proxy.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.Syntax;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SqlShapeTest {
    private static String shape(String sql) {
        return SqlShape.of(sql, Syntax.DEFAULT);
    }

    private static String value(Random random) {
        return switch (random.nextInt(8)) {
            case 0 -> "'secret" + "''\\',;)(\"".repeat(random.nextInt(3)) + "'";
            case 1 -> "\"secret\"";
            case 2 -> "-" + random.nextInt(99_999);
            case 3 -> random.nextInt(99) + "." + random.nextInt(99);
            case 4 -> "0x" + Integer.toHexString(random.nextInt());
            case 5 -> "NULL";
            case 6 -> "?";
            default -> "77e7";
        };
    }

    private static String list(Random random, Supplier<String> item) {
        return Stream.generate(item)
                .limit(1 + random.nextInt(5))
                .collect(joining(random.nextBoolean() ? "," : " /* secret */,\r\n"));
    }

    @Test
    void theValuesAndTheirNumberMakeNoDifference() {
        Random random = new Random(1);
        for (int i = 0; i < 2_000; i++) {
            assertThat(shape("SELECT a1 FROM `t 2` WHERE b>=" + value(random) + " AND c IN ("
                            + list(random, () -> value(random)) + "); -- secret"))
                    .isEqualTo("SELECT a1 FROM `t 2` WHERE b >= ? AND c IN (?)");
            assertThat(shape("INSERT INTO t VALUES "
                            + list(random, () -> "(" + value(random) + ", NOW(), " + value(random) + ")")))
                    .isEqualTo("INSERT INTO t VALUES (?, NOW(), ?)");
        }
    }

    private static String error(String message, String sql) {
        return SqlShape.error(("\377\1\0#HY000" + message).getBytes(ISO_8859_1), sql);
    }

    @Test
    void anErrorKeepsOnlyTheNamesThatTheStatementHas() {
        assertThat(error("Unknown column 't.nick' in 'field list'", "SELECT t.nick FROM t"))
                .isEqualTo("error 1: Unknown column 'nick' in 'field list'");
        assertThat(error("Unknown collation: 'gbk_new_ci'", "SET NAMES 'gbk' COLLATE 'gbk_new_ci'"))
                .endsWith("'gbk_new_ci'");
        assertThat(error("Duplicate entry 'it's a secret' for key 'nick'", "SELECT nick FROM t"))
                .isEqualTo("error 1: Duplicate entry ...");
        assertThat(error("Wrong value: 'secret.nick'", "SELECT nick FROM t WHERE a = 'secret.nick'"))
                .doesNotContain("secret");
        assertThat(error("line 1 column 9 near \"FROM t WHERE a = 'secret'\"", "SELECT"))
                .isEqualTo("error 1: line ? column ? near ...");
        assertThat(error("Invalid value secret, or 4711", "SELECT f('secret', 4711)"))
                .doesNotContain("secret", "4711");
    }
}
