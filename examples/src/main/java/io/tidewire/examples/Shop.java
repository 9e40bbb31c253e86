package io.tidewire.examples;

import io.tidewire.testkit.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** A small shop database, with values that replicators get wrong and a table without a key, that takes orders. */
final class Shop implements AutoCloseable {
    private static final int CUSTOMERS = 2_000;
    private static final int PRODUCTS = 200;
    private static final int FIRST_ORDERS = 20_000;

    private final Server server;
    private final AtomicBoolean open = new AtomicBoolean(true);
    private final AtomicLong acknowledged = new AtomicLong(FIRST_ORDERS);
    private CompletableFuture<?> till = CompletableFuture.completedFuture(true);

    /** Fills the database shop. */
    Shop(Server server) {
        this.server = server;
        server.execute(
                "USE shop",
                "CREATE TABLE customers (id BIGINT UNSIGNED PRIMARY KEY, name VARCHAR(60) NOT NULL, token BINARY(8))",
                "CREATE TABLE products (id INT PRIMARY KEY, title VARCHAR(60), price DECIMAL(10,2), weight FLOAT, stock INT)",
                "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, customer BIGINT UNSIGNED NOT NULL,"
                        + " product INT NOT NULL, status ENUM('new','paid','sent') NOT NULL DEFAULT 'new',"
                        + " placed TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),"
                        + " CONSTRAINT by_customer FOREIGN KEY (customer) REFERENCES customers (id))",
                "CREATE TABLE stock_moves (product INT NOT NULL, pieces INT NOT NULL)",
                "INSERT INTO customers SELECT seq, CONCAT(ELT(1 + seq % 4, 'Zoë', '李雷', 'O''Neil', 'Ángel 🍋'), ' ', seq),"
                        + " UNHEX(LEFT(MD5(seq), 12)) FROM seq_1_to_" + CUSTOMERS,
                "INSERT INTO products SELECT seq, CONCAT('Tea no. ', seq), seq / 4, seq / 7, 100000 FROM seq_1_to_"
                        + PRODUCTS,
                "INSERT INTO orders (customer, product, status) SELECT 1 + seq % " + CUSTOMERS + ", 1 + seq % "
                        + PRODUCTS + ", 'sent' FROM seq_1_to_" + FIRST_ORDERS);
    }

    /** Takes orders on this connection until it is closed. The first statement that fails ends them. */
    void open(Connection connection) {
        till = CompletableFuture.runAsync(
                () -> {
                    try (connection) {
                        takeOrders(connection.createStatement());
                    } catch (SQLException | InterruptedException e) {
                        throw new IllegalStateException("an order has failed: " + e.getMessage(), e);
                    }
                },
                work -> new Thread(work, "till").start());
    }

    /** How many orders there should be. */
    long acknowledged() {
        return acknowledged.get();
    }

    static long orders(Server server) {
        return Long.parseLong(server.value("SELECT COUNT(*) FROM shop.orders"));
    }

    void addColumn() {
        server.execute("ALTER TABLE shop.orders ADD COLUMN gift_note VARCHAR(40) NOT NULL DEFAULT '' AFTER status");
    }

    private void takeOrders(Statement sql) throws SQLException, InterruptedException {
        Random random = new Random(1);
        sql.execute("SET time_zone = '+00:00'");
        while (open.get()) {
            int product = 1 + random.nextInt(PRODUCTS);
            sql.execute("SELECT title, price FROM products WHERE id = " + product);
            sql.execute("BEGIN");
            sql.execute("INSERT INTO orders (customer, product) VALUES (" + (1 + random.nextInt(CUSTOMERS)) + ", "
                    + product + ")");
            sql.execute("UPDATE orders SET status = 'paid' WHERE id = LAST_INSERT_ID()");
            sql.execute("UPDATE products SET stock = stock - 1 WHERE id = " + product);
            sql.execute("INSERT INTO stock_moves VALUES (" + product + ", -1)");
            sql.execute("COMMIT");
            acknowledged.incrementAndGet();
            Thread.sleep(5);
        }
    }

    /** Returns once the last order is committed. */
    void stopOrders() throws InterruptedException, ExecutionException {
        close();
        till.get();
    }

    @Override
    public void close() {
        open.set(false);
    }
}
