package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A table map event: the columns of the rows that follow, as far as the source states them. */
final class TableMap {
    static final int SIGNEDNESS = 1;
    private static final int DEFAULT_CHARSET = 2;
    private static final int COLUMN_CHARSET = 3;
    static final int COLUMN_NAME = 4;

    private final List<LoggedType> types = new ArrayList<>();
    private final BitSet nullable;
    private final Map<Integer, Bytes> optional = new HashMap<>();

    TableMap(Event event) {
        Bytes body = event.body();
        readName(body);
        Bytes codes = body.slice(body.packed());
        Bytes metadata = body.slice(body.packed());
        while (codes.remaining() > 0) {
            types.add(LoggedType.read(codes.u8(), metadata));
        }
        nullable = body.bitmap(types.size());
        while (body.remaining() > 0) {
            optional.put(body.u8(), body.slice(body.packed()));
        }
    }

    /** The number by which row events name their table map. */
    static long tableId(Event mapOrRows) {
        return mapOrRows.body().little(6);
    }

    static TableName name(Event event) {
        return readName(event.body());
    }

    static TableName readName(Bytes body) {
        body.skip(8);
        String database = body.utf8(body.u8());
        body.skip(1);
        String table = body.utf8(body.u8());
        body.skip(1);
        return new TableName(database, table);
    }

    /** None unless the source has binlog_row_metadata=FULL. */
    List<String> columnNames() {
        List<String> names = new ArrayList<>();
        for (Bytes in = field(COLUMN_NAME); in.remaining() > 0; ) {
            names.add(in.utf8(in.packed()));
        }
        return names;
    }

    List<LoggedType> types() {
        return types;
    }

    /** A sentence on the first difference between this table map and the schema history, if there is one. */
    Optional<String> disagreement(Flavor source, Collations collations, Table table) {
        List<Column> columns = table.columns();
        int hidden = hashColumns(source, table) + (hasHiddenRowId(source, table) ? 1 : 0);
        if (types.size() != columns.size() + hidden) {
            return Optional.of("the binlog's table map has " + (types.size() - hidden)
                    + " columns, but the task knows of " + columns.size() + ".");
        }
        List<String> names = columnNames();
        Bytes signs = field(SIGNEDNESS);
        List<String> charsets = charsets(source, collations);
        boolean outerJoined =
                source.has(Quirk.OUTER_JOIN_MAPS_ALL_NULLABLE) && nullable.nextClearBit(0) >= columns.size();
        int numbers = 0;
        int strings = 0;
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            LoggedType type = types.get(i);
            if (!type.fits(column)) {
                return differs(column, type.toString(), column.declared());
            }
            if (nullable.get(i) != column.nullable() && !column.generated() && !outerJoined) {
                return differs(column, nullable.get(i) ? "NULL" : "NOT NULL", column.nullable() ? "NULL" : "NOT NULL");
            }
            String name = i < names.size() ? names.get(i) : column.name();
            if (!name.equalsIgnoreCase(column.name())) {
                return differs(column, "named " + name, "named " + column.name());
            }
            if (type.code() == LoggedType.YEAR && source.has(Quirk.YEAR_SIGN_BIT_UNKNOWN)) {
                signs.skip(signs.remaining()); // The later bits cannot be matched with their columns.
            }
            if (type.hasSign() && signs.remaining() > 0) {
                boolean unsigned = (signs.from(numbers / 8).u8() & (0x80 >> (numbers % 8))) != 0;
                numbers++;
                if (column.family() == Family.INTEGER && unsigned != column.unsigned()) {
                    return differs(column, unsigned ? "unsigned" : "signed", column.declared());
                }
            }
            if (type.hasCharset(source) && !charsets.isEmpty()) {
                String charset = charsets.get(strings++);
                String known = column.family() == Family.TEXT ? column.charset() : "binary";
                if (column.family() != Family.OPAQUE && !charset.equals(known)) {
                    return differs(column, charset, known);
                }
            }
        }
        return Optional.empty();
    }

    private static Optional<String> differs(Column column, String logged, String known) {
        return Optional.of("column " + column.name() + " is " + logged
                + " in the binlog's table map, but the task knows it as " + known + ".");
    }

    /** On a server without this quirk, an extra BIGINT means that the schema history lacks a column. */
    private boolean hasHiddenRowId(Flavor source, Table table) {
        return source.has(Quirk.HIDDEN_ROW_ID)
                && types.size() == table.columns().size() + 1
                && types.get(types.size() - 1).code() == LoggedType.LONGLONG
                && table.indexes().stream().noneMatch(index -> index.name().equals("PRIMARY"));
    }

    /** MariaDB enforces a long unique key by a hash column at the end, which only the binlog shows. */
    private static int hashColumns(Flavor source, Table table) {
        if (!source.has(Feature.LONG_UNIQUE_KEYS) || table.entry().engine().equals("memory")) {
            return 0;
        }
        return (int) table.indexes().stream()
                .filter(index -> index.method().equals("HASH"))
                .count();
    }

    /** The character set of each string column, or none if the source does not log them. */
    private List<String> charsets(Flavor source, Collations collations) {
        return stringCollations(source, collations).stream()
                .map(Collations::charsetOf)
                .toList();
    }

    List<String> stringCollations(Flavor source, Collations collations) {
        return collations(DEFAULT_CHARSET, COLUMN_CHARSET, type -> type.hasCharset(source), collations);
    }

    /** The collations of some columns, which the source logs either as a default with exceptions, or one by one. */
    List<String> collations(int defaultTag, int eachTag, Predicate<LoggedType> counts, Collations collations) {
        List<Long> ids = new ArrayList<>();
        Bytes exceptions = field(defaultTag);
        if (exceptions.remaining() > 0) {
            ids.addAll(Collections.nCopies((int) types.stream().filter(counts).count(), exceptions.packed()));
            while (exceptions.remaining() > 0) {
                ids.set((int) exceptions.packed(), exceptions.packed());
            }
        }
        for (Bytes each = field(eachTag); each.remaining() > 0; ) {
            ids.add(each.packed());
        }
        return ids.stream().map(id -> collations.name(id.intValue())).toList();
    }

    boolean isNullable(int column) {
        return nullable.get(column);
    }

    Bytes field(int tag) {
        return optional.getOrDefault(tag, new Bytes(new byte[0])).from(0);
    }
}
