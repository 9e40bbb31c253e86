package io.tidewire.replicator.model.schema;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * How a table is partitioned, in a form that is the same for every kind of server. Subpartitions are left out.
 *
 * @param method such as "range year d", or empty
 * @param partitions the name and the bounds of each
 */
public record Partitioning(String method, List<String> partitions) {
    static Partitioning parse(String clause) {
        Tokens in = new Tokens(clause, Syntax.DEFAULT);
        if (!in.accept("PARTITION", "BY")) {
            return new Partitioning("", List.of());
        }
        List<String> method = new ArrayList<>();
        while (!in.atEnd() && !in.sees("(")) {
            if (in.accept("ALGORITHM", "=")) {
                in.next();
            } else {
                method.add(in.next().value().toLowerCase(Locale.ROOT));
            }
        }
        List<String> expression = words(clause, in);
        // KEY () stands for the primary key, which some servers spell out.
        method.addAll(method.contains("key") ? List.of() : expression);
        int count = in.accept("PARTITIONS") ? Integer.parseInt(in.next().value()) : 1;
        while (!in.atEnd() && !in.sees("(", "PARTITION")) {
            in.skip();
        }
        return new Partitioning(
                String.join(" ", method),
                in.atEnd()
                        ? IntStream.range(0, count).mapToObj(i -> "p" + i).toList()
                        : in.group().items().stream()
                                .map(item -> partition(clause, item))
                                .toList());
    }

    private static String partition(String clause, Tokens in) {
        in.next();
        String name = Table.decode(in.next().value()).toLowerCase(Locale.ROOT);
        if (in.accept("VALUES", "LESS", "THAN")) {
            return name + " < " + String.join("", words(clause, in));
        }
        if (in.accept("VALUES", "IN") || in.sees("DEFAULT")) {
            return name + " in "
                    + String.join(
                            ",",
                            words(clause, in).stream()
                                    .filter(word -> !word.equals(","))
                                    .sorted()
                                    .toList());
        }
        return name;
    }

    /** Steps over one token or group. */
    private static List<String> words(String clause, Tokens in) {
        int start = in.peek().start();
        in.skip();
        return Expression.words(clause.substring(start, in.peek(-1).end())).stream()
                .map(word -> Table.decode(word)
                        .replaceFirst(" 00:00:00(\\.0*)?$", "")
                        .replaceFirst("^'", ""))
                .toList();
    }

    public boolean takesAnyRow() {
        return !method.matches("(range|list).*")
                || partitions.stream().anyMatch(partition -> partition.matches(".* (< maxvalue.*|in default)"));
    }

    @Override
    public String toString() {
        return method.isEmpty() ? "none" : method + ": " + String.join("; ", partitions);
    }
}
