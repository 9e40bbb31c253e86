package io.tidewire.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;

/**
 * The time that a target needs for a backlog as ready-made SQL. It records the statements that Tidewire sends for the rows and the
 * DDL, and sends them to another target from memory, in the same transactions and on as many connections. So it has no start, no
 * binlog, no reads and no state to pay for.
 */
final class Ceiling extends Relay {
    private static final Pattern ROWS = Pattern.compile("(INSERT INTO|REPLACE INTO|UPDATE|DELETE FROM|DELETE) `bench`");
    private static final Pattern DDL = Pattern.compile("/\\* tidewire [^*]*\\*/ (ALTER|CREATE|TRUNCATE) TABLE");
    private static final int COM_QUERY = 3;
    private static final int FULL_FRAME = 0xFFFFFF;

    /** A transaction or a DDL. It began when the first {@code after} units had ended. */
    private record Unit(Socket connection, int after, List<byte[]> statements) {}

    private final List<Unit> units = new ArrayList<>();
    private final Map<Socket, Unit> open = new HashMap<>();

    private Ceiling() throws IOException {}

    /**
     * Two cells of a table: the time, and its share of {@code ours}. Both targets have the tables as they were before the backlog, and
     * {@code recorded} has Tidewire's task.
     */
    static String cells(Server source, Server recorded, Server timed, double ours) throws Exception {
        try (Ceiling ceiling = new Ceiling()) {
            Rig.catchUp(source, ceiling.serve(recorded));
            recorded.close();
            double seconds = ceiling.replay(timed);
            Rig.requireEqual(source, timed, "The ready-made SQL");
            return String.format(Locale.ROOT, "%.1f | %.2f", seconds, seconds / ours);
        }
    }

    @Override
    void join(Socket client, Socket backend) {
        start(() -> {
            try (client) {
                backend.getInputStream().transferTo(client.getOutputStream());
            }
        });
        start(() -> {
            try (backend) {
                DataInputStream in = new DataInputStream(client.getInputStream());
                while (true) {
                    int header = in.readInt();
                    byte[] payload = in.readNBytes(Integer.reverseBytes(header) & FULL_FRAME);
                    if ((header & 0xFF) == 0 && payload[0] == COM_QUERY) {
                        note(client, Arrays.copyOfRange(payload, 1, payload.length));
                    }
                    backend.getOutputStream()
                            .write(ByteBuffer.allocate(4 + payload.length)
                                    .putInt(header)
                                    .put(payload)
                                    .array());
                }
            }
        });
    }

    private synchronized void note(Socket connection, byte[] sql) {
        String head = new String(sql, 0, Math.min(sql.length, 200), ISO_8859_1);
        if (head.startsWith("BEGIN")) {
            open.put(connection, new Unit(connection, units.size(), new ArrayList<>(List.of(sql))));
        } else if (DDL.matcher(head).lookingAt()) {
            units.add(new Unit(connection, units.size(), List.of("USE bench".getBytes(ISO_8859_1), sql)));
        } else if (ROWS.matcher(head).lookingAt()) {
            requireNonNull(open.get(connection)).statements().add(sql);
        } else if (head.equals("COMMIT")) {
            Unit unit = open.remove(connection);
            if (unit != null && unit.statements().size() > 1) {
                unit.statements().add(sql);
                units.add(unit);
            }
        }
    }

    private synchronized double replay(Server target) throws Exception {
        Map<Socket, Session> sessions = new HashMap<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            units.forEach(unit -> sessions.computeIfAbsent(unit.connection(), any -> connect(target)));
            return Rig.seconds(() -> {
                // Each entry is complete once that many units are.
                List<CompletableFuture<Void>> done = new ArrayList<>(List.of(CompletableFuture.allOf()));
                for (Unit unit : units) {
                    Session session = requireNonNull(sessions.get(unit.connection()));
                    CompletableFuture<Void> sent = done.get(unit.after())
                            .thenRunAsync(
                                    () -> unit.statements().forEach(sql -> session.send(sql, sql.length)), threads);
                    done.add(CompletableFuture.allOf(done.get(done.size() - 1), sent));
                }
                done.get(units.size()).join();
            });
        } finally {
            threads.shutdownNow();
            sessions.values().forEach(Session::close);
        }
    }

    private static Session connect(Server target) {
        Session session = new Session("target", ServerUrl.parse(target.url()));
        session.prepareForWriting();
        if (target.kind() != ServerKind.TIDB) {
            session.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
        }
        return session;
    }
}
