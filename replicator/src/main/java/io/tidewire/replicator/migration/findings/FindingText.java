package io.tidewire.replicator.migration.findings;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.task.Finding;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Findings as text for people, grouped by their consequence. */
public final class FindingText {
    private static final int SHOWN = 10;

    private FindingText() {}

    public static List<String> lines(List<Finding> findings) {
        List<String> lines = new ArrayList<>();
        List<Finding> grouped = findings.stream()
                .filter(finding -> !finding.consequence().isEmpty())
                .toList();
        for (Finding.Group group : Finding.groups(grouped, SHOWN)) {
            lines.add(heading(group));
            Set<String> cures = new HashSet<>();
            for (Finding finding : group.first()) {
                lines.add("  " + finding.id() + (finding.accepted() ? " (accepted): " : ": ") + finding.detail());
                if (!finding.cure().isEmpty() && !finding.accepted() && cures.add(finding.cure())) {
                    lines.add("    cure: " + finding.cure());
                }
            }
            if (group.count() > SHOWN) {
                lines.add("  and " + (group.count() - SHOWN) + " more, which --json lists");
            }
        }
        findings.stream()
                .filter(finding -> finding.consequence().isEmpty())
                .sorted(Comparator.comparing(Finding::level))
                .forEach(finding -> lines.add(finding.level() + ": " + finding.detail()));
        return lines;
    }

    public static String heading(Finding.Group group) {
        long accepted = group.level() == Finding.Level.CHANGE ? group.count() - group.toAccept() : 0;
        return group.level() + ": " + group.kind() + " (" + group.count()
                + (accepted > 0 ? ", " + accepted + " accepted" : "") + "): " + group.consequence();
    }

    /** A sentence on the findings that make a cut-over NOT SAFE, if there are any. */
    public static Optional<String> blocking(List<Finding> findings) {
        List<Finding> blocking = findings.stream().filter(Finding::blocks).toList();
        return blocking.stream()
                .findFirst()
                .map(first -> (blocking.size() == 1 ? "1 finding changes" : blocking.size() + " findings change")
                        + " how applications behave ("
                        + blocking.stream().map(Finding::kind).distinct().collect(joining(", "))
                        + "). Cure each, or accept it as in --accept " + Remedies.quoted(first.id()) + ".");
    }

    /** Marks the findings that the patterns accept, and adds a warning for each pattern that names none. */
    public static List<Finding> accept(List<Finding> findings, List<String> patterns) {
        return Stream.concat(
                        findings.stream().map(finding -> finding.acceptedBy(patterns)),
                        patterns.stream()
                                .filter(pattern -> findings.stream().noneMatch(finding -> finding.isNamedBy(pattern)))
                                .map(pattern -> warning("--accept " + pattern + " names no finding.")))
                .toList();
    }

    public static Finding warning(String sentence) {
        return new Finding("warning", Finding.Level.WARNING, "", sentence, "", false);
    }
}
