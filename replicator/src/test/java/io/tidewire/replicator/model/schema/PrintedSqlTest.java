package io.tidewire.replicator.model.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PrintedSqlTest {
    private static final Collations COLLATIONS =
            new Collations(Map.of(), Map.of("latin1", "latin1_swedish_ci"), Map.of());
    private static final List<String> OPERATORS = List.of("+", "-", "*", "/");
    private static final List<String> AWKWARD =
            List.of("a", "k, ey", "(x", "y)", "it''s", "KEY", "PARTITION BY", "é", "AUTO_INCREMENT=7");

    /** A random sum, printed with all its parentheses and with only those that it needs. */
    private record Term(String full, String bare, int rank) {
        static Term random(Random random, int depth) {
            if (depth == 0 || random.nextInt(4) == 0) {
                String name = "c" + random.nextInt(3);
                return new Term("`" + name + "`", name.toUpperCase(Locale.ROOT), 9);
            }
            int operator = random.nextInt(OPERATORS.size());
            int rank = operator / 2;
            Term left = random(random, depth - 1);
            Term right = random(random, depth - 1);
            return new Term(
                    "(" + left.full + " " + OPERATORS.get(operator) + " " + right.full + ")",
                    left.inParenthesesIf(left.rank < rank)
                            + OPERATORS.get(operator)
                            + right.inParenthesesIf(right.rank <= rank),
                    rank);
        }

        String inParenthesesIf(boolean needed) {
            return needed ? "(" + bare + ")" : bare;
        }
    }

    @Test
    void expressionsAreAlikeExactlyIfTheyAreTheSameTree() {
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            Term one = Term.random(random, 3);
            Term other = Term.random(random, 2);
            assertThat(Expression.alike(one.full(), one.bare()))
                    .as(one.toString())
                    .isTrue();
            assertThat(Expression.alike(one.full(), other.bare()))
                    .as(one + " and " + other)
                    .isEqualTo(one.equals(other));
        }
    }

    @Test
    void namesAndCommentsStayText() {
        Random random = new Random(2);
        for (int i = 0; i < 500; i++) {
            List<String> names = new ArrayList<>(AWKWARD);
            Collections.shuffle(names, random);
            String comment = " COMMENT '" + names.get(3) + "'";
            boolean partitioned = random.nextBoolean();
            String sql = Table.encode("CREATE TABLE `" + names.get(0) + "` (\n  `" + names.get(1)
                    + "` bigint /*T![auto_rand] AUTO_RANDOM(5) */"
                    + comment + ",\n  `" + names.get(2) + "` text CHARACTER SET latin1" + comment + ",\n  UNIQUE KEY `"
                    + names.get(4) + "` (`"
                    + names.get(1) + "`,(1 + 1)) /*!80000 INVISIBLE */\n) COMMENT='" + names.get(5) + "'"
                    + (partitioned ? "\n/*!50100 PARTITION BY HASH (`id`)\nPARTITIONS 2 */" : ""));

            PrintedTable table = PrintedTable.parse(sql, COLLATIONS);

            assertThat(table.columns())
                    .extracting(PrintedTable.Field::name)
                    .containsExactly(names.get(1), names.get(2));
            assertThat(table.columns())
                    .extracting(PrintedTable.Field::collation)
                    .containsExactly("", "latin1_swedish_ci");
            assertThat(table.columns())
                    .extracting(PrintedTable.Field::isAutoRandom)
                    .containsExactly(true, false);
            assertThat(table.keys()).singleElement().satisfies(key -> {
                assertThat(key.name()).isEqualTo(names.get(4));
                assertThat(key.columns()).containsExactly(names.get(1).toLowerCase(Locale.ROOT), "");
                assertThat(key.isVisible()).isFalse();
            });
            assertThat(table.option("AUTO_INCREMENT")).isEmpty();
            assertThat(table.partitions().partitions()).isEqualTo(partitioned ? List.of("p0", "p1") : List.of());
            assertThat(PrintedTable.parse(table.sql(), COLLATIONS)).isEqualTo(table);
        }
    }
}
