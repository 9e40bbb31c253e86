package io.tidewire.replicator.mysql.source.filter;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.rules.Condition;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares text under the source's collations. Equality and LIKE on printable ASCII are worked out here, where the collation is a
 * common one. About any other value the source is asked, and its answer is remembered. Thread-safe.
 */
public final class TextTests {
    private static final int MOST_ANSWERS = 10_000;
    private static final int LONGEST_REMEMBERED = 256;
    /** Nothing closes the connection, so the source ends it after this time without a question. */
    private static final Duration IDLE_LIMIT = Duration.ofSeconds(10);

    private final Supplier<SourceServer> source;
    private final Stopwatch sinceUse;
    private @Nullable Session session;

    public TextTests(Supplier<SourceServer> source, Clock clock) {
        this.source = source;
        sinceUse = clock.stopwatch();
    }

    /** Empty unless the test compares text or an ENUM with strings. One thread uses the result. */
    Optional<Predicate<byte[]>> of(Condition.Test test, Column column) {
        List<String> constants = test.right().stream()
                .flatMap(operand -> Comparisons.text(operand).stream())
                .toList();
        // A server prints a label's emoji as a question mark.
        boolean labelled = column.family() == Family.ENUM && !column.declared().contains("?");
        if (constants.size() < test.right().size() || !(labelled || column.family() == Family.TEXT)) {
            return Optional.empty();
        }
        List<String> labels = labelled
                ? Stream.concat(Stream.of(""), column.labels().stream()).toList()
                : List.of();
        Optional<Predicate<String>> onAscii = onAscii(test.operator(), constants, column.collation());
        Map<ByteBuffer, Boolean> answers = new HashMap<>();
        return Optional.of(stored -> {
            byte[] value = labelled
                    ? labels.get(Integer.parseInt(new String(stored, US_ASCII))).getBytes(UTF_8)
                    : stored;
            if (onAscii.isPresent() && Collations.isPrintableAscii(value)) {
                return onAscii.get().test(new String(value, US_ASCII));
            }
            if (answers.size() > MOST_ANSWERS) {
                answers.clear();
            }
            Supplier<Boolean> asked =
                    () -> ask(labelled ? "_utf8mb4 " + Sql.hex(value) : column.literal(value), column, test.rest());
            return value.length > LONGEST_REMEMBERED
                    ? asked.get()
                    : answers.computeIfAbsent(ByteBuffer.wrap(value), any -> asked.get());
        });
    }

    private static Optional<Predicate<String>> onAscii(String operator, List<String> constants, String collation) {
        if (!(Collations.isPlain(collation) || Collations.isBytewise(collation))
                || !constants.stream().allMatch(text -> Collations.isPrintableAscii(text.getBytes(UTF_8)))) {
            return Optional.empty();
        }
        boolean ignoresCase = Collations.ignoresCase(collation);
        UnaryOperator<String> folded = text -> ignoresCase ? text.toLowerCase(Locale.ROOT) : text;
        if (operator.equals("LIKE") && !constants.get(0).matches(".*[*?\\\\].*")) {
            String glob = folded.apply(constants.get(0)).replace('%', '*').replace('_', '?');
            return Optional.of(text -> Selection.matches(glob, folded.apply(text)));
        }
        Function<String, String> key = Collations.pads(collation) ? folded.andThen(String::stripTrailing) : folded;
        Set<String> keys = constants.stream().map(key).collect(toSet());
        return operator.equals("=") || operator.equals("IN")
                ? Optional.of(text -> keys.contains(key.apply(text)))
                : Optional.empty();
    }

    private synchronized boolean ask(String literal, Column column, String test) {
        Session open = session;
        session = null;
        if (open == null || sinceUse.hasRun(IDLE_LIMIT.dividedBy(2))) {
            Optional.ofNullable(open).ifPresent(Session::close);
            open = source.get().connect();
            open.doing("evaluating a --where");
            open.setWaitTimeout(IDLE_LIMIT);
        }
        boolean passes = open.row("SELECT CONVERT(" + literal + " USING " + column.charset() + ") COLLATE "
                                + Sql.name(open.flavor().collationName(column.collation())) + " " + test)
                        .number(0)
                == 1;
        session = open;
        sinceUse.restart();
        return passes;
    }
}
