package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.Charsets;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Reads a table's definition from a table map that was logged under binlog_row_metadata=FULL. */
final class LoggedTable {
    private static final int SET_LABELS = 5;
    private static final int ENUM_LABELS = 6;
    private static final int GEOMETRY_TYPE = 7;
    private static final int PRIMARY_KEY = 8;
    private static final int PRIMARY_KEY_WITH_PREFIXES = 9;
    private static final int LABEL_DEFAULT_CHARSET = 10;
    private static final int LABEL_COLUMN_CHARSET = 11;
    private static final List<String> GEOMETRIES = List.of(
            "geometry",
            "point",
            "linestring",
            "polygon",
            "multipoint",
            "multilinestring",
            "multipolygon",
            "geometrycollection");

    /** The columns that only the binlog shows: MariaDB's hashes of long unique keys, and Aliyun's row id. */
    private static final Pattern HIDDEN = Pattern.compile("DB_ROW_HASH_\\d+|__#alibaba_rds_row_id#__");

    private final TableMap map;
    private final Flavor source;
    private final Collations collations;
    private final Iterator<String> stringCollations;
    private final Iterator<String> labelCollations;
    private final Bytes signs;
    private final Bytes setLabels;
    private final Bytes enumLabels;
    private final Bytes geometries;
    private int numbers;

    LoggedTable(TableMap map, Flavor source, Collations collations) {
        this.map = map;
        this.source = source;
        this.collations = collations;
        stringCollations = map.stringCollations(source, collations).iterator();
        labelCollations = map.collations(
                        LABEL_DEFAULT_CHARSET, LABEL_COLUMN_CHARSET, LoggedTable::hasLabels, collations)
                .iterator();
        signs = map.field(TableMap.SIGNEDNESS);
        setLabels = map.field(SET_LABELS);
        enumLabels = map.field(ENUM_LABELS);
        geometries = map.field(GEOMETRY_TYPE);
    }

    private static boolean hasLabels(LoggedType type) {
        return type.code() == LoggedType.ENUM || type.code() == LoggedType.SET;
    }

    /** Empty if the map does not say enough. {@code guess} adds what no map has, such as display widths. Call it once. */
    Optional<Table> read(Table guess) {
        List<String> names = map.columnNames();
        if (names.size() != map.types().size() || !map.types().stream().allMatch(this::isDescribed)) {
            return Optional.empty();
        }
        List<Column> columns = new ArrayList<>();
        for (int i = 0; i < names.size() && !HIDDEN.matcher(names.get(i)).matches(); i++) {
            LoggedType type = map.types().get(i);
            Column logged = column(names.get(i), type, map.isNullable(i));
            columns.add(guess.column(logged.name())
                    .filter(known -> agrees(known, type, logged))
                    .map(known -> known.named(logged.name()))
                    .orElse(logged));
        }
        List<String> key = primaryKey().stream().map(names::get).toList();
        return Optional.of(new Table(
                guess.entry(),
                columns,
                key.isEmpty()
                        ? List.of()
                        : List.of(new Index("PRIMARY", true, key, Collections.nCopies(key.size(), 0L), "BTREE")),
                ""));
    }

    private boolean isDescribed(LoggedType type) {
        return switch (type.code()) {
            case LoggedType.OLD_TIME, LoggedType.OLD_DATETIME, LoggedType.OLD_TIMESTAMP -> false;
            case LoggedType.YEAR -> !source.has(Quirk.YEAR_SIGN_BIT_UNKNOWN);
            case LoggedType.ENUM, LoggedType.SET -> labelCollations.hasNext();
            case LoggedType.GEOMETRY -> geometries.remaining() > 0;
            default -> type.hasSign() ? signs.remaining() > 0 : !type.hasCharset(source) || stringCollations.hasNext();
        };
    }

    private static boolean agrees(Column known, LoggedType type, Column logged) {
        return type.fits(known)
                && known.nullable() == logged.nullable()
                && (known.isAddress()
                        ? logged.family() == Family.BINARY
                        : known.type().equals(logged.type())
                                && known.unsigned() == logged.unsigned()
                                && known.collation().equals(logged.collation())
                                && known.labels().equals(logged.labels()));
    }

    private Column column(String name, LoggedType type, boolean nullable) {
        String collation =
                hasLabels(type) ? labelCollations.next() : type.hasCharset(source) ? stringCollations.next() : "";
        boolean isText = !collation.isEmpty() && !collation.equals("binary");
        String charset = Collations.charsetOf(collation);
        boolean unsigned = type.hasSign() && (signs.from(numbers / 8).u8() & (0x80 >> (numbers++ % 8))) != 0;
        long octets = switch (type.code()) {
            case LoggedType.VARCHAR, LoggedType.STRING -> type.size();
            case LoggedType.COMPRESSED_VARCHAR -> type.size() - 1;
            case LoggedType.BLOB, LoggedType.COMPRESSED_BLOB -> (1L << (8 * type.size())) - 1;
            default -> 0;
        };
        String length = "(" + octets / (isText ? collations.width(charset) : 1) + ")";
        String declared = switch (type.code()) {
            case LoggedType.VARCHAR, LoggedType.COMPRESSED_VARCHAR -> (isText ? "varchar" : "varbinary") + length;
            case LoggedType.STRING -> (isText ? "char" : "binary") + length;
            case LoggedType.BLOB, LoggedType.COMPRESSED_BLOB -> type.blobSize() + (isText ? "text" : "blob");
            case LoggedType.ENUM -> "enum" + labels(enumLabels, charset);
            case LoggedType.SET -> "set" + labels(setLabels, charset);
            case LoggedType.GEOMETRY -> GEOMETRIES.get((int) geometries.packed());
            default -> type + (unsigned && type.code() != LoggedType.YEAR ? " unsigned" : "");
        };
        String bare = declared.split("[( ]", 2)[0];
        return new Column(
                name,
                bare,
                Family.of(bare),
                declared,
                nullable,
                octets,
                type.code() == LoggedType.DECIMAL || type.code() == LoggedType.BIT ? type.size() : 0,
                type.scale(),
                isText ? charset : "",
                isText ? collation : "",
                "",
                "");
    }

    private static String labels(Bytes in, String charset) {
        StringJoiner list = new StringJoiner(",", "(", ")");
        for (long count = in.packed(); count > 0; count--) {
            list.add(Sql.text(new String(in.bytes(in.packed()), Charsets.inJava(charset))));
        }
        return list.toString();
    }

    private List<Integer> primaryKey() {
        List<Integer> key = new ArrayList<>();
        for (Bytes in = map.field(PRIMARY_KEY); in.remaining() > 0; ) {
            key.add((int) in.packed());
        }
        for (Bytes in = map.field(PRIMARY_KEY_WITH_PREFIXES); in.remaining() > 0; in.packed()) {
            key.add((int) in.packed());
        }
        return key;
    }
}
