package io.tidewire.replicator.mysql.sink.translate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.change.SourceSettings;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TestTables;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.TestFlavors;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs the cases of translations.txt, which explains its own format. */
class TranslationTest {
    private static final Set<String> INPUTS =
            Set.of("before", "in", "printed", "target refuses", "target shortens", "given");
    private static final String DATABASE_COLLATION = "utf8mb4_bin";

    @TestFactory
    Stream<DynamicTest> translates() throws IOException {
        try (InputStream in = requireNonNull(TranslationTest.class.getResourceAsStream("translations.txt"))) {
            String text = new String(in.readAllBytes(), UTF_8)
                    .replaceAll("(?m)^#.*\n", "")
                    .replaceAll("\n +", " ");
            return Stream.of(text.strip().split("\n\n+", -1))
                    .map(block -> block.lines().toList())
                    .map(lines -> DynamicTest.dynamicTest(lines.get(0), () -> new Case(lines).check()));
        }
    }

    private static final class Case {
        private final Map<String, String> inputs = new HashMap<>();
        private final List<String> expected = new ArrayList<>();
        private final TargetDialect dialect;
        private final StatementParser parser;

        Case(List<String> lines) {
            for (String line : lines.subList(1, lines.size())) {
                String[] parts = line.split(": ", 2);
                if (INPUTS.contains(parts[0])) {
                    inputs.put(parts[0], parts[1]);
                } else {
                    expected.add(line);
                }
            }
            String[] flavors = lines.get(0).split(" -> |: ", 3);
            Flavor source = TestFlavors.named(flavors[0]);
            dialect = new TargetDialect(
                    source,
                    TestFlavors.named(flavors[1]),
                    TestFlavors.collations(flavors[1]),
                    List.of(),
                    (origin, elements) -> trial(elements));
            parser = new StatementParser(
                    new SourceDialect(
                            source.syntax(),
                            TestFlavors.collations(flavors[0]),
                            false,
                            charset -> UTF_8,
                            charset -> bytes -> Optional.of(new String(bytes, ISO_8859_1).getBytes(UTF_8))),
                    new Router(Selection.ofLines("", ""), Rules.NONE, false));
        }

        private TargetDialect.Trial trial(List<String> elements) {
            String sql = readable(String.join(", ", elements));
            Predicate<String> matches = input -> inputs.containsKey(input) && sql.contains(inputs.get(input));
            ServerError refusal = (ServerError) ServerError.of("the target", "trying", 1071, new Exception("Refused"));
            return new TargetDialect.Trial(
                    Optional.of(refusal).filter(error -> matches.test("target refuses")),
                    matches.test("target shortens"));
        }

        void check() {
            List<String> actual;
            try {
                actual = describe(translate());
            } catch (TableStop stop) {
                actual = List.of("stop: " + stop.withCode());
            }
            assertThat(actual).containsExactlyElementsOf(expected);
        }

        private Translation translate() {
            String given = inputs.getOrDefault("given", "");
            if (inputs.containsKey("printed")) {
                return CreateTranslation.ofPrinted(
                        dialect,
                        parser.definition("d", Table.encode(inputs.get("printed"))),
                        !given.equals("partitions refused"),
                        List.of());
            }
            SourceStatement statement = statement("in");
            if (statement.kind() == StatementKind.CREATE_TABLE) {
                return create(statement);
            }
            SourceStatement alter =
                    statement.kind() == StatementKind.CHANGE_INDEX ? AlterTranslation.asAlter(statement) : statement;
            Translation before = create(statement("before"));
            return new AlterTranslation(
                            dialect,
                            alter,
                            new SqlEditor(alter),
                            TestTables.parse(before.statements().get(0)),
                            before.mapping(),
                            List.of())
                    .translate();
        }

        private Translation create(SourceStatement statement) {
            return CreateTranslation.of(dialect, statement, new SqlEditor(statement), DATABASE_COLLATION);
        }

        private SourceStatement statement(String input) {
            boolean explicitTimestamps = !"explicit_defaults_for_timestamp=OFF".equals(inputs.get("given"));
            return parser.parse(
                    "d",
                    Table.encode(requireNonNull(inputs.get(input), input)),
                    new SourceSettings(
                            0,
                            "utf8mb4",
                            "utf8mb4_general_ci",
                            DATABASE_COLLATION,
                            "",
                            "",
                            1_700_000_000_123_456L,
                            true,
                            explicitTimestamps,
                            Map.of()));
        }
    }

    private static List<String> describe(Translation translation) {
        if (translation.recopy().isPresent()) {
            return List.of("copy: " + translation.recopy().get());
        }
        List<String> lines = new ArrayList<>();
        translation.statements().forEach(sql -> lines.add("out: " + Table.decode(sql)));
        translation.remarks().forEach(remark -> lines.add("remark: " + remark));
        translation
                .mapping()
                .marks()
                .forEach(mark -> lines.add("mapping: " + mark.kind() + " " + mark.name() + " " + mark.value()));
        translation.doubts().forEach(doubt -> lines.add("copy if a row has: " + doubt.condition()));
        translation.fills().forEach(fill -> lines.add("old rows must have: " + fill));
        translation
                .checksums()
                .forEach(sum ->
                        lines.add("checksum: " + sum.after().replaceFirst(".*CRC32\\((.*)\\)\\), 0\\)\\)", "$1")));
        return lines.stream().map(TranslationTest::readable).toList();
    }

    private static String readable(String sql) {
        return sql.replaceAll("`(\\w+)`|(`[^`]*`)", "$1$2")
                .replaceAll("CHARACTER SET (\\w+) COLLATE (\\1\\w*)", "<$2>")
                .replaceAll(" +", " ")
                .strip();
    }
}
