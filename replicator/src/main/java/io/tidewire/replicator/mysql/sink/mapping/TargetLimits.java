package io.tidewire.replicator.mysql.sink.mapping;

import io.tidewire.replicator.model.rules.Condition;
import io.tidewire.replicator.model.rules.Coverage;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.stop.StopCode;
import java.util.Optional;
import java.util.Set;

/** Rejects tables whose rows the target could not store or keep in sync, even if it accepts their definitions. */
public final class TargetLimits {
    /** The engines that store their own rows. Other engines read rows from elsewhere, or discard them. */
    private static final Set<String> ENGINES =
            Set.of("innodb", "myisam", "aria", "memory", "csv", "archive", "rocksdb", "tokudb");

    public static final String RAISE_ENTRY_LIMIT =
            "Raise tidb_txn_entry_size_limit with SET GLOBAL (before TiDB 7.6, txn-entry-size-limit in its configuration), and TiKV's raft-entry-max-size with it.";

    private TargetLimits() {}

    /** {@code table} may come from either server, but has the target's names. */
    public static void check(Table table, Router router, Coverage coverage, Flavor target) {
        checkSource(table);
        if (table.entry().kind() == Entry.Kind.SEQUENCE) {
            checkSequence(table.name(), target);
            return;
        }
        table.foreignKeys().stream()
                .filter(ForeignKey::cascades)
                .forEach(key -> checkCascade(router.normal(table.name()), key, router, coverage));
    }

    /** The part of {@link #check} that holds for any target. */
    public static void checkSource(Table table) {
        if (table.entry().kind() == Entry.Kind.VERSIONED) {
            throw versioned(table.name());
        }
        checkEngine(table.name(), table.entry().engine());
        for (Column column : table.columns()) {
            if (column.family() == Family.UNKNOWN) {
                throw new TableStop(
                        StopCode.TABLE_UNSUPPORTED,
                        table.name(),
                        "column " + column.name() + " has the unknown type " + column.type() + ".");
            }
        }
    }

    /** {@code entry} has the source's name. */
    public static void checkMerge(Entry entry, Router router) {
        TableName name = router.onTarget(entry.name());
        if (router.isShard(name) && entry.kind() != Entry.Kind.TABLE) {
            throw new TableStop(
                    StopCode.TABLE_UNSUPPORTED, name, "it matches a --merge, and only plain tables can be merged.");
        } else if (!router.isShard(name) && router.rules().merges().namesDestination(name)) {
            throw new TableStop(
                    StopCode.NAME_CONFLICT,
                    name,
                    "a --merge gives its name to a merged table. Merge it too, or rename it.");
        }
    }

    public static TableStop versioned(TableName table) {
        return new TableStop(
                StopCode.TABLE_UNSUPPORTED,
                table,
                "it is system-versioned, and Tidewire does not carry its history over.");
    }

    public static void checkSequence(TableName sequence, Flavor target) {
        if (!target.has(Feature.SEQUENCES)) {
            throw new TableStop(StopCode.TABLE_UNSUPPORTED, sequence, "it is a sequence, and " + target + " has none.");
        }
    }

    public static void checkEngine(TableName table, String engine) {
        if (!ENGINES.contains(engine)) {
            throw new TableStop(
                    StopCode.TABLE_UNSUPPORTED,
                    table,
                    "its engine '" + engine + "' does not hold its own rows, or is unknown to Tidewire.");
        }
    }

    /**
     * A sentence on why the rows of the source's table would mean something else in the target's table, if they would.
     *
     * @param original the target's table with the source's types, as its mapping gives them
     */
    public static Optional<String> columnDifference(Table source, Table original) {
        if (source.columns().size() != original.columns().size()) {
            return Optional.of("it has " + source.columns().size() + " columns on the source, but "
                    + original.columns().size() + " on the target.");
        }
        for (int i = 0; i < source.columns().size(); i++) {
            Column one = source.columns().get(i);
            Column other = original.columns().get(i);
            if (!one.name().equalsIgnoreCase(other.name())
                    || !isCompatible(one, other)
                    || (one.nullable() != other.nullable() && !one.generated())) {
                return Optional.of("column " + (i + 1) + " is " + describe(one) + " on the source, but "
                        + describe(other) + " on the target.");
            }
        }
        return Optional.empty();
    }

    private static boolean isCompatible(Column source, Column target) {
        boolean sameType = source.type().equals(target.type());
        return switch (source.family()) {
            case INTEGER -> sameType && source.unsigned() == target.unsigned();
            case DECIMAL -> sameType && source.precision() == target.precision() && source.scale() == target.scale();
            case BIT -> sameType && source.precision() == target.precision();
            case TEMPORAL -> sameType && source.scale() == target.scale();
            case TEXT, BINARY ->
                sameType
                        && (source.family() == Family.BINARY || source.charset().equals(target.charset()))
                        && (!source.type().matches(".*(char|binary)") || source.octets() == target.octets());
            case JSON -> sameType || target.type().equals("longtext");
            // A spatial value may be stored as its bytes.
            case OPAQUE ->
                sameType
                        || (!source.isAddress()
                                && (target.family() == Family.OPAQUE
                                        || target.type().equals("longblob")));
            default -> sameType;
        };
    }

    private static String describe(Column column) {
        return (column.name() + " " + column.declared() + " " + column.charset()).strip()
                + (column.nullable() ? "" : " NOT NULL");
    }

    /** Stops at a latin1 column that the target would not convert. Only a column that was created by hand can be latin1 there. */
    public static void checkTargetCharsets(Table table, Flavor target) {
        for (Column column : table.columns()) {
            if (target.has(Quirk.LATIN1_NOT_CONVERTED) && column.charset().equals("latin1")) {
                throw new TableStop(
                        StopCode.TABLE_DIFFERS,
                        table.name(),
                        "column " + column.name()
                                + " is latin1 on TiDB, which hands that to clients without converting it. Make it utf8mb4 there.");
            }
        }
    }

    /** The binlog has no rows for a cascade, so those rows are computed from the changes to the parent. */
    private static void checkCascade(TableName table, ForeignKey key, Router router, Coverage coverage) {
        TableName parent = router.normal(key.parent());
        if (!coverage.ignoredFor(table).containsAll(coverage.ignoredFor(parent))
                || !coverage.ignoredFor(parent).containsAll(coverage.ignoredFor(table))) {
            throw new TableStop(
                    StopCode.CASCADE_UNSUPPORTED,
                    table,
                    "changes cascade to it from " + parent + ", so both have to ignore the same events.");
        }

        if (router.isShard(table) || router.isShard(parent)) {
            throw new TableStop(
                    StopCode.CASCADE_UNSUPPORTED,
                    table,
                    "changes cascade to it from " + parent + ", and Tidewire does not"
                            + " work out cascades for merged tables.");
        }
        boolean setsFilteredColumn =
                (!key.onUpdate().equals(ForeignKey.RESTRICT) || key.onDelete().equals(ForeignKey.SET_NULL))
                        && router.filters().conditionOf(router.onSource(table)).stream()
                                .flatMap(Condition::columns)
                                .anyMatch(column -> key.columns().stream().anyMatch(column::equalsIgnoreCase));
        if (setsFilteredColumn
                || router.filters().conditionOf(router.onSource(parent)).isPresent()) {
            throw new TableStop(
                    StopCode.CASCADE_UNSUPPORTED,
                    table,
                    "changes cascade to it from " + parent + ", so neither that table"
                            + " nor a column that the cascade sets can have a --where.");
        }
        if (!coverage.has(parent)) {
            throw new TableStop(
                    StopCode.CASCADE_UNSUPPORTED,
                    table,
                    "changes cascade to it from " + key.parent() + ", which is not selected. Select both.");
        }
    }
}
