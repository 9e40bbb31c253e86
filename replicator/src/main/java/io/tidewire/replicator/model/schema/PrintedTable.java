package io.tidewire.replicator.model.schema;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A CREATE TABLE as a server prints it, or as Tidewire has translated it, taken apart. SQL has one char for each byte.
 *
 * @param keys the indexes and constraints
 * @param options the table options, with the comments in which TiDB prints its own
 * @param partitioning the PARTITION BY clause, or empty
 */
public record PrintedTable(String head, List<Field> columns, List<Key> keys, String options, String partitioning) {
    /** A column's clause. Its {@code collation} is empty unless it holds text. */
    public record Field(String name, String sql, String collation) {
        private TableClauses.ColumnClause clause() {
            Tokens in = new Tokens(sql, Syntax.DEFAULT);
            return new TableClauses.ColumnClause(in.next(), null, false, in);
        }

        public ColumnType type() {
            return clause().type();
        }

        public boolean has(String... keywords) {
            return clause().definition().has(keywords);
        }

        /** The default as written. Empty if there is none, or if it is NULL. */
        public String defaultSql() {
            return clause().atDefault().sees("NULL") ? "" : slice(sql, clause().defaultValue());
        }

        /** The default, normalized: servers differ in quotes, parentheses, introducers and padding. */
        public String defaultValue() {
            return DefaultValues.normalized(clause());
        }

        /** What the column is generated from, in parentheses, or empty. */
        public String expression() {
            return groupAfter("AS");
        }

        /** The condition of the column's own CHECK, in parentheses, or empty. */
        public String check() {
            return groupAfter("CHECK");
        }

        private String groupAfter(String keyword) {
            Tokens in = clause().definition();
            return in.seek(keyword) && in.sees("(") ? slice(sql, TableClauses.passed(in, Tokens::skip)) : "";
        }

        /** The same column, for a table that may have another default collation. */
        public Field statingCollation() {
            Tokens in = clause().definition();
            ColumnType.parse(in);
            int end = in.peek(-1).end();
            return collation.isEmpty() || has("COLLATE") || has("CHARACTER", "SET")
                    ? this
                    : new Field(name, sql.substring(0, end) + " COLLATE " + collation + sql.substring(end), collation);
        }

        /** TiDB prints it in a comment. */
        public boolean isAutoRandom() {
            return sql.contains("/*T![auto_rand]");
        }
    }

    /**
     * The clause of an index or a constraint.
     *
     * @param kind PRIMARY, UNIQUE, KEY, FULLTEXT, SPATIAL, VECTOR, FOREIGN, CHECK or PERIOD
     * @param columns in lower case, with an empty name for an expression
     * @param parts the first parentheses, with what is in them
     */
    public record Key(String kind, String name, List<String> columns, String parts, String sql) {
        public boolean isIndex() {
            return !kind.matches("FOREIGN|CHECK|PERIOD");
        }

        public boolean isUnique() {
            return kind.matches("PRIMARY|UNIQUE");
        }

        public boolean has(String... keywords) {
            return new Tokens(sql, Syntax.DEFAULT).has(keywords);
        }

        public boolean isVisible() {
            return !has("INVISIBLE") && !has("IGNORED");
        }

        /** Whether no two rows that differ in this unique key can be equal in {@code other}. */
        public boolean implies(Key other) {
            return isUnique()
                    && other.columns.containsAll(columns)
                    && (!columns.contains("") || name.equalsIgnoreCase(other.name));
        }
    }

    /** {@code collations} are those of the server that takes this text. */
    public static PrintedTable parse(String sql, Collations collations) {
        Tokens in = new Tokens(sql, Syntax.DEFAULT);
        while (!in.atEnd() && !in.sees("(")) {
            in.next();
        }
        int start = in.peek().end();
        String head = sql.substring(0, in.peek().start());
        List<Tokens> items = in.group().items();
        Token close = in.peek(-1);
        Tokens tail = in.copy();
        String rest = sql.substring(close.end());
        String options = tail.seek("PARTITION", "BY")
                ? sql.substring(close.end(), tail.peek(-2).start()).replaceFirst("/\\*!\\d+\\s*$", "")
                : rest;
        String tableCollation = collationIn(in, collations).orElse("");
        List<Field> columns = new ArrayList<>();
        List<Key> keys = new ArrayList<>();
        for (int i = 0; i < items.size(); i++) {
            Tokens item = items.get(i);
            Token end = i + 1 < items.size() ? items.get(i + 1).peek(-1) : close;
            String clause = sql.substring(start, end.start()).trim();
            start = end.end();
            if (item.peek().type() == Token.Type.QUOTED_NAME) {
                String name = Table.decode(item.next().value());
                columns.add(new Field(
                        name,
                        clause,
                        ColumnType.parse(item.copy()).hasCollation()
                                ? collationIn(item, collations).orElse(tableCollation)
                                : ""));
            } else {
                keys.add(key(sql, item, clause));
            }
        }
        return new PrintedTable(
                head,
                columns,
                keys,
                options.trim(),
                rest.substring(options.length()).trim());
    }

    private static Optional<String> collationIn(Tokens clause, Collations collations) {
        return valueAfter(clause, "COLLATE")
                .or(() -> valueAfter(clause, "CHARACTER", "SET")
                        .or(() -> valueAfter(clause, "CHARSET"))
                        .flatMap(collations::defaultOf))
                .map(Collations::canonical);
    }

    private static Optional<String> valueAfter(Tokens clause, String... keywords) {
        Tokens in = clause.copy();
        boolean found = in.seek(keywords);
        in.accept("=");
        return Optional.of(in.peek().value()).filter(any -> found);
    }

    private static Key key(String sql, Tokens in, String clause) {
        String name = in.accept("CONSTRAINT") && !in.peek().is("CHECK", "FOREIGN")
                ? in.next().value()
                : "";
        String kind = in.next().keyword().replace("INDEX", "KEY");
        while (!in.atEnd() && !in.sees("(")) {
            Token token = in.next();
            name = name.isEmpty() && token.type() == Token.Type.QUOTED_NAME ? token.value() : name;
        }
        List<String> columns = in.copy().group().items().stream()
                .map(part ->
                        part.sees("(") ? "" : Table.decode(part.peek().value()).toLowerCase(Locale.ROOT))
                .toList();
        return new Key(
                kind,
                kind.equals("PRIMARY") ? kind : Table.decode(name),
                kind.equals("CHECK") ? List.of() : columns,
                slice(sql, TableClauses.passed(in, Tokens::skip)),
                clause);
    }

    private static String slice(String sql, List<Token> tokens) {
        return tokens.isEmpty()
                ? ""
                : sql.substring(
                        tokens.get(0).start(), tokens.get(tokens.size() - 1).end());
    }

    public Optional<Field> column(String name) {
        return columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .findFirst();
    }

    public List<Key> keys(String kind) {
        return keys.stream().filter(key -> key.kind().equals(kind)).toList();
    }

    public List<Key> indexes() {
        return keys.stream().filter(Key::isIndex).toList();
    }

    /** The checks that are enforced, those of columns too. */
    public List<Key> checks() {
        return Stream.concat(
                        columns.stream()
                                .filter(column -> !column.check().isEmpty())
                                .map(column -> new Key(
                                        "CHECK",
                                        column.name(),
                                        List.of(column.name()),
                                        column.check(),
                                        "CHECK " + column.check())),
                        keys("CHECK").stream().filter(key -> !key.has("NOT", "ENFORCED")))
                .toList();
    }

    /** The value of a numeric table option, such as AUTO_INCREMENT. The table's comment is not searched. */
    public Optional<BigInteger> option(String name) {
        Matcher value =
                Pattern.compile("\\b" + name + "=(\\d+)").matcher(options.replaceAll("(?s)'([^'\\\\]++|\\\\.)*+'", ""));
        return value.find() ? Optional.of(new BigInteger(value.group(1))) : Optional.empty();
    }

    /** The {@link Expression#fingerprint} of each expression and of the partitioning, with its counterpart in {@code held}. */
    public List<String> fingerprints(PrintedTable held) {
        List<String> found = new ArrayList<>();
        columns.stream()
                .filter(column -> !column.expression().isEmpty())
                .forEach(column -> held.column(column.name())
                        .ifPresent(
                                other -> found.add(Expression.fingerprint(column.expression(), other.expression()))));
        for (Key index : indexes()) {
            held.indexes().stream()
                    .filter(other ->
                            index.columns().contains("") && other.name().equalsIgnoreCase(index.name()))
                    .forEach(other -> found.add(Expression.fingerprint(index.parts(), other.parts())));
        }
        if (!partitioning.isEmpty()) {
            found.add(Expression.fingerprint(partitioning, held.partitioning));
        }
        return found;
    }

    public Partitioning partitions() {
        return Partitioning.parse(partitioning);
    }

    /** The whole statement. */
    public String sql() {
        return head
                + Stream.concat(columns.stream().map(Field::sql), keys.stream().map(Key::sql))
                        .collect(joining(",\n  ", "(\n  ", "\n) "))
                + options + "\n" + partitioning;
    }
}
