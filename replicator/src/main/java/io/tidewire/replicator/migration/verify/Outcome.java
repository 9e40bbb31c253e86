package io.tidewire.replicator.migration.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** One item of the report of {@code verify}. The names of the components are those of the JSON form. */
public sealed interface Outcome {
    /** The item as text for people. */
    List<String> lines();

    /** What the comparison of a table has come to. */
    enum Result {
        EQUAL,
        DIFFERENT,
        /** It differed, and is equal now. */
        REPAIRED,
        /** It could not be compared. */
        UNDECIDED,
        /** The task ignores some of its events, or has left it out, so it is not meant to be equal. */
        SKIPPED;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** One table or view, under the source's name. {@code rows} counts the source's. */
    record OfTable(String table, Result result, long rows, List<String> findings) implements Outcome {
        @Override
        public List<String> lines() {
            Stream<String> texts = switch (result) {
                case EQUAL -> Stream.of("equal");
                case DIFFERENT -> findings.stream();
                case REPAIRED -> Stream.concat(findings.stream(), Stream.of("repaired"));
                case UNDECIDED -> findings.stream().map(cause -> "cannot be compared: " + cause);
                case SKIPPED -> findings.stream().map(cause -> "not compared, as " + cause);
            };
            return texts.map(text -> table + ": " + text).toList();
        }
    }

    /** The last item. {@code tables} counts views too, and not what was skipped. */
    record Summary(boolean equal, long tables, long different, long repaired, long undecided, long rows)
            implements Outcome {
        @Override
        public List<String> lines() {
            if (different > 0) {
                return List.of("Different: " + different + " of " + tables + " tables and views.");
            }
            return equal
                    ? List.of("Equal: " + tables + " tables and views, " + rows + " rows"
                            + (repaired > 0 ? ", after " + repaired + " were repaired." : "."))
                    : List.of();
        }
    }
}
