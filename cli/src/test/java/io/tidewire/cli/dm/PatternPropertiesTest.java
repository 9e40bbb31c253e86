package io.tidewire.cli.dm;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.replicator.model.rules.Selection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Compares random patterns with Java's regular expressions, on all short names. */
class PatternPropertiesTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final List<String> NAMES = names(5);

    private final Random random = new Random(SEED);

    private static List<String> names(int length) {
        return length == 0
                ? List.of()
                : Stream.concat(Stream.of(""), names(length - 1).stream())
                        .flatMap(start -> Stream.of("a", "b", "1").map(start::concat))
                        .toList();
    }

    private String pattern(String... steps) {
        return random.ints(1 + random.nextInt(4), 0, steps.length)
                .mapToObj(step -> steps[step])
                .collect(joining());
    }

    private static List<String> matching(Collection<String> globs) {
        return NAMES.stream()
                .filter(name -> globs.stream().anyMatch(glob -> Selection.matches(glob, name)))
                .toList();
    }

    private static Predicate<String> asRegex(String wildcards) {
        return Pattern.compile(wildcards.replace("?", ".").replace("*", ".*").replace("[!", "[^"))
                .asMatchPredicate();
    }

    @Test
    void aRegularExpressionIsTranslatedExactlyOrNotAtAll() {
        int translated = 0;
        for (int round = 0; round < 3_000; round++) {
            String regex = (random.nextBoolean() ? "^" : "")
                    + pattern(
                            "a", "b", "1", ".", ".*", ".+", "[ab]", "[0-2]", "\\d", "a*", "b?", "[^a]", "|", "(a)",
                            ".*?", "\\d+", "$", "a{2}")
                    + (random.nextBoolean() ? "$" : "");
            Optional<List<String>> globs = NamePattern.toGlobs("~" + regex);
            if (globs.isPresent()) {
                translated++;
                assertThat(matching(globs.get()))
                        .as("%s, seed %d", regex, SEED)
                        .isEqualTo(NAMES.stream()
                                .filter(Pattern.compile(regex).asPredicate())
                                .toList());
            }
        }
        assertThat(translated).isGreaterThan(500);
    }

    @Test
    void wildcardsAreTranslatedExactlyUnlessAClassIsNegated() {
        for (int round = 0; round < 1_000; round++) {
            String pattern = pattern("a", "b", "1", "?", "[ab]", "[0-2a]", "[!a]") + (random.nextBoolean() ? "*" : "");
            assertThat(NamePattern.toGlobs(pattern).map(PatternPropertiesTest::matching))
                    .as("%s, seed %d", pattern, SEED)
                    .isEqualTo(
                            Optional.of(NAMES.stream().filter(asRegex(pattern)).toList())
                                    .filter(names -> !pattern.contains("!")));
        }
    }

    @Test
    void anIntersectionMatchesWhatBothMatch() {
        for (int round = 0; round < 3_000; round++) {
            String one = pattern("a", "b", "?", "*");
            String other = pattern("a", "b", "?", "*");
            assertThat(matching(Globs.intersection(one, other)))
                    .as("%s and %s, seed %d", one, other, SEED)
                    .isEqualTo(NAMES.stream()
                            .filter(asRegex(one).and(asRegex(other)))
                            .toList());
        }
    }

    @Test
    void anyTextStaysOneValueOrOneComment() {
        Load yaml = new Load(LoadSettings.builder().build());
        for (int round = 0; round < 2_000; round++) {
            String text = pattern(
                    "\n", "\r", "\"", "'", "\\", " ", "#", ": ", "\0", "\u0085", "\u2028", "\uFEFF", "商", "😀", "007",
                    "null", "*", "\t");
            assertThat(yaml.loadFromString(
                            "# " + SettingsText.oneLine(text) + "x: y\nkey: " + SettingsText.quoted(text)))
                    .as("seed %d", SEED)
                    .isEqualTo(Map.of("key", text));
        }
    }
}
