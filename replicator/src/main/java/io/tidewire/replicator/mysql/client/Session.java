package io.tidewire.replicator.mysql.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.toMap;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import io.tidewire.core.deadlock.Inquiry;
import io.tidewire.core.io.HostPort;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Queries;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.DeadlockException;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection whose settings do not depend on the defaults of the server or the JVM: UTC, utf8mb4 statements, results as stored,
 * and no statement timeout. Failures are thrown as {@link RetryException} or {@link ServerError}. Not thread-safe.
 */
public final class Session implements Queries, AutoCloseable {
    public static final int LOGIN_TIMEOUT_MILLIS = 10_000;
    public static final String LOGGING_IN = "logging in";

    /** Not strict, so that the target accepts whatever the source stores. Writers check the warning count instead. */
    public static final String SQL_MODE = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";

    private static final Logger LOG = LoggerFactory.getLogger(Session.class);

    private String peer = "";
    private HostPort address;
    private final ServerUrl url;
    private long id;
    private final Connection connection;
    private final Flavor flavor;
    private final SessionSettings settings = new SessionSettings(this);
    private String phase = LOGGING_IN;
    private int timeoutMillis = LOGIN_TIMEOUT_MILLIS;
    private volatile @Nullable Call pending;
    private volatile @Nullable String abandoned;
    private volatile boolean closed;
    private volatile @Nullable RuntimeException lastFailure;
    private int maxPacket;
    private @Nullable Answer unread;

    /** What the server reported for one statement. An UPDATE counts the rows that it found, changed or not. */
    public record Outcome(long rows, int warnings) {}

    /** A call to the server: how long it has taken, and the size of its request if that is known. */
    public record Call(Stopwatch sinceSent, int bytes) {}

    private interface Work<T> {
        T run() throws SQLException;
    }

    /** Logs in to the server that has the given role, such as "source" or "target". */
    public Session(String role, ServerUrl url) {
        this.url = url;
        address = url.address();
        connection = HostChoice.connect(url.addresses(), host -> {
            address = host;
            peer = "the " + role + " " + host;
            return call(() -> Jdbc.connect(host, url));
        });
        try {
            id = call(() -> connection.unwrap(JdbcConnection.class).getSession().getThreadId());
            flavor = Flavor.of(query("SHOW SESSION VARIABLES").stream()
                    .collect(toMap(row -> row.text(0), row -> row.text(1), (first, second) -> second)));
            maxPacket = Integer.parseInt(variable("max_allowed_packet"));
            keep(SessionSettings.COMMON, flavor.sessionSettings());
            setReadTimeout(0);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        phase = "reading its settings";
    }

    /** Sets session variables to SQL values that {@link #restoreSettings} returns to. Skips variables that the server lacks. */
    @SafeVarargs
    public final void keep(Map<String, String>... groups) {
        Map<String, String> all = new LinkedHashMap<>();
        for (Map<String, String> group : groups) {
            all.putAll(group);
        }
        settings.keep(all);
    }

    /** Applies the settings for writing rows. They include every variable that a DDL takes over from the source's session. */
    public void prepareForWriting() {
        // Setting these variables takes a privilege, so they are left alone if they are already off.
        Map<String, String> policies = Stream.of("sql_require_primary_key", "sql_generate_invisible_primary_key")
                .filter(policy -> variable(policy).equals("ON"))
                .collect(toMap(policy -> policy, policy -> "0"));
        // The source has checked the constraints, or was told not to. Cascades are written as rows of their own.
        keep(Map.of("foreign_key_checks", "0", "check_constraint_checks", "0", "unique_checks", "1"));
        keep(Map.of("timestamp", "DEFAULT", "character_set_collations", "DEFAULT", "sql_if_exists", "0"));
        keep(Map.of("auto_increment_increment", "1", "auto_increment_offset", "1"), flavor.writerSettings(), policies);
    }

    /** Makes the server close this session once it has been idle for this long. */
    public void setWaitTimeout(Duration timeout) {
        keep(Map.of("wait_timeout", String.valueOf(timeout.toSeconds())));
    }

    public void restoreSettings() {
        settings.restore();
    }

    /** Sets those of the session variables that this server has, to SQL values. */
    public void set(Map<String, String> values) {
        settings.set(values);
    }

    /** Starts a transaction whose writes lock their rows at once. */
    public void begin() {
        execute(flavor.begin());
    }

    /** A timeout of 0 means no timeout. */
    public void setReadTimeout(int millis) {
        call(() -> {
            connection.setNetworkTimeout(Runnable::run, millis);
            return true;
        });
        timeoutMillis = millis;
    }

    /** The call that is waiting for the server, if any. Any thread may call this. */
    public Optional<Call> pending() {
        return Optional.ofNullable(pending);
    }

    /** Any thread may call this. */
    public boolean isClosed() {
        return closed || abandoned != null;
    }

    /** Aborts the connection, so that a waiting call fails with this cause. Any thread may call it. */
    public void abandon(String cause) {
        abandoned = cause;
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("Closing the connection to {} failed", peer, e);
        }
    }

    /** Names what the session does from now on, for error messages: "copying shop.orders". */
    public void doing(String what) {
        phase = what;
    }

    public ServerUrl url() {
        return url;
    }

    /** The one of the URL's hosts that this session is connected to. */
    public HostPort address() {
        return address;
    }

    /** Such as "the source db1:3306". */
    public String peer() {
        return peer;
    }

    /** A variable's value at login, and the empty string if the server has no such variable. */
    public String variable(String name) {
        return flavor.variable(name);
    }

    public Flavor flavor() {
        return flavor;
    }

    public int maxPacket() {
        return maxPacket;
    }

    @Override
    public List<ResultRow> query(String sql, Object... parameters) {
        return call(() -> {
            List<ResultRow> rows = new ArrayList<>();
            try (Statement statement = Jdbc.run(connection, sql, parameters)) {
                Jdbc.read(statement.getResultSet(), rows::add);
            }
            return rows;
        });
    }

    /** Runs a DDL that is meant to run again. A proxy would take it for a retry, so it gets a unique marker. */
    public void executeAfresh(String sql) {
        execute("/* tidewire " + UUID.randomUUID() + " */ " + sql);
    }

    /** Like {@link #query}, for a result whose columns differ between releases. Each row maps column names to text. */
    public List<Map<String, String>> queryByName(String sql, Object... parameters) {
        return call(() -> {
            List<Map<String, String>> rows = new ArrayList<>();
            try (Statement statement = Jdbc.run(connection, sql, parameters)) {
                ResultSet result = statement.getResultSet();
                List<String> names = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    names.add(result.getMetaData().getColumnLabel(i));
                }
                Jdbc.read(
                        result,
                        row -> rows.add(
                                IntStream.range(0, names.size()).boxed().collect(toMap(names::get, row::text))));
            }
            return rows;
        });
    }

    /** Runs a statement, and gives the number of rows that it found. */
    public long execute(String sql, Object... parameters) {
        return call(() -> {
            try (Statement statement = Jdbc.run(connection, sql, parameters)) {
                return statement.getLargeUpdateCount();
            }
        });
    }

    /** Streams a query's rows to {@code consumer} as they arrive. If the consumer fails, the session cannot be used again. */
    public void stream(String sql, Consumer<ResultRow> consumer) {
        call(() -> {
            // Not closed on failure, since closing would first read the rest of the table.
            Statement statement = connection.createStatement();
            statement.setEscapeProcessing(false);
            statement.setFetchSize(Integer.MIN_VALUE);
            Jdbc.read(statement.executeQuery(sql), consumer);
            statement.close();
            return true;
        });
    }

    /** Runs statements that return no rows, as a {@link RawQuery}. */
    public List<Outcome> send(byte[] sql, int length) {
        return sendAhead(sql, length).await();
    }

    /** Like {@link #send}, without waiting. Any later call first waits for the answer, and fails if these statements have. */
    public Answer sendAhead(byte[] sql, int length) {
        return call(length, () -> {
            RawQuery.write(driver(), sql, length);
            Answer answer = new Answer(length);
            unread = answer;
            return answer;
        });
    }

    /** The answer to statements that were sent ahead. */
    public final class Answer {
        private final int requestBytes;
        private List<Outcome> outcomes = List.of();
        private @Nullable RuntimeException failure;

        private Answer(int requestBytes) {
            this.requestBytes = requestBytes;
        }

        public List<Outcome> await() {
            if (equals(unread)) {
                unread = null;
                try {
                    outcomes = call(requestBytes, () -> RawQuery.read(driver()))
                            .orElseThrow(() -> new StopException(
                                    StopCode.SERVER_ERROR,
                                    "While " + phase + ", " + peer + " sent rows where none were expected."));
                } catch (RuntimeException e) {
                    failure = e;
                }
            }
            if (failure != null) {
                throw failure;
            }
            return outcomes;
        }
    }

    /** Ends the transaction, also if the server has refused statements that were sent ahead. */
    public void rollback() {
        try {
            Optional.ofNullable(unread).ifPresent(Answer::await);
        } catch (ServerError e) {
            LOG.debug("A statement of a transaction that is rolled back got error {}", e.code());
        }
        execute("ROLLBACK");
    }

    private NativeSession driver() throws SQLException {
        return (NativeSession) connection.unwrap(JdbcConnection.class).getSession();
    }

    /** Runs a query given as bytes, whose result is one number. */
    public long count(byte[] query, int length) {
        ByteArrayOutputStream sql = new ByteArrayOutputStream();
        sql.writeBytes("SET @tidewire_count=(".getBytes(US_ASCII));
        sql.write(query, 0, length);
        sql.write(')');
        send(sql.toByteArray(), sql.size());
        return row("SELECT @tidewire_count").number(0);
    }

    private <T> T call(Work<T> work) {
        return call(0, work);
    }

    private <T> T call(int bytes, Work<T> work) {
        if (unread != null) {
            unread.await();
        }
        Stopwatch started = Clock.SYSTEM.stopwatch();
        pending = new Call(started, bytes);
        try {
            return work.run();
        } catch (SQLException e) {
            throw noted(failure(e, e.getErrorCode(), e.getSQLState(), started));
        } catch (CJException e) {
            throw noted(failure(e, e.getVendorCode(), e.getSQLState(), started));
        } finally {
            pending = null;
        }
    }

    private RuntimeException noted(RuntimeException failure) {
        lastFailure = failure;
        return failure;
    }

    /** Whether an exception is this session's own failure, and not that of a consumer of its rows. */
    public boolean threw(RuntimeException exception) {
        return exception.equals(lastFailure);
    }

    private RuntimeException failure(Exception error, int code, @Nullable String state, Stopwatch started) {
        long elapsed = started.elapsed().toMillis();
        String found = abandoned;
        if (found != null) {
            return new RetryException(LinkFailure.describe(peer, phase, found, elapsed), error);
        }
        boolean broken = state != null && state.startsWith("08");
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            broken |= cause instanceof IOException;
            if (code == 0 && cause instanceof CJException inner && inner.getVendorCode() != 0) {
                return ServerError.of(peer, phase, inner.getVendorCode(), inner);
            }
        }
        if (code == Inquiry.DEADLOCK && flavor != null) {
            return new DeadlockException(
                    ServerError.of(peer, phase, code, error), ServerDeadlocks.explain(url, flavor(), id));
        }
        if (code != 0 || !broken) {
            return ServerError.of(peer, phase, code, error);
        }
        HostChoice.failed(address);
        String message = LinkFailure.describe(peer, phase, error, elapsed, timeoutMillis);
        return new RetryException(
                phase.equals(LOGGING_IN) ? message : message + " The statement may still be running.", error);
    }

    /** Closes the connection, also in the middle of a result. The server rolls back an open transaction. */
    @Override
    public void close() {
        closed = true;
        try {
            if (!connection.isClosed()
                    && (unread != null || driver().getProtocol().getStreamingData() != null)) {
                connection.abort(Runnable::run);
            } else {
                connection.close();
            }
        } catch (SQLException | CJException e) {
            LOG.debug("Closing the connection to {} failed", peer, e);
        }
    }
}
