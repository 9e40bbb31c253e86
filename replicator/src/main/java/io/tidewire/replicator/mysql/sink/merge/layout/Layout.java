package io.tidewire.replicator.mysql.sink.merge.layout;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Expression;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The definition that a merged table is to have. The names of the components are part of the stored format.
 *
 * @param origin the name of its last column, which says which shard a row comes from. Empty for none.
 * @param options its default collation, as SQL
 * @param droppedIds the ids of the columns that it has had. They are never used again.
 */
public record Layout(List<Slot> columns, List<Key> keys, String origin, String options, List<String> droppedIds) {
    /** A task's, a database's and a table's name, with a sign between each two. */
    private static final int ORIGIN_LENGTH = 3 * 64 + 2;

    /**
     * One column.
     *
     * @param id stands for the column whatever a shard or the merged table calls it. It is the column's first name in lower case,
     *     with a number if that was taken.
     * @param filling the {@link ColumnSpec#filling} that all rows of the shards without this column have. Empty if they differ.
     */
    public record Slot(String id, String name, ColumnSpec spec, String filling) {
        Slot named(String other) {
            return new Slot(id, other, spec, filling);
        }
    }

    /** One index, apart from the origin column. {@code parts} are its parentheses, with ids in place of column names. */
    public record Key(String kind, String name, String parts) {
        boolean isUnique() {
            return kind.equals("PRIMARY") || kind.equals("UNIQUE");
        }

        /** The same for two keys that differ only in their names. */
        String signature() {
            return kind + Expression.words(parts);
        }

        Key named(String other) {
            return new Key(kind, other, parts);
        }
    }

    public static Layout empty(String origin) {
        return new Layout(List.of(), List.of(), origin, "", List.of());
    }

    public Optional<Slot> slot(String id) {
        return columns.stream().filter(slot -> slot.id().equals(id)).findFirst();
    }

    /** Whether the table has each column of a shard's key as a unique key. */
    public boolean enforcesKeyOf(Form form) {
        List<String> key = form.table().key().stream().map(form.ids()::get).toList();
        return !key.isEmpty()
                && keys.stream()
                        .anyMatch(one -> one.isUnique()
                                && new Tokens(one.parts(), Syntax.DEFAULT)
                                        .toList().stream()
                                                .filter(token -> token.type() == Token.Type.QUOTED_NAME)
                                                .map(token -> Table.decode(token.value()))
                                                .toList()
                                                .equals(key));
    }

    /** Replaces each quoted name in some SQL, which has one char for each byte. */
    static String rename(String sql, UnaryOperator<String> names) {
        Tokens tokens = new Tokens(sql, Syntax.DEFAULT);
        SqlEditor editor = new SqlEditor(sql, tokens);
        tokens.toList().stream()
                .filter(token -> token.type() == Token.Type.QUOTED_NAME)
                .forEach(token -> editor.replace(token, quoted(names.apply(Table.decode(token.value())))));
        return editor.withComments();
    }

    static String quoted(String name) {
        return Table.encode(Sql.name(name));
    }

    private String withNames(String sql) {
        return rename(sql, id -> slot(id).map(Slot::name).orElse(id));
    }

    String clause(Slot slot) {
        return quoted(slot.name()) + " " + withNames(slot.spec().sql());
    }

    /**
     * The origin leads the primary key, so that a shard's rows lie together. It ends the other unique keys, so that they still
     * serve the application's searches.
     */
    String clause(Key key) {
        String parts = withNames(key.parts());
        if (key.kind().equals("PRIMARY")) {
            return "PRIMARY KEY " + (origin.isEmpty() ? parts : "(" + quoted(origin) + "," + parts.substring(1));
        }
        return (key.kind().equals("KEY") ? "" : key.kind() + " ") + "KEY " + quoted(key.name()) + " "
                + (origin.isEmpty() || !key.isUnique()
                        ? parts
                        : parts.substring(0, parts.length() - 1) + "," + quoted(origin) + ")");
    }

    String createSql(TableName name) {
        Stream<String> ownColumn = origin.isEmpty()
                ? Stream.empty()
                : Stream.of(quoted(origin) + " varchar(" + ORIGIN_LENGTH
                        + ") CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT ''");
        return Stream.of(
                        columns.stream().map(this::clause),
                        ownColumn,
                        keys.stream().map(this::clause))
                .flatMap(clauses -> clauses)
                .collect(joining(
                        ", ", "CREATE TABLE " + Table.encode(name.quoted()) + " (", ") ENGINE=InnoDB " + options));
    }
}
