package io.tidewire.replicator.model.task;

import java.util.Comparator;

/**
 * What the mirrored traffic has shown for one statement shape. The names of the components are those of the JSON form.
 *
 * @param seen how many statements of the shape the proxies have taken in
 * @param tried how many of those have been run or prepared on the target
 * @param timed how many have run on both sides, which the two sums of time are for
 * @param error the latest confirmed error on the target, or empty
 * @param difference the latest confirmed difference, or empty
 */
public record RehearsedShape(
        String id,
        String shape,
        long seen,
        long tried,
        long timed,
        long sourceMicros,
        long targetMicros,
        long errors,
        String error,
        long differences,
        String difference) {
    /** Errors, then differences, then the time that the shape would lose in all. */
    public static final Comparator<RehearsedShape> WORST_FIRST = Comparator.<RehearsedShape, Boolean>comparing(
                    shape -> shape.errors == 0)
            .thenComparing(shape -> shape.differences == 0)
            .thenComparingDouble(shape -> shape.timed == 0
                    ? 0
                    : (double) (shape.sourceMicros - shape.targetMicros) / shape.timed * shape.seen)
            .thenComparing(RehearsedShape::id);
}
