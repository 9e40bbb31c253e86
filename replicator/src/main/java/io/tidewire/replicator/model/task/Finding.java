package io.tidewire.replicator.model.task;

import com.fasterxml.jackson.annotation.JsonValue;
import io.tidewire.replicator.model.rules.Selection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * Something that an operator has to know before the cut-over. The names of the components are those of the JSON form, and part of
 * the stored format.
 *
 * @param id a stable name: its kind, and after a colon what it is about
 * @param consequence what applications will notice. It is the same for all findings of a kind.
 * @param cure SQL for the target or a sentence, and empty if there is none
 */
public record Finding(String id, Level level, String consequence, String detail, String cure, boolean accepted) {
    /** How much a finding matters. */
    public enum Level {
        /** Applications get the same results, though perhaps more slowly or in another form. */
        NOTE,
        /** Applications would behave differently, so a cut-over is not safe until it is accepted. */
        CHANGE,
        /** It may come to stop the task. */
        WARNING,
        /** It would stop the task. */
        PROBLEM;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The findings of one kind. */
    public record Group(String kind, Level level, String consequence, int count, long toAccept, List<Finding> first) {}

    public String kind() {
        return id.split(":", 2)[0];
    }

    public boolean blocks() {
        return level == Level.CHANGE && !accepted;
    }

    /** Whether an id, a kind, or a pattern with * and ? names this finding. */
    public boolean isNamedBy(String pattern) {
        return Selection.matches(pattern, id) || pattern.equals(kind());
    }

    public Finding acceptedBy(List<String> patterns) {
        return new Finding(
                id,
                level,
                consequence,
                detail,
                cure,
                level == Level.CHANGE && patterns.stream().anyMatch(this::isNamedBy));
    }

    /** Groups findings by kind, the gravest last. Each group lists at most {@code shown}, those that block first. */
    public static List<Group> groups(List<Finding> findings, int shown) {
        return findings.stream()
                .collect(Collectors.groupingBy(Finding::kind, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(all -> new Group(
                        all.get(0).kind(),
                        all.get(0).level(),
                        all.get(0).consequence(),
                        all.size(),
                        all.stream().filter(Finding::blocks).count(),
                        all.stream()
                                .sorted(Comparator.comparing(Finding::accepted))
                                .limit(shown)
                                .toList()))
                .sorted(Comparator.comparing(Group::level))
                .toList();
    }
}
