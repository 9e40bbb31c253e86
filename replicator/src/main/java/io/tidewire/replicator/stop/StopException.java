package io.tidewire.replicator.stop;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The task or command cannot go on until a person acts. The message says what is wrong and what to do. */
public class StopException extends RuntimeException {
    private final StopCode stopCode;

    public StopException(StopCode stopCode, String message) {
        this(stopCode, message, null);
    }

    public StopException(StopCode stopCode, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.stopCode = stopCode;
    }

    /** Whether the cause is that a transaction has grown larger than the target allows. */
    public boolean exceedsTransactionLimit() {
        return false;
    }

    public StopCode stopCode() {
        return stopCode;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }

    /** The message as an operator sees it. */
    public String withCode() {
        return getMessage() + " [" + stopCode + "]";
    }

    /** The same stop with another message. */
    public StopException reworded(String message) {
        return new StopException(stopCode, message, this);
    }
}
