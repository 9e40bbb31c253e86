package io.tidewire.replicator.target;

import io.tidewire.replicator.schema.Column;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.Family;
import io.tidewire.replicator.schema.ForeignKey;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.Flavor;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.source.Source;
import java.util.Set;

/** The tables whose rows a target would not hold, or not keep in step, although it may accept their definitions. */
public final class TargetLimits {
    /** The engines that hold their own rows. Others read them from elsewhere, or discard them. */
    private static final Set<String> ENGINES =
            Set.of("innodb", "myisam", "aria", "memory", "csv", "archive", "rocksdb", "tokudb");

    private TargetLimits() {}

    /** Takes the definition from either server. */
    public static void check(Table table, Source source, Session target) {
        checkKind(table.entry(), target.flavor());
        if (table.entry().kind() == Entry.Kind.SEQUENCE) {
            return;
        }
        table.columns().forEach(column -> checkColumn(table.name(), column, target.flavor()));
        table.foreignKeys().stream()
                .filter(ForeignKey::cascades)
                .forEach(key -> checkCascade(table, key, source, target));
    }

    private static void checkKind(Entry entry, Flavor target) {
        if (entry.kind() == Entry.Kind.VERSIONED) {
            throw new TableStop(entry.name(), "it is system-versioned, and Tidewire does not carry its history over.");
        }
        if (entry.kind() == Entry.Kind.SEQUENCE && target != Flavor.MARIADB) {
            throw new TableStop(entry.name(), "it is a sequence, whose state " + target + " cannot take from MariaDB.");
        }
        if (!ENGINES.contains(entry.engine())) {
            throw new TableStop(
                    entry.name(),
                    "its engine '" + entry.engine() + "' does not hold its own rows, or is unknown to Tidewire.");
        }
    }

    private static void checkColumn(TableName table, Column column, Flavor target) {
        if (column.family() == Family.UNKNOWN) {
            throw new TableStop(table, "column " + column.name() + " has the unknown type " + column.type() + ".");
        }
        if (target == Flavor.TIDB && column.family() == Family.OPAQUE) {
            throw new TableStop(table, "TiDB cannot hold column " + column.name() + " of type " + column.type() + ".");
        }
        if (target == Flavor.TIDB && column.charset().equals("latin1")) {
            throw latin1(table, column.name());
        }
    }

    public static TableStop latin1(TableName table, String column) {
        return new TableStop(
                table,
                "column " + column + " is latin1, which TiDB hands to clients without converting it,"
                        + " so they would read other text. Convert it to utf8mb4 on the source.");
    }

    /** The binlog has no rows for a cascade, so the target's own foreign key has to do exactly the same. */
    private static void checkCascade(Table table, ForeignKey key, Source source, Session target) {
        if (!source.selection().has(source.normal(key.parent()))) {
            throw new TableStop(
                    table.name(),
                    "changes cascade to it from " + key.parent() + ", which is not selected. Select both.");
        }
        if (target.flavor() != Flavor.TIDB) {
            return;
        }
        if (!target.variable("tidb_enable_foreign_key").equals("ON")) {
            throw new TableStop(
                    table.name(),
                    "changes cascade to it, and this TiDB does not enforce foreign keys."
                            + " Run SET GLOBAL tidb_enable_foreign_key=ON, on TiDB 6.6 or later.");
        }
        if (key.updatesChildRows() && table.columns().stream().anyMatch(Column::updatesItself)) {
            throw new TableStop(
                    table.name(),
                    "updates cascade to it, and TiDB would then move its"
                            + " ON UPDATE CURRENT_TIMESTAMP column, which the source leaves alone.");
        }
    }
}
