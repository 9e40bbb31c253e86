package io.tidewire.e2e.support;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Transfers of money, in which a change that is lost or doubled shows. */
public final class Bank {
    public static final String TABLES = """
            CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT NOT NULL);
            CREATE TABLE ledger (account INT NOT NULL, amount INT NOT NULL);
            INSERT INTO account (id, balance) WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 100) SELECT n, 1000 FROM s;
            """;

    /** Without a pause, a slow machine spends its time on the load, and the backlog grows while it does. */
    private static final long PAUSE_MILLIS = Boolean.getBoolean("matrix") ? 0 : 5;

    private Bank() {}

    /** Few accounts and amounts, so that the keyless ledger is full of equal rows. */
    public static void transfer(Statement sql, Random random) throws SQLException {
        int low = 1 + random.nextInt(50);
        int high = 51 + random.nextInt(50);
        int amount = random.nextInt(7) - 3;
        sql.execute("BEGIN");
        sql.execute("UPDATE account SET balance = balance - " + amount + " WHERE id = " + low);
        sql.execute("INSERT INTO ledger (account, amount) VALUES (" + low + ", " + -amount + ")");
        sql.execute("UPDATE account SET balance = balance + " + amount + " WHERE id = " + high);
        sql.execute("INSERT INTO ledger (account, amount) VALUES (" + high + ", " + amount + ")");
        sql.execute("DO SLEEP(0.001)");
        sql.execute("COMMIT");
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
    }
}
