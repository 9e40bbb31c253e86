package io.tidewire.e2e.support;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A random series of schema changes, which each shard runs at its own pace, and writes that suit a shard's present columns. */
public final class Migrations {
    /** The columns besides id after each change, each with an expression for a value in which ? is a digit. */
    private final List<Map<String, String>> versions = new ArrayList<>();

    private final List<String> clauses = new ArrayList<>();

    public static final String COLUMNS =
            "(id INT PRIMARY KEY, c0 INT NOT NULL DEFAULT 0, c1 VARCHAR(5), c2 DECIMAL(4,1))";

    private record Type(String sql, String value, String wider, String widerValue) {}

    private static final List<Type> TYPES = List.of(
            new Type("INT NOT NULL DEFAULT 0", "?", "BIGINT NOT NULL DEFAULT 0", "?0000000000"),
            new Type("VARCHAR(5)", "'é?'", "VARCHAR(30)", "'a longer one ?'"),
            new Type("DECIMAL(4,1)", "?.5", "DECIMAL(9,3)", "?000.125"),
            new Type("SMALLINT UNSIGNED NOT NULL", "?", "INT NOT NULL", "-?"),
            new Type(
                    "DATETIME DEFAULT '2020-01-01'",
                    "'2021-01-01 00:00:0?'",
                    "DATETIME(3) DEFAULT '2020-01-01'",
                    "'2021-01-01 00:00:00.00?'"),
            new Type("ENUM('a','b') NOT NULL", "'b'", "ENUM('a','b','c') NOT NULL", "'c'"));

    public Migrations(Random random, int count) {
        Map<String, Type> narrow = new TreeMap<>(Map.of("c0", TYPES.get(0), "c1", TYPES.get(1), "c2", TYPES.get(2)));
        Map<String, String> values = new TreeMap<>();
        narrow.forEach((name, type) -> values.put(name, type.value()));
        Set<String> indexes = new TreeSet<>();
        for (versions.add(Map.copyOf(values)); clauses.size() < count; ) {
            String column = List.copyOf(values.keySet()).get(random.nextInt(values.size()));
            String fresh = "n" + clauses.size();
            int choice = random.nextInt(7);
            if (choice == 0 && values.size() > 1) {
                values.remove(column);
                narrow.remove(column);
                indexes.remove(column);
                clauses.add("DROP COLUMN " + column);
            } else if (choice == 1 && !indexes.contains(column)) {
                values.put(fresh, values.remove(column));
                Optional.ofNullable(narrow.remove(column)).ifPresent(type -> narrow.put(fresh, type));
                clauses.add("RENAME COLUMN " + column + " TO " + fresh);
            } else if (choice <= 3 && narrow.containsKey(column)) {
                Type type = narrow.remove(column);
                values.put(column, type.widerValue());
                clauses.add("MODIFY " + column + " " + type.wider());
            } else if (choice == 4) {
                clauses.add(
                        indexes.add(column)
                                ? "ADD INDEX by_" + column + " (" + column + ")"
                                : "DROP INDEX by_" + column);
                indexes.removeIf(name -> clauses.get(clauses.size() - 1).equals("DROP INDEX by_" + name));
            } else {
                Type type = TYPES.get(random.nextInt(TYPES.size()));
                values.put(fresh, type.value());
                narrow.put(fresh, type);
                clauses.add("ADD " + fresh + " " + type.sql() + (random.nextBoolean() ? " AFTER " + column : ""));
            }
            versions.add(Map.copyOf(values));
        }
    }

    public List<String> clauses() {
        return clauses;
    }

    /** A write to one of ten rows from {@code firstId} on, for a shard that has run {@code version} changes. */
    public String write(Random random, String table, int version, int firstId) {
        int id = firstId + random.nextInt(10);
        String assignments = new TreeMap<>(versions.get(version))
                .entrySet().stream()
                        .map(column -> column.getKey() + " = "
                                + column.getValue().replace("?", String.valueOf(1 + random.nextInt(9))))
                        .collect(joining(", "));
        return switch (random.nextInt(4)) {
            case 0 -> "DELETE FROM " + table + " WHERE id = " + id;
            case 1 -> "UPDATE " + table + " SET " + assignments + " WHERE id >= " + id + " LIMIT 2";
            default -> "REPLACE INTO " + table + " SET id = " + id + ", " + assignments;
        };
    }
}
