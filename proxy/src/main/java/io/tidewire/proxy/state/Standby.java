package io.tidewire.proxy.state;

import static java.util.Objects.requireNonNull;

import io.tidewire.proxy.client.BackendClient;
import io.tidewire.proxy.client.RefusedException;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.StatementCommands;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A connection to the side that a session may move to, on which its state is set up. Used on the session's event loop. */
@SuppressWarnings("FutureReturnValueIgnored") // a broken connection also fails the commands that are waited for
public final class Standby {
    private static final Logger LOG = LoggerFactory.getLogger(Standby.class);

    /** The side is still fenced, which is no fault of the statement. */
    private static final Set<Integer> READ_ONLY = Set.of(1290, 1836);

    /** The status flags, and the whole connection id, of a standby that has the session's state. */
    public record Ready(int status, long connectionId) {}

    public final BackendClient client;
    private final Map<CarriedStatements.Statement, Integer> prepared = new HashMap<>();
    private final List<CompletableFuture<?>> steps = new ArrayList<>();
    private String database = "";

    public Standby(BackendClient client) {
        this.client = client;
    }

    /** Repeats the session's settings and prepares its statements, without asking its server anything. */
    public CompletableFuture<?> rehearse(CarriedState state, String currentDatabase) {
        // A collation that the server lacks does not keep a session from moving.
        state.variables.forEach((name, setting) -> {
            if (setting.sql() != null && !name.equals("collation_connection")) {
                run(
                        name.equals(CarriedState.NAMES)
                                ? setting.sql().replaceFirst("(?is)\\bCOLLATE\\b.*", "")
                                : setting.sql());
            }
        });
        prepareAll(state, true);
        use(currentDatabase);
        return allSteps();
    }

    /** Gives the connection the session's present state. The session must run nothing meanwhile. */
    public CompletableFuture<Ready> restore(CarriedState state, SessionValues values, boolean multiStatements) {
        Optional.ofNullable(state.variables.get(CarriedState.ROLE))
                .map(CarriedState.Setting::sql)
                .ifPresent(this::run);
        run(values.setVariables(client.greeting()));
        values.setValues().forEach(this::run);
        values.setCollations().forEach(client::query);
        prepareAll(state, false);
        state.textPrepared.values().forEach(statement -> {
            use(statement.database());
            client.query(requireNonNull(statement.sql()));
        });
        use(values.database());
        client.send(new byte[] {Command.COM_SET_OPTION, (byte) (multiStatements ? 0 : 1), 0});
        // With autocommit off, preparing a statement can start a transaction.
        run("ROLLBACK AND NO CHAIN NO RELEASE");
        CompletableFuture<BackendClient.Answer> id =
                client.require(Command.COM_QUERY, "SELECT CONNECTION_ID() LIMIT 1");
        return allSteps().thenCombine(id, (all, answer) -> {
            state.statements.movedTo(prepared);
            return new Ready(
                    answer.response().status(),
                    Long.parseUnsignedLong(
                            requireNonNull(answer.result().rows().get(0).get(0))));
        });
    }

    private CompletableFuture<?> allSteps() {
        CompletableFuture<?> all = CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new));
        steps.clear();
        return all;
    }

    private void run(String sql) {
        steps.add(client.require(Command.COM_QUERY, sql));
    }

    private void use(String name) {
        if (!name.isEmpty() && !name.equals(database)) {
            database = name;
            steps.add(client.require(Command.COM_INIT_DB, name));
        }
    }

    /** Once the switch is decided, a statement that the server refuses no longer costs the whole session. */
    private void prepareAll(CarriedState state, boolean mustSucceed) {
        Set<CarriedStatements.Statement> open = Set.copyOf(state.statements.all());
        prepared.keySet().stream()
                .filter(statement -> !open.contains(statement))
                .toList()
                .forEach(closed -> client.send(StatementCommands.close(requireNonNull(prepared.remove(closed)))));
        for (CarriedStatements.Statement statement : state.statements.all()) {
            if (!prepared.containsKey(statement)) {
                use(statement.database);
                steps.add(client.require(Command.COM_STMT_PREPARE, requireNonNull(statement.sql))
                        .handle((answer, failure) -> {
                            if (failure == null) {
                                return prepared.put(statement, answer.response().statementId());
                            }
                            RefusedException refusal =
                                    RefusedException.in(failure).orElseThrow(() -> new CompletionException(failure));
                            if (!mustSucceed) {
                                LOG.warn(
                                        "A session moves without one of its prepared statements: {}",
                                        refusal.getMessage());
                            } else if (!READ_ONLY.contains(refusal.code())) {
                                throw refusal;
                            }
                            return null;
                        }));
            }
        }
    }
}
