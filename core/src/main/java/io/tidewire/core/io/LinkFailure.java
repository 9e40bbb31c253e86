package io.tidewire.core.io;

import java.io.EOFException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Locale;
import javax.net.ssl.SSLException;

/** Words a broken connection by its real cause, which drivers bury under texts such as "link failure". */
public final class LinkFailure {
    private static final int MAX_CAUSES = 32;

    private LinkFailure() {}

    /**
     * One sentence with the facts of a failure.
     *
     * @param peer who was at the other end, such as "the source db1:3306"
     * @param phase what was going on, such as "logging in"
     * @param elapsedMillis how long that had lasted
     * @param timeoutMillis the timeout that was in force, or 0
     */
    public static String describe(String peer, String phase, Throwable error, long elapsedMillis, long timeoutMillis) {
        return "The connection to " + peer + " failed after " + elapsedMillis + " ms while " + phase + ": "
                + cause(error, timeoutMillis) + ".";
    }

    private static String cause(Throwable error, long timeoutMillis) {
        Throwable root = error;
        boolean tls = error instanceof SSLException;
        for (int i = 0; i < MAX_CAUSES; i++) {
            Throwable deeper = root.getCause();
            if (deeper == null) {
                break;
            }
            root = deeper;
            tls |= root instanceof SSLException;
        }
        String reported = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
        String lower = reported.toLowerCase(Locale.ROOT);
        if (root instanceof UnknownHostException) {
            return "the host name is unknown (" + reported + ")";
        }
        if (root instanceof SocketTimeoutException
                || (root instanceof ConnectException && lower.contains("timed out"))) {
            return "no answer within the " + (lower.contains("connect") ? "connect" : "read") + " timeout of "
                    + timeoutMillis + " ms";
        }
        if (root instanceof ConnectException && lower.contains("refused")) {
            return "connection refused, so nothing listens on that port";
        }
        if (root instanceof EOFException) {
            return "the peer closed the connection, likely by a shutdown or a KILL";
        }
        if (lower.contains("connection reset") || lower.contains("broken pipe")) {
            return "the peer reset the connection (" + reported + ")";
        }
        return tls ? "TLS failed (" + reported + ")" : reported;
    }
}
