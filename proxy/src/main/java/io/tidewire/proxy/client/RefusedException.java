package io.tidewire.proxy.client;

import io.tidewire.proxy.wire.ErrPacket;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A server has refused a login or a command of the proxy's own, or the proxy cannot give what it asks for. */
public final class RefusedException extends RuntimeException {
    private final int code;

    public RefusedException(String message) {
        super(message);
        code = 0;
    }

    /** {@code subject} is what was refused, such as "the login". The server's message is shown without its values. */
    public RefusedException(String subject, byte[] error, String sql) {
        super(subject + " fails with " + SqlShape.error(error, sql));
        code = ErrPacket.codeOf(error);
    }

    /** The server's error code, or 0. */
    public int code() {
        return code;
    }

    /** Finds the refusal behind the failure of a future. */
    public static Optional<RefusedException> in(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(RefusedException.class::isInstance)
                .map(RefusedException.class::cast)
                .findFirst();
    }
}
