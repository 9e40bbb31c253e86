package io.tidewire.e2e.support;

import io.tidewire.testkit.Server;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;

/** Random conditions for --where, on a table's columns and near the values that it has. */
public record RandomConditions(Random random, Server source, String table, Set<String> used) {
    /** Empty if no column can be tested. {@code columns} are rows of SHOW COLUMNS. */
    public Optional<String> next(List<List<String>> columns, int depth) {
        if (columns.isEmpty()) {
            return Optional.empty();
        }
        Supplier<String> inner = () -> next(columns, depth - 1).orElseThrow();
        return Optional.of(
                switch (depth == 0 ? 0 : random.nextInt(5)) {
                    case 1 -> "NOT (" + inner.get() + ")";
                    case 2 -> "(" + inner.get() + " AND " + inner.get() + ")";
                    case 3, 4 -> inner.get() + " or " + inner.get();
                    default -> test(columns.get(random.nextInt(columns.size())));
                });
    }

    private String test(List<String> column) {
        String name = column.get(0);
        String type = column.get(1);
        used.add(name);
        boolean text = type.matches("((var)?char|\\w*text|enum).*");
        boolean date = type.matches("(date|timestamp).*");
        if (!(text || date || type.matches("(\\w*int|decimal).*|float|double")) || random.nextInt(8) == 0) {
            return name + pick(" IS NULL", " IS NOT NULL");
        }
        List<String> values = source
                .rows("SELECT CONVERT(" + name + " USING utf8mb4) FROM " + table + " WHERE " + name
                        + " IS NOT NULL ORDER BY 1")
                .stream()
                .map(row -> row.get(0))
                .filter(value ->
                        value.length() < 40 && !(date ? value.matches("0000.*|.*-00.*") : !text && value.contains("e")))
                .toList();
        Supplier<String> value = () -> {
            String some = values.isEmpty() || (!date && random.nextInt(4) == 0)
                    ? (date ? "2001-02-03" : text ? pick("a", "A ", "á", "") : pick("0", "-1", "1.5"))
                    : values.get(random.nextInt(values.size()));
            return text || date
                    ? "'" + some.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0") + "'"
                    : some;
        };
        return switch (random.nextInt(6)) {
            case 0 -> name + pick(" IN (", " NOT IN (") + value.get() + ", " + value.get() + ")";
            case 1 -> name + pick(" BETWEEN ", " NOT BETWEEN ") + value.get() + " AND " + value.get();
            case 2 ->
                text
                        ? name + pick(" LIKE ", " NOT LIKE ") + pick("'a%'", "'%_b%'", "'_'", "'%á'", "'%\\%%'")
                        : type.contains("int")
                                ? name + " % 3 " + pick("= 1", "<> 0", "< 0")
                                : value.get() + " < " + name;
            default -> name + pick(" = ", " <> ", " != ", " < ", " <= ", " > ", " >= ") + value.get();
        };
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
