package io.tidewire.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** An application for {@link AgentCost}. It runs one query, and then a burst for each line of input, and prints each time. */
public final class PointSelects {
    static final int ROWS = 10_000;

    private static final int BURST = 500;

    private PointSelects() {}

    public static void main(String[] arguments) throws IOException, SQLException {
        BufferedReader turns = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Connection connection = DriverManager.getConnection(arguments[0]);
                PreparedStatement select = connection.prepareStatement("SELECT c FROM t WHERE id = ?")) {
            int count = 1;
            do {
                long started = System.nanoTime();
                for (int i = 0; i < count; i++) {
                    select.setInt(1, 1 + i * 7919 % ROWS);
                    try (ResultSet row = select.executeQuery()) {
                        if (!row.next()) {
                            throw new IllegalStateException("a row is missing");
                        }
                    }
                }
                System.out.println(System.nanoTime() - started);
                count = BURST;
            } while (turns.readLine() != null);
        }
    }
}
