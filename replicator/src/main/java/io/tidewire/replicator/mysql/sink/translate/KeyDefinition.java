package io.tidewire.replicator.mysql.sink.translate;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.List;
import java.util.stream.Stream;

/**
 * An index or constraint that a CREATE or ALTER declares.
 *
 * @param constraint the name after CONSTRAINT, or empty
 * @param name the name after the keywords, or empty
 * @param conditional whether it has IF NOT EXISTS
 * @param columns an empty name stands for an expression
 * @param parts the parentheses, with what is in them
 * @param rest the options, or what a foreign key refers to
 */
record KeyDefinition(
        Kind kind,
        String constraint,
        String name,
        boolean conditional,
        List<String> columns,
        String parts,
        Tokens rest,
        boolean hashed) {
    /** What it declares. */
    enum Kind {
        PRIMARY,
        UNIQUE,
        KEY,
        FULLTEXT,
        SPATIAL,
        VECTOR,
        FOREIGN,
        CHECK
    }

    private static final String[] KINDS = {
        "PRIMARY", "UNIQUE", "KEY", "INDEX", "FULLTEXT", "SPATIAL", "VECTOR", "FOREIGN", "CHECK"
    };

    static boolean startsAt(Tokens clause) {
        return clause.sees("CONSTRAINT") || (clause.peek().is(KINDS) && !clause.sees("CHECK", "PARTITION"));
    }

    static KeyDefinition parse(Draft draft, Tokens clause) {
        Tokens in = clause.copy();
        boolean named = in.accept("CONSTRAINT");
        boolean conditional = in.acceptCondition();
        String constraint =
                named && !in.peek().is("PRIMARY", "UNIQUE", "FOREIGN", "CHECK") ? draft.name(in.next()) : "";
        Token word = in.next();
        Kind kind = word.is("INDEX") ? Kind.KEY : Kind.valueOf(word.keyword());
        in.skipAny("KEY", "INDEX");
        conditional |= in.acceptCondition();
        String name = in.peek().is("(", "USING") ? "" : draft.name(in.next());
        boolean hashed = in.has("USING", "HASH");
        while (!in.atEnd() && !in.sees("(")) {
            in.next();
        }
        List<String> columns = kind == Kind.CHECK
                ? List.of()
                : in.copy().group().items().stream()
                        .map(part -> part.sees("(") ? "" : draft.name(part.peek()))
                        .toList();
        if (kind != Kind.CHECK
                && !draft.target.has(Feature.DESCENDING_INDEXES)
                && in.copy().group().has("DESC")) {
            draft.remark("the index on " + columns + " is ascending, as " + draft.target + " ignores DESC");
        }
        return new KeyDefinition(
                kind,
                constraint,
                name,
                conditional,
                columns,
                draft.takeExpression(in, kind == Kind.CHECK ? Expressions.Place.COLUMN : Expressions.Place.INDEX),
                in,
                hashed);
    }

    /** An index over whole columns. */
    static KeyDefinition of(Kind kind, String name, List<String> columns) {
        return of(kind, name, columns, columns.stream().map(Draft::quote).collect(joining(",", "(", ")")));
    }

    static KeyDefinition of(Kind kind, String name, List<String> columns, String parts) {
        return new KeyDefinition(kind, "", name, false, columns, parts, new Tokens("", Syntax.DEFAULT), false);
    }

    /** The keys that a column's own attributes declare. SERIAL counts as UNIQUE. */
    static List<KeyDefinition> of(ColumnDefinition column, Flavor source) {
        boolean unique = column.unique && !(column.primary && source.has(Quirk.PRIMARY_KEY_ABSORBS_UNIQUE));
        return Stream.of(Kind.PRIMARY, Kind.UNIQUE)
                .filter(kind -> kind == Kind.PRIMARY ? column.primary : unique)
                .map(kind -> of(kind, "", List.of(column.name)))
                .toList();
    }

    boolean isUnique() {
        return kind == Kind.PRIMARY || kind == Kind.UNIQUE;
    }

    /** A plain index on other {@code parts} of the same columns. */
    KeyDefinition asPlain(String otherName, String otherParts) {
        return new KeyDefinition(Kind.KEY, "", otherName, false, columns, otherParts, rest, false);
    }

    boolean isIndex() {
        return kind != Kind.FOREIGN && kind != Kind.CHECK;
    }
}
