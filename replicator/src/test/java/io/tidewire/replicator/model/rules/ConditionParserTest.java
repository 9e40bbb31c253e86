package io.tidewire.replicator.model.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConditionParserTest {
    private static final List<String> NAMES = List.of("a", "Total", "odd`name", "and", "é");
    private static final List<String> TEXTS = List.of("", "it's", "a\\b", "' OR 1 -- ", "é%", "/* x */");

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    private static <T> T any(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static Condition.Operand constant(Random random) {
        return random.nextBoolean()
                ? new Condition.Text(any(random, TEXTS))
                : new Condition.Numeral(BigDecimal.valueOf(random.nextLong(), random.nextInt(5)));
    }

    private static Condition condition(Random random, int depth) {
        Condition.Name name = new Condition.Name(any(random, NAMES), random.nextInt(3));
        return switch (random.nextInt(depth == 0 ? 4 : 7)) {
            case 0 -> new Condition.Test(name, "IS NULL", List.of());
            case 1 -> new Condition.Test(name, "IN", List.of(constant(random), constant(random)));
            case 2 ->
                new Condition.Test(
                        name, any(random, List.of("=", "<", "<=", ">", ">=", "LIKE")), List.of(constant(random)));
            case 3 -> new Condition.Test(name, "<", List.of(new Condition.Name(any(random, NAMES), 0)));
            case 4 -> new Condition.Not(condition(random, depth - 1));
            default ->
                new Condition.Junction(
                        random.nextBoolean(), List.of(condition(random, depth - 1), condition(random, depth - 1)));
        };
    }

    /** A task stores its conditions as SQL, and reads them at its next start. */
    @ParameterizedTest
    @MethodSource("seeds")
    void aConditionIsReadBackFromItsSql(int seed) {
        Random random = new Random(seed);
        for (int i = 0; i < 50; i++) {
            Condition condition = condition(random, 4);
            assertThat(ConditionParser.parse(condition.sql()))
                    .as(condition.sql())
                    .isEqualTo(condition);
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void damagedTextIsRefusedOrReadWhole(int seed) {
        Random random = new Random(seed);
        for (int i = 0; i < 200; i++) {
            StringBuilder text = new StringBuilder(condition(random, 2).sql());
            int at = random.nextInt(text.length());
            text.replace(
                    at,
                    at + random.nextInt(3),
                    any(random, List.of("", "'", "`", ";", "(", ")", "\\", " -- ", ".", "e9")));
            Condition read;
            try {
                read = ConditionParser.parse(text.toString());
            } catch (IllegalArgumentException refusal) {
                assertThat(refusal).as(text.toString()).hasMessageContaining("condition");
                continue;
            }
            assertThat(ConditionParser.parse(read.sql())).as(text.toString()).isEqualTo(read);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "a = 1 or b = 2 and not c = 3; (`a` = 1 OR (`b` = 2 AND (NOT (`c` = 3))))",
                "5 < a; `a` > 5",
                "a not between 1 and 2; (NOT ((`a` >= 1 AND `a` <= 2)))",
                "mod(id, 4) != 0; (NOT (`id` % 4 = 0))",
                "deleted; (NOT (`deleted` = 0))"
            })
    void operatorsBindAsOnAServer(String text, String sql) {
        assertThat(ConditionParser.parse(text).sql()).isEqualTo(sql);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "a > NOW()",
                "a = 1; DROP TABLE t",
                "a IN (SELECT 1)",
                "a + 1 = 2",
                "a = 1e3",
                "1 = 1",
                "a = 'open",
                "a <=> 1",
                "a = @v"
            })
    void whatCannotBeEvaluatedIsRefused(String text) {
        assertThatThrownBy(() -> ConditionParser.parse(text)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void deepNestingIsRefused() {
        assertThatThrownBy(() -> ConditionParser.parse("(".repeat(100_000) + "a"))
                .hasMessageContaining("nested more than 100");
    }
}
