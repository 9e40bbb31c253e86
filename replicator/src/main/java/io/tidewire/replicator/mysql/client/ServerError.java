package io.tidewire.replicator.mysql.client;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.stop.TransactionExpiredException;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Pattern;

/** A server answered a login or a statement with an error that is not known to be transient. */
public final class ServerError extends StopException {
    static final int UNKNOWN_ERROR = 1105;
    private static final int LOGIN_DENIED = 1045;
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    private static final Set<Integer> OUT_OF_TIME = Set.of(1969, 3024);
    private static final int INTERRUPTED = 1317;
    private static final int TRANSACTION_EXPIRED = 8229;
    /** A duplicate key, and TiDB's failed assertion about a key, lock that outlasts the wait, and write conflict. */
    private static final Set<Integer> CONFLICTS = Set.of(1062, 8141, 9004, 9007);
    /** TiDB's txn-total-size-limit and tidb_mem_quota_query. */
    private static final Set<Integer> TRANSACTION_TOO_LARGE = Set.of(8004, 8175);

    private static final Set<Integer> MISSING_TABLE = Set.of(1049, 1146);

    private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143, 1227, 1370, 8121);

    /** Shutdown, KILL, too many connections, a proxy that has lost its backend, and lock conflicts. */
    private static final Set<Integer> TRANSIENT =
            Set.of(1020, 1040, 1043, 1053, 1158, 1159, 1205, 1213, 1317, 1412, 1927, 4031);
    /** TiDB's write conflicts, schema changes, cancelled jobs, and busy or restarting stores. */
    private static final Set<Integer> TRANSIENT_ON_TIDB = Set.of(
            8002, 8005, 8022, 8027, 8028, 8176, 8214, 8245, 8251, 8252, 9001, 9002, 9003, 9004, 9005, 9006, 9007, 9008,
            9010, 9011);

    /** TiDB has no code of its own for these: a restart of TiDB, PD or TiKV, a schema change, or a full store. */
    private static final Pattern TRANSIENT_TEXT = Pattern.compile(
            String.join(
                    "|",
                    "context (canceled|deadline exceeded)",
                    "Information schema is (changed|out of date)",
                    "server (is )?shutting down",
                    "rpc error: code = (Unavailable|DeadlineExceeded|Canceled)",
                    "(server|cluster) (is )?not started",
                    "pessimistic ?lock ?not ?found",
                    "pessimistic lock retry limit reached",
                    "region (is )?not initialized",
                    "tikv disk full",
                    "no available connection",
                    "etcdserver: (no leader|leader changed|request timed out)"),
            Pattern.CASE_INSENSITIVE);

    private final int code;

    private ServerError(String message, int code, Throwable cause) {
        super(
                DENIED.contains(code) || code == LOGIN_DENIED ? StopCode.ACCESS_DENIED : StopCode.SERVER_ERROR,
                message,
                cause);
        this.code = code;
    }

    /** The exception for a server's error packet: a {@link RetryException} if the error is transient. */
    public static RuntimeException of(String peer, String phase, int code, Throwable error) {
        String message = "While " + phase + ", " + peer + " answered with error " + code + ": "
                + String.valueOf(error.getMessage()).replaceFirst("[.\\s]*$", ".");
        if (code == TRANSACTION_EXPIRED) {
            return new TransactionExpiredException(message, "TiDB's max-txn-ttl", error);
        }
        if (TRANSIENT.contains(code)
                || TRANSIENT_ON_TIDB.contains(code)
                || (code == UNKNOWN_ERROR
                        && TRANSIENT_TEXT
                                .matcher(String.valueOf(error.getMessage()))
                                .find())) {
            return new RetryException(message, error);
        }
        if (code == LOGIN_DENIED && phase.equals(Session.LOGGING_IN)) {
            message += " Check the user name and password.";
        } else if (DENIED.contains(code)) {
            message += " Grant the account that privilege.";
        }
        return new ServerError(message, code, error);
    }

    @Override
    public boolean exceedsTransactionLimit() {
        return TRANSACTION_TOO_LARGE.contains(code)
                || (code == UNKNOWN_ERROR && getMessage().contains("memory limit for a single SQL query")); // TiDB 7.5
    }

    /** A transient failure as a lasting one, if {@link #isConflict} would hold for it. */
    static RuntimeException ifConflict(RetryException failure) {
        return failure.getCause() instanceof SQLException error && CONFLICTS.contains(error.getErrorCode())
                ? new ServerError(String.valueOf(failure.getMessage()), error.getErrorCode(), error)
                : failure;
    }

    /** Whether a commit has certainly failed, because of a row that the server has or that another session uses. */
    public boolean isConflict() {
        return CONFLICTS.contains(code);
    }

    public int code() {
        return code;
    }

    /** Such as "error 1064: You have an error in your SQL syntax". */
    public String answer() {
        return "error " + code + ": "
                + String.valueOf(requireNonNull(getCause()).getMessage()).replaceFirst("[.\\s]*$", "");
    }

    /** Whether a statement has waited for a lock for as long as the session allows. */
    public static boolean isLockWait(RetryException failure) {
        return failure.getCause() instanceof SQLException error && error.getErrorCode() == LOCK_WAIT_TIMEOUT;
    }

    /** Like {@link #ranOutOfTime}, for any failure. Older TiDB reports a query that its limit has ended as interrupted. */
    static boolean isTimeLimit(RuntimeException failure) {
        return failure.getCause() instanceof SQLException error
                && (OUT_OF_TIME.contains(error.getErrorCode())
                        || error.getErrorCode() == INTERRUPTED
                        || (error.getErrorCode() == UNKNOWN_ERROR
                                && String.valueOf(error.getMessage()).contains("context")));
    }

    /** Whether a query has reached the limit of {@link Flavor#withTimeLimit}. */
    public boolean ranOutOfTime() {
        return OUT_OF_TIME.contains(code);
    }

    /** Whether a table or its database does not exist. */
    public boolean lacksTable() {
        return MISSING_TABLE.contains(code);
    }

    /** Whether the account lacks a privilege. */
    public boolean denied() {
        return DENIED.contains(code);
    }

    /**
     * Whether the error is known to be about the SQL itself: its syntax, a feature that the server lacks, or values that the
     * server cannot convert. Only then may a definition be weakened or left out.
     */
    public boolean refusesSql() {
        return SqlRefusals.includes(
                code, String.valueOf(requireNonNull(getCause()).getMessage()));
    }
}
