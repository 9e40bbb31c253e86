package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UncheckedValuesTest {
    private static KeyValue value(String text) {
        return KeyValue.of(new Object[] {text.getBytes(UTF_8)}).orElseThrow();
    }

    private static UncheckedValues of(Workload.Shape shape) {
        return new UncheckedValues(List.of(shape.table().columns().get(0)));
    }

    /** As utf8mb4_general_ci compares the letters that are used here. */
    private static String weight(String text) {
        return text.stripTrailing().toLowerCase(Locale.ROOT).replace('é', 'e');
    }

    @Test
    void neverMissesAnotherSpelling() {
        int spared = 0;
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            UncheckedValues values = of(Workload.Shape.CASE_INSENSITIVE_KEY);
            Set<String> model = new HashSet<>();
            for (int step = 0; step < 40; step++) {
                String text = random.nextInt(9)
                        + List.of("E", "e ", "é", "e").get(Math.min(3, random.nextInt(4 + seed % 40)));
                if (!values.maySpell(value(text))) {
                    spared += model.isEmpty() ? 0 : 1;
                    assertThat(model)
                            .noneMatch(other ->
                                    !other.equals(text) && weight(other).equals(weight(text)));
                }
                if (random.nextBoolean()) {
                    values.add(value(text));
                    model.add(text);
                } else {
                    values.remove(value(text));
                    model.remove(text);
                }
            }
            assertThat(values.drain())
                    .containsExactlyInAnyOrderElementsOf(
                            model.stream().map(UncheckedValuesTest::value).toList());
        }
        assertThat(spared).isGreaterThan(1_000);
    }

    @Test
    void leavesOtherCollationsToTheSource() {
        UncheckedValues values = of(Workload.Shape.UNKNOWN_COLLATION);
        values.add(value("a"));
        assertThat(values.maySpell(value("b"))).isTrue();
    }
}
