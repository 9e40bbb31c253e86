package io.tidewire.proxy.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.sql.StatementKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request with DDL in it, as one session means it. Immutable. */
public final class Ddl {
    private static final int LONGEST_NAME = 64;

    private final List<Step> steps;
    private final List<Subject> subjects;
    private final @Nullable List<String> key;

    /**
     * Takes a request whose EXECUTE statements are resolved.
     *
     * @param subjects what it acts on that other sessions can see
     * @param key what another request must share to be a copy of it; null if none can be
     */
    Ddl(List<Step> steps, List<Subject> subjects, @Nullable List<String> key) {
        this.steps = steps;
        this.subjects = subjects;
        this.key = key;
    }

    @Nullable
    List<String> key() {
        return key;
    }

    private Stream<Step.Definition> definitions() {
        return steps.stream().filter(Step.Definition.class::isInstance).map(Step.Definition.class::cast);
    }

    /** False if it acts on temporary tables alone, which go with their connection. */
    public boolean outlivesSession() {
        return !subjects.isEmpty();
    }

    boolean overlaps(Ddl other) {
        return subjects.stream().anyMatch(mine -> other.subjects.stream().anyMatch(mine::overlaps));
    }

    boolean discards() {
        return steps.contains(Step.Plain.DELETE) || definitions().anyMatch(Step.Definition::discards);
    }

    /** Whether it commits before it does anything else to a transaction, such as write to it or roll it back. */
    public boolean commitsFirst() {
        return steps.stream()
                        .dropWhile(step -> step instanceof Step.Use || step instanceof Step.Setting)
                        .findFirst()
                        .orElseThrow()
                instanceof Step.Definition;
    }

    /** Whether an error means that nothing has changed. */
    boolean failsWhole() {
        return steps.size() == 1 && subjects.size() == 1;
    }

    /** Whether empty results before its own would mislead no client: it has one result, with no rows and no count. */
    public boolean allowsInterimResults() {
        return steps.size() == 1
                && definitions().allMatch(only -> !only.countsRows() && only.kind() != StatementKind.OTHER);
    }

    /** The statements that bring another session to where this outcome left its own, or empty if none can. */
    public Optional<List<String>> settingsAfter(Outcome outcome) {
        List<String> settings = new ArrayList<>();
        for (Step step :
                steps.subList(0, Math.min(steps.size(), outcome.results().size()))) {
            if (step instanceof Step.Use use) {
                settings.add(use.sql());
            } else if (step instanceof Step.Setting setting) {
                settings.add(setting.sql());
            } else if (!(step instanceof Step.Definition || step == Step.Plain.UPDATE || step == Step.Plain.DELETE)) {
                return Optional.empty();
            }
        }
        boolean whole = !outcome.hasRows()
                && outcome.results().size() <= steps.size()
                && (steps.size() == 1 || !outcome.leavesTransactionOpen());
        return whole ? Optional.of(settings) : Optional.empty();
    }

    /** Its first DDL's verb and object, for messages. The rest may hold values. */
    @Override
    public String toString() {
        Step.Definition first = definitions().findFirst().orElseThrow();
        String name = first.names().isEmpty()
                ? ""
                : " " + printable(first.names().get(0).toString());
        return "the DDL \"" + first.verb() + name + "\"" + (steps.size() > 1 ? " in a multi-statement" : "");
    }

    /** A client's name for something, cut short and with nothing that could forge a line of the log. */
    public static String printable(String bytes) {
        String text = new String(bytes.getBytes(ISO_8859_1), UTF_8).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
        return text.length() > LONGEST_NAME
                ? text.substring(0, text.offsetByCodePoints(0, LONGEST_NAME / 2)) + "..."
                : text;
    }
}
