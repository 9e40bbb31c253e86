package io.tidewire.replicator.mysql.sink.merge.layout;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.ColumnType;
import io.tidewire.replicator.model.schema.Expression;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Widening;
import java.util.Locale;

/**
 * A column's definition, apart from its name. The names of the components are part of the stored format.
 *
 * @param sql one char for each byte. An expression in it has ids in place of column names.
 */
public record ColumnSpec(String sql, Column column) {
    private PrintedTable.Field field() {
        return new PrintedTable.Field("", "c " + sql, "");
    }

    /** Whether every value of {@code other} can be stored here, and is read back as a widening ALTER would leave it. */
    boolean holds(ColumnSpec other) {
        return holdsValuesOf(other) && (column.nullable() || !other.column.nullable());
    }

    boolean holdsValuesOf(ColumnSpec other) {
        return Expression.alike(field().expression(), other.field().expression())
                && Widening.holds(column, other.column);
    }

    /** An expression has other parentheses in a table that was copied than after an ALTER. */
    boolean isAlike(ColumnSpec other) {
        return column.charset().equals(other.column.charset()) && Expression.alike(sql, other.sql);
    }

    /** What a row gets that names no value for the column. Empty if that can differ from row to row. */
    String filling() {
        PrintedTable.Field field = field();
        String written = field.defaultSql();
        if (column.generated()) {
            return String.join(" ", Expression.words(field.expression()));
        } else if (column.updatesItself()
                || column.extra().contains("auto_increment")
                || column.family() == Family.OPAQUE) {
            return column.family() == Family.OPAQUE && column.nullable() && written.isEmpty() ? "NULL" : "";
        } else if (written.isEmpty()) {
            // Servers differ in the JSON that they make up.
            return column.nullable()
                    ? "NULL"
                    : column.family() == Family.JSON
                            ? ""
                            : "empty " + column.family()
                                    + column.labels().stream().limit(1).toList();
        }
        return written.matches("(?is)(_\\w+ ?|[bx])?'.*'|-?[\\d.e]+|0x\\p{XDigit}*")
                        && !written.toLowerCase(Locale.ROOT).contains("current_")
                ? field.defaultValue()
                : "";
    }

    /** This definition with the type of {@code other}. */
    ColumnSpec withTypeOf(ColumnSpec other) {
        return withType(other.sql.substring(0, other.typeEnd()), other.column);
    }

    ColumnSpec withType(String type, Column typed) {
        return new ColumnSpec(type + sql.substring(typeEnd()), changed(typed, column.nullable()));
    }

    private Column changed(Column typed, boolean nullable) {
        return new Column(
                "",
                typed.type(),
                typed.family(),
                typed.declared(),
                nullable,
                typed.octets(),
                typed.precision(),
                typed.scale(),
                typed.charset(),
                typed.collation(),
                column.extra(),
                column.expression());
    }

    private int typeEnd() {
        Tokens in = new Tokens(sql, Syntax.DEFAULT);
        ColumnType.parse(in);
        in.skipAny("UNSIGNED", "ZEROFILL");
        while (in.acceptCharset() || in.accept("COLLATE")) {
            in.next();
        }
        return in.peek(-1).end();
    }

    ColumnSpec nullable() {
        Tokens in = new Tokens(sql, Syntax.DEFAULT);
        return new ColumnSpec(
                in.seek("NOT", "NULL")
                        ? sql.substring(0, in.peek(-2).start())
                                + sql.substring(in.peek(-1).start())
                        : sql,
                changed(column, true));
    }
}
