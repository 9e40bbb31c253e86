package io.tidewire.replicator.migration.findings;

import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.RehearsedShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What mirrored traffic has shown, as findings and as text for people. */
public final class Rehearsal {
    private static final int MOST_TIMED_SHOWN = 20;
    private static final String CURE = "Change the statement or the target, and then run tidewire rehearsal --reset.";

    private Rehearsal() {}

    public static List<Finding> findings(RehearsedShape shape) {
        List<Finding> found = new ArrayList<>();
        if (shape.errors() > 0) {
            found.add(Consequence.REHEARSAL_ERROR.of(shape.id(), shape.error() + ", in " + shape.shape(), CURE));
        }
        if (shape.differences() > 0) {
            found.add(Consequence.REHEARSAL_RESULT.of(shape.id(), shape.difference() + ", in " + shape.shape(), CURE));
        }
        return found;
    }

    /** {@code shapes} has the worst first. */
    public static List<String> lines(List<RehearsedShape> shapes) {
        if (shapes.isEmpty()) {
            return List.of("Nothing has been mirrored yet. Run the applications through tidewire proxy --mirror.");
        }
        List<String> lines = new ArrayList<>();
        for (RehearsedShape shape : shapes) {
            if (shape.errors() > 0) {
                lines.addAll(List.of(
                        Consequence.REHEARSAL_ERROR.id(shape.id()) + " (seen: " + shape.seen() + ")",
                        "  " + shape.shape(),
                        "  " + shape.error()));
            }
            if (shape.differences() > 0) {
                lines.addAll(List.of(
                        Consequence.REHEARSAL_RESULT.id(shape.id()) + " (seen: " + shape.seen() + ")",
                        "  " + shape.shape(),
                        "  " + shape.difference()));
            }
        }
        List<RehearsedShape> timed = shapes.stream()
                .filter(shape -> shape.timed() > 0)
                .limit(MOST_TIMED_SHOWN)
                .toList();
        if (!timed.isEmpty()) {
            lines.add("      seen  source ms  target ms  query");
        }
        timed.forEach(shape -> lines.add(String.format(
                Locale.ROOT,
                "%10d %10.2f %10.2f  %s",
                shape.seen(),
                shape.sourceMicros() / 1e3 / shape.timed(),
                shape.targetMicros() / 1e3 / shape.timed(),
                shape.shape())));
        lines.add(shapes.size() + " statement shapes: "
                + shapes.stream().filter(shape -> shape.errors() > 0).count() + " fail on the target, and "
                + shapes.stream().filter(shape -> shape.differences() > 0).count() + " give another result. "
                + shapes.stream().mapToLong(RehearsedShape::tried).sum() + " of "
                + shapes.stream().mapToLong(RehearsedShape::seen).sum() + " statements were tried.");
        return lines;
    }
}
