package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.ReadSession;
import java.io.Reader;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** Transactional tables, read in consistent snapshots and patched to the end of their window. */
record InnodbSnapshot(
        Snapshots.Started started, Function<Table, RowSelect> selects, long largestRow, boolean readsArrivals)
        implements Snapshot {
    @Override
    public Position position() {
        return started.position();
    }

    @Override
    public boolean shows(Table table) {
        return started.patchOf(table).isPresent();
    }

    @Override
    public List<RowChange> arrivals(Table table) {
        return started.patchOf(table).orElseThrow().arrivals();
    }

    @Override
    public List<Reader> readers() {
        return started.sessions().stream()
                .<Reader>map(session -> table -> new SourceRows(
                        session, table, started.patchOf(table).orElseThrow(), selects.apply(table), readsArrivals))
                .toList();
    }

    @Override
    public boolean expireAfter(Duration time) {
        started.sessions()
                .forEach(session -> session.endAfter(time, "Tidewire has ended a snapshot that was getting old"));
        return started.sessions().stream().allMatch(ReadSession::isConnected);
    }

    @Override
    public void abandon() {
        started.sessions().forEach(session -> session.abandon("the copy has stopped"));
    }

    @Override
    public void close() {
        started.sessions().forEach(ReadSession::endSnapshot);
    }
}
