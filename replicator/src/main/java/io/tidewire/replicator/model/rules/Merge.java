package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.model.schema.TableName;
import java.util.Locale;

/** One --merge rule. If the name of {@code to} is *, each shard keeps its name and changes only its database. */
public record Merge(Selection.Glob from, TableName to) {
    private static final String FORM = "a merge is pattern=database.table, such as shop_*.orders_*=shop.orders";

    public static Merge parse(String text) {
        String[] sides = text.split("=", -1);
        String[] to = sides[sides.length - 1].strip().split("\\.", -1);
        if (sides.length != 2 || !sides[0].contains(".") || to.length != 2 || to[0].isEmpty() || to[1].isEmpty()) {
            throw new IllegalArgumentException(FORM);
        }
        if (to[0].matches(".*[*?].*") || to[1].matches(".*[*?].+|.+[*?]|\\?")) {
            throw new IllegalArgumentException("a merge ends in one table, or in database.* to keep the tables' names");
        }
        if (Selection.isSystem(to[0].toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException("nothing can be merged into a system database");
        }
        return new Merge(Selection.Glob.parse(sides[0].strip()), new TableName(to[0], to[1]));
    }

    boolean keepsNames() {
        return to.name().equals("*");
    }

    TableName destinationOf(TableName shard) {
        return keepsNames() ? new TableName(to.database(), shard.name()) : to;
    }

    @Override
    public String toString() {
        return from + "=" + to;
    }
}
