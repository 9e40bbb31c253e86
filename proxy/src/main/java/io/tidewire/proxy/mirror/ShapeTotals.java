package io.tidewire.proxy.mirror;

/**
 * What the mirror has found for one statement shape since it was last asked.
 *
 * @param seen how many statements of the shape the mirror has taken in
 * @param tried how many of those have been run or prepared on the target
 * @param timed how many have run on both sides, which the two sums of time are for
 * @param error the latest confirmed error, or empty
 * @param difference the latest confirmed difference, or empty
 */
public record ShapeTotals(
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
        String difference) {}
