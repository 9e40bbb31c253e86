package io.tidewire.replicator.mysql.sink.state;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.support.EventBuffer;
import java.util.Map;
import java.util.Optional;

/** The table prepared_xa. */
public record XaRows(Session target, String task) implements StateStore.PreparedXa {
    private static final int PART_BYTES = 256 << 10;

    /** The part number of a row that only says that the source logged some of the writes as statements. */
    private static final int HAS_STATEMENTS = -1;

    private static final String OF_XID = " FROM tidewire.prepared_xa WHERE task = ? AND xid = ?";

    /** Stores at least one part, so that a transaction with no selected rows is still known when it commits. */
    @Override
    public void put(String xid, EventBuffer rows, boolean hasStatements) {
        if (hasStatements) {
            target.execute(
                    "INSERT INTO tidewire.prepared_xa VALUES (?, ?, ?, 'statements')", task, xid, HAS_STATEMENTS);
        }
        for (long at = 0; at == 0 || at < rows.size(); at += PART_BYTES) {
            target.execute(
                    "INSERT INTO tidewire.prepared_xa VALUES (?, ?, ?, ?)",
                    task,
                    xid,
                    at / PART_BYTES,
                    rows.read(at, (int) Math.min(PART_BYTES, rows.size() - at)));
        }
    }

    @Override
    public Optional<Boolean> read(String xid, EventBuffer into) {
        ResultRow found = target.row("SELECT MAX(part) + 1, MIN(part)" + OF_XID, task, xid);
        for (int part = 0; part < found.number(0); part++) {
            byte[] bytes = target.row("SELECT events" + OF_XID + " AND part = ?", task, xid, part)
                    .bytes(0);
            into.append(bytes, bytes.length);
        }
        return found.number(0) == 0 ? Optional.empty() : Optional.of(found.number(1) == HAS_STATEMENTS);
    }

    @Override
    public void remove(String xid) {
        target.execute("DELETE" + OF_XID, task, xid);
    }

    @Override
    public void clear() {
        target.execute("DELETE FROM tidewire.prepared_xa WHERE task = ?", task);
    }

    /** Each prepared transaction, with whether it has changes to the task's tables. */
    public Map<String, Boolean> changesByXid() {
        return target
                .query("SELECT xid, MAX(events <> '') FROM tidewire.prepared_xa WHERE task = ? GROUP BY xid", task)
                .stream()
                .collect(toMap(row -> row.text(0), row -> row.number(1) == 1));
    }
}
