package io.tidewire.testkit;

/** A server cannot be had or did not start. The message says what to install or what went wrong. */
public final class NoServerException extends RuntimeException {
    NoServerException(String message) {
        super(message);
    }

    NoServerException(String message, Throwable cause) {
        super(message + ": " + cause.getMessage(), cause);
    }
}
