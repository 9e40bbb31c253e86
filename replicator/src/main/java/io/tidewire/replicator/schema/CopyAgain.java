package io.tidewire.replicator.schema;

import io.tidewire.replicator.server.StopException;
import java.util.List;

/** The binlog cannot bring these tables to the source's state, so they have to be copied again. */
public final class CopyAgain extends StopException {
    private final transient List<TableName> tables;

    /** The reason is a clause without a full stop. */
    public CopyAgain(List<TableName> tables, String reason) {
        super(reason);
        this.tables = List.copyOf(tables);
    }

    public CopyAgain(TableName table, String reason) {
        this(List.of(table), reason);
    }

    public List<TableName> tables() {
        return tables;
    }
}
