package io.tidewire.replicator.server;

import java.util.Set;
import java.util.regex.Pattern;

/** A server refused a login or a statement, and would refuse it again. */
public final class ServerError extends StopException {
    private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143, 1227, 1370, 8121);

    /** Shutdown, KILL, too many connections, a proxy that has lost its backend, and lock conflicts. */
    private static final Set<Integer> PASSING =
            Set.of(1020, 1040, 1043, 1053, 1158, 1159, 1205, 1213, 1317, 1412, 1927, 4031);
    /** TiDB's write conflicts, schema changes, cancelled jobs, expired transactions and busy stores. */
    private static final Set<Integer> PASSING_ON_TIDB =
            Set.of(8002, 8005, 8022, 8027, 8028, 8214, 8229, 9001, 9002, 9003, 9004, 9005, 9007, 9008, 9010, 9011);
    /** What TiDB says with the general error 1105 when it shuts down or its schema changes. */
    private static final Pattern PASSING_TEXT =
            Pattern.compile("context canceled|Information schema is (changed|out of date)|server is shutting down");

    private final int code;

    private ServerError(String message, int code, Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** The exception for a server's error packet: a {@link RetryException} if the error may pass. */
    public static RuntimeException of(String peer, String phase, int code, Throwable error) {
        String message = "While " + phase + ", " + peer + " answered with error " + code + ": "
                + String.valueOf(error.getMessage()).replaceFirst("[.\\s]*$", ".");
        if (PASSING.contains(code)
                || PASSING_ON_TIDB.contains(code)
                || (code == 1105 && PASSING_TEXT.matcher(message).find())) {
            return new RetryException(message, error);
        }
        if (code == 1045 && phase.equals(Session.LOGGING_IN)) {
            message += " Check the user name and password.";
        } else if (DENIED.contains(code)) {
            message += " Grant the account that privilege.";
        }
        return new ServerError(message, code, error);
    }

    public int code() {
        return code;
    }

    /** Whether the account lacks a privilege. */
    public boolean denied() {
        return DENIED.contains(code);
    }
}
