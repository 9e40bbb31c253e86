package io.tidewire.replicator.model.task;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far the latest switch of a task has come, in either direction. The side that serves is the target if the task is
 * sealed, and otherwise the source. Part of the stored format.
 *
 * @param sourceFence stored before it is put up, and until it has been lifted
 * @param accepted the kinds of session that proxies close at the switch, instead of waiting for them
 * @param sourceRewritten whether a way back has begun to write to the source since the task was sealed
 */
public record SwitchState(
        long attempt,
        Step step,
        @Nullable Fence sourceFence,
        @Nullable Fence targetFence,
        List<String> accepted,
        long pauseMillis,
        boolean sourceRewritten) {
    public static final SwitchState FIRST = new SwitchState(0, Step.SERVING, null, null, List.of(), 0, false);

    /** The steps, in their order. */
    public enum Step {
        SERVING,
        /** Traffic flows, and proxies try their sessions on the other side. */
        PREPARING,
        /** Proxies hold new transactions, and the side that serves is being fenced. Either side may end up serving. */
        HOLDING,
        /** It is decided which side serves, and that side's fence is being lifted. Proxies still hold. */
        OPENING
    }

    public SwitchState at(Step next) {
        return new SwitchState(attempt, next, sourceFence, targetFence, accepted, pauseMillis, sourceRewritten);
    }

    public SwitchState nextAttempt(List<String> sessionKinds, Duration longestPause) {
        return new SwitchState(
                attempt + 1,
                Step.PREPARING,
                sourceFence,
                targetFence,
                sessionKinds,
                longestPause.toMillis(),
                sourceRewritten);
    }

    public Optional<Fence> fence(boolean ofTarget) {
        return Optional.ofNullable(ofTarget ? targetFence : sourceFence);
    }

    public SwitchState withFence(boolean ofTarget, @Nullable Fence fence) {
        return new SwitchState(
                attempt,
                step,
                ofTarget ? sourceFence : fence,
                ofTarget ? fence : targetFence,
                accepted,
                pauseMillis,
                sourceRewritten);
    }

    public SwitchState withSourceRewritten(boolean rewritten) {
        return new SwitchState(attempt, step, sourceFence, targetFence, accepted, pauseMillis, rewritten);
    }
}
