package io.tidewire.testkit;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Moves money between accounts at a steady rate, and remembers each commit that was acknowledged. */
public final class Transfers implements AutoCloseable {
    public static final int ACCOUNTS = 1_000;

    /** Gives a connection for one transfer. */
    public interface Source {
        Connection get() throws SQLException;
    }

    private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
    private final List<SQLException> failures = new CopyOnWriteArrayList<>();
    private final AtomicLong tokens = new AtomicLong();
    private final AtomicLong longestNanos = new AtomicLong();
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean running = true;

    /** The statements that make the tables. Each transfer has a token, by which its client knows it. */
    public static String[] tables() {
        return new String[] {
            "CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT NOT NULL)",
            "CREATE TABLE transfer (id BIGINT AUTO_INCREMENT PRIMARY KEY, token BIGINT NOT NULL, payer INT NOT NULL, payee INT NOT NULL, amount INT NOT NULL)",
            IntStream.rangeClosed(1, ACCOUNTS)
                    .mapToObj(id -> "(" + id + ", 0)")
                    .collect(joining(",", "INSERT INTO account VALUES ", ""))
        };
    }

    /** Adds clients that together start so many transfers a second, or as many as they can. */
    public void add(Source source, int clients, int perSecond) {
        long interval = TimeUnit.SECONDS.toNanos(clients) / perSecond;
        for (int i = 0; i < clients; i++) {
            Random random = new Random(threads.size());
            Thread thread = new Thread(
                    () -> {
                        for (long due = System.nanoTime();
                                running;
                                due = Math.max(due + interval, System.nanoTime() - 10 * interval)) {
                            LockSupport.parkNanos(due - System.nanoTime());
                            attempt(source, random);
                        }
                    },
                    "transfers");
            threads.add(thread);
            thread.start();
        }
    }

    private void attempt(Source source, Random random) {
        long started = System.nanoTime();
        long token = tokens.incrementAndGet();
        int payer = 1 + random.nextInt(ACCOUNTS / 2);
        int payee = 1 + ACCOUNTS / 2 + random.nextInt(ACCOUNTS / 2);
        int amount = 1 + random.nextInt(99);
        try (Connection connection = source.get()) {
            connection.setAutoCommit(false);
            run(connection, "UPDATE account SET balance = balance + ? WHERE id = ?", -amount, payer);
            run(connection, "UPDATE account SET balance = balance + ? WHERE id = ?", amount, payee);
            run(
                    connection,
                    "INSERT INTO transfer (token, payer, payee, amount) VALUES (?, ?, ?, ?)",
                    token,
                    payer,
                    payee,
                    amount);
            connection.commit();
            acknowledged.add(token);
            longestNanos.accumulateAndGet(System.nanoTime() - started, Math::max);
        } catch (SQLException e) {
            if (failures.size() < 100) {
                failures.add(e);
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
    }

    private static void run(Connection connection, String sql, long... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setLong(i + 1, values[i]);
            }
            statement.executeUpdate();
        }
    }

    public long count() {
        return acknowledged.size();
    }

    /** The first failures. */
    public List<SQLException> failures() {
        return failures;
    }

    /** The time that the slowest transfer has taken since the last call. */
    public Duration takeLongest() {
        return Duration.ofNanos(longestNanos.getAndSet(0));
    }

    /** Counts a transfer that another client has had acknowledged. */
    public void acknowledge(long token) {
        acknowledged.add(token);
    }

    /** What is wrong with a server's tables: acknowledged transfers that are missing, doubled ones, or wrong balances. */
    public List<String> faultsOn(Server server, String database) {
        Set<Long> missing = new TreeSet<>(acknowledged);
        List<String> faults = new ArrayList<>();
        for (List<String> row : server.rows("SELECT token, COUNT(*) FROM " + database + ".transfer GROUP BY token")) {
            missing.remove(Long.valueOf(row.get(0)));
            if (!row.get(1).equals("1")) {
                faults.add("transfer " + row.get(0) + " is there " + row.get(1) + " times");
            }
        }
        missing.stream()
                .limit(10)
                .forEach(token ->
                        faults.add("transfer " + token + " is missing, with " + (missing.size() - 1) + " more"));
        server.rows(
                        ("SELECT id FROM (SELECT id, balance FROM %1$s.account UNION ALL SELECT payer, amount FROM %1$s.transfer"
                                        + " UNION ALL SELECT payee, -amount FROM %1$s.transfer) moves GROUP BY id HAVING SUM(balance) <> 0 LIMIT 10")
                                .formatted(database))
                .forEach(row -> faults.add("account " + row.get(0) + " does not add up"));
        return faults;
    }

    /** Returns once the last transfer has ended. */
    @Override
    public void close() {
        running = false;
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
