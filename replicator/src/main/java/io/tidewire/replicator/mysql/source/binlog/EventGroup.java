package io.tidewire.replicator.mysql.source.binlog;

import io.tidewire.replicator.model.change.LeftOut;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.support.EventBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The event group that is being read, until it ends and becomes a {@link Transaction}. */
final class EventGroup {
    private final String server;
    private final String where;
    private final String gtid;
    private final List<SourceStatement> statements = new ArrayList<>();
    private final EventBuffer rows = new EventBuffer();
    private final Set<TableName> tables = new HashSet<>();
    private final Set<Object> namedInWrites = new HashSet<>();
    private final Map<Long, Optional<TableName>> selectedById = new HashMap<>();
    private final Map<String, Long> savepoints = new HashMap<>();

    /** Whether the group ends with a commit. Otherwise it ends with its first statement. */
    boolean begun;

    /** Whether the group only starts, or rolls back, an ALTER that MariaDB logs in two phases. */
    boolean withoutEffect;

    EventGroup(String server, String file, long offset, String gtid) {
        this.server = server;
        this.gtid = gtid;
        where = file + ":" + offset + (gtid.isEmpty() ? "" : " (GTID " + gtid + ")");
    }

    String where() {
        return where;
    }

    void addTableMap(Event event, MappedNames names) {
        Optional<TableName> selected = names.selected(event);
        selectedById.put(TableMap.tableId(event), selected);
        if (selected.isPresent()) {
            Event kept = names.keptMap(event);
            rows.add(kept.data(), kept.start(), kept.length());
        }
    }

    void addRows(Event event, MappedNames names) {
        Optional<TableName> table = selectedById.get(TableMap.tableId(event));
        if (table == null) {
            if (!RowsEvent.isPlaceholder(event)) {
                throw Bytes.malformed("rows without a table map");
            }
        } else if (table.isPresent()) {
            tables.add(table.get());
            Event kept = names.keptRows(event);
            rows.add(kept.data(), kept.start(), kept.length());
        }
    }

    void addStatement(SourceStatement statement) {
        if (statement.isStatementFormatWrite()) {
            // Only the tables and functions that such statements name matter, and a transaction may have millions.
            if (namedInWrites.addAll(Stream.concat(statement.tables().stream(), statement.words().stream())
                    .toList())) {
                statements.add(statement);
            }
        } else if (rows.size() > 0 && statement.changesSelection()) {
            throw Bytes.malformed("DDL after rows in one transaction");
        } else if (!withoutEffect) {
            LeftOut.requireStillDropped(statement);
            statements.add(statement);
        }
    }

    void savepoint(SourceStatement statement) {
        savepoints.put(savepointName(statement), rows.size());
    }

    /** A savepoint that was set before the transaction's first change may be missing from the log. */
    void rollBackTo(SourceStatement statement) {
        rows.truncate(savepoints.getOrDefault(savepointName(statement), 0L));
    }

    /** The server writes the name in UTF-8, and compares it without case or accents. */
    private static String savepointName(SourceStatement statement) {
        String name = Table.decode(statement.classified().names().get(0).name());
        return java.text.Normalizer.normalize(name, java.text.Normalizer.Form.NFD)
                .replaceAll("\\p{M}", "")
                .toUpperCase(Locale.ROOT);
    }

    /** Rows of non-transactional tables are logged in groups of their own, so a rollback undoes every row of this group. */
    void rollBack() {
        rows.truncate(0);
    }

    void discard() {
        rows.close();
    }

    Transaction end(EventStream stream, Event last, Transaction.Ending ending, String xid) {
        return new Transaction(
                where,
                gtid,
                server,
                stream.file(),
                stream.offset(),
                last.epochSeconds(),
                statements,
                rows,
                tables,
                ending,
                xid);
    }
}
