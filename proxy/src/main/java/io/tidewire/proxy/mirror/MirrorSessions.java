package io.tidewire.proxy.mirror;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.tidewire.proxy.client.BackendClient;
import io.tidewire.proxy.client.RefusedException;
import io.tidewire.proxy.routing.Side;
import io.tidewire.proxy.wire.ClientIdentity;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.StatementCommands;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One thread's connections to one side, each set up like some client's session. */
@SuppressWarnings("FutureReturnValueIgnored") // closing a statement has no answer
final class MirrorSessions {
    private static final int MOST_CONNECTIONS = 8;
    private static final int MOST_STATEMENTS = 100;

    /** The server ends a query after this time. The source is given little, since it serves the application. */
    private static final Map<Side, Integer> SECONDS = Map.of(Side.SOURCE, 2, Side.TARGET, 10);

    private record Key(String user, int collation, String database, List<String> settings) {}

    private record Link(BackendClient client, Map<String, Integer> prepared, long opened) {}

    /** A session keeps the global settings of its login, and a cure may have changed those. */
    private static final long LIFETIME_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Side side;
    private final Mirror.Dialer dialer;
    private final EventLoop loop;
    private final Map<Key, Link> links = new LinkedHashMap<>(MOST_CONNECTIONS, 1, true);

    MirrorSessions(Side side, Mirror.Dialer dialer, EventLoop loop) {
        this.side = side;
        this.dialer = dialer;
        this.loop = loop;
    }

    private static Key keyOf(Mirror.Statement statement) {
        ClientIdentity client = statement.account().login().identity();
        return new Key(
                client.user(),
                client.collation(),
                statement.database(),
                statement.settings().statements());
    }

    /** @throws ExecutionException if the connection fails, or if the login or the database is refused */
    private Link link(Mirror.Statement statement) throws InterruptedException, ExecutionException {
        Link link = links.get(keyOf(statement));
        if (link == null || !link.client().isOpen()) {
            if (link == null && links.size() >= MOST_CONNECTIONS) {
                drop(links.keySet().iterator().next());
            }
            link = new Link(dialer.logIn(side, statement.account(), loop).get(), new HashMap<>(), System.nanoTime());
            links.put(keyOf(statement), link);
            try {
                setUp(link.client(), statement);
            } catch (ExecutionException e) {
                drop(keyOf(statement));
                throw e;
            }
        }
        return link;
    }

    /** A setting that the target refuses shows under the shape of its own SET. */
    private void setUp(BackendClient client, Mirror.Statement statement)
            throws InterruptedException, ExecutionException {
        statement.settings().statements().forEach(client::query);
        int seconds = requireNonNull(SECONDS.get(side));
        client.query(
                client.greeting().isMariadb()
                        ? "SET max_statement_time = " + seconds
                        : "SET max_execution_time = " + seconds * 1_000);
        if (side == Side.SOURCE) {
            await(client, client.require(Command.COM_QUERY, "SET SESSION TRANSACTION READ ONLY"));
        }
        await(client, client.require(Command.COM_QUERY, "SET autocommit = 1"));
        if (!statement.database().isEmpty()) {
            await(client, client.require(Command.COM_INIT_DB, statement.database()));
        }
    }

    private BackendClient.Answer await(BackendClient client, CompletableFuture<BackendClient.Answer> answer)
            throws InterruptedException, ExecutionException {
        try {
            return answer.get(2L * requireNonNull(SECONDS.get(side)), TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            client.close();
            throw new ExecutionException(e);
        }
    }

    private void drop(Key key) {
        Optional.ofNullable(links.remove(key)).ifPresent(link -> link.client().close());
    }

    /** Whether the server lets the statement's client log in and use its database. */
    boolean admits(Mirror.Statement statement) throws InterruptedException, ExecutionException {
        List.copyOf(links.entrySet()).stream()
                .filter(link -> System.nanoTime() - link.getValue().opened() > LIFETIME_NANOS)
                .forEach(link -> drop(link.getKey()));
        try {
            link(statement);
            return true;
        } catch (ExecutionException e) {
            if (RefusedException.in(e)
                    .filter(refusal -> !Mirror.NO_VERDICT.contains(refusal.code()))
                    .isEmpty()) {
                throw e;
            }
            return false;
        }
    }

    void closeAll() {
        List.copyOf(links.keySet()).forEach(this::drop);
    }

    /** Tries a statement in the given way. */
    BackendClient.Answer attempt(Mirror.Statement statement, Trial.Method method)
            throws InterruptedException, ExecutionException {
        Link link = link(statement);
        BackendClient client = link.client();
        if (method == Trial.Method.PREPARE) {
            BackendClient.Answer answer = prepare(client, statement.sql());
            if (answer.response().error() == null) {
                client.send(StatementCommands.close(answer.response().statementId()));
            }
            return answer;
        }
        BackendClient.Answer answer =
                statement.prepared() ? execute(link, statement) : await(client, client.query(statement.sql()));
        if (method == Trial.Method.SET) {
            drop(keyOf(statement));
        }
        return answer;
    }

    private BackendClient.Answer prepare(BackendClient client, String sql)
            throws InterruptedException, ExecutionException {
        return await(client, client.send(Command.payload(Command.COM_STMT_PREPARE, sql)));
    }

    private BackendClient.Answer execute(Link link, Mirror.Statement statement)
            throws InterruptedException, ExecutionException {
        Integer id = link.prepared().get(statement.sql());
        if (id == null) {
            if (link.prepared().size() >= MOST_STATEMENTS) {
                link.prepared().values().forEach(old -> link.client().send(StatementCommands.close(old)));
                link.prepared().clear();
            }
            BackendClient.Answer answer = prepare(link.client(), statement.sql());
            if (answer.response().error() != null) {
                return answer;
            }
            id = answer.response().statementId();
            link.prepared().put(statement.sql(), id);
        }
        return await(
                link.client(),
                link.client()
                        .send(StatementCommands.withId(
                                StatementCommands.withoutCursor(requireNonNull(statement.execute())), id)));
    }
}
