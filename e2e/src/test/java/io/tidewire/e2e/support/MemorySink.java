package io.tidewire.e2e.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Destination;
import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.source.ScratchSchemas;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A sink without tables, which notes what it gets. Its state outlasts a run, as a durable sink's does. */
public final class MemorySink implements Destination, Destination.Lease, Sink, Loader {
    private final MemoryStore store;
    private final SourceServer scratch;
    private final List<String> received = new ArrayList<>();

    /** The scratch server is of the source's kind, and works out what each DDL does. */
    public MemorySink(String task, String scratchUrl) {
        store = new MemoryStore(task);
        try (Session session = SourceServer.connect(ServerUrl.parse(scratchUrl))) {
            scratch = new SourceServer(ServerUrl.parse(scratchUrl), session);
        }
    }

    /** A line for each row and DDL since the last call. A value stands with the name, type and character set of its column. */
    public List<String> take() {
        List<String> lines = List.copyOf(received);
        received.clear();
        return lines;
    }

    private synchronized void note(String what, Table table, Row row) {
        received.add(IntStream.range(0, table.columns().size())
                .mapToObj(i -> {
                    Column column = table.columns().get(i);
                    String value = row.get(i) instanceof byte[] bytes
                            ? new String(bytes, column.charset().equals("latin1") ? ISO_8859_1 : UTF_8)
                            : "NULL";
                    return (column.name() + " " + column.type() + (column.unsigned() ? " unsigned" : "") + " "
                                            + column.charset())
                                    .strip()
                            + "="
                            + (column.family() == Family.ENUM
                                    ? column.labels().get(Integer.parseInt(value) - 1)
                                    : value);
                })
                .collect(joining(", ", what + " " + table.name().name() + ": ", "")));
    }

    @Override
    public Lease acquire(ChangeSource source, Consumer<StoredTask> whileDraining) {
        return this;
    }

    @Override
    public void abandon(String cause) {}

    @Override
    public void close() {}

    @Override
    public StateStore store() {
        return store;
    }

    @Override
    public boolean foldsCase() {
        return false;
    }

    @Override
    public Sink sink(TaskTables tables) {
        return this;
    }

    @Override
    public SchemaResolver resolver(TaskTables tables) {
        return new ScratchSchemas(scratch, "scratch_" + store.task() + "_", tables);
    }

    @Override
    public Audit audit() {
        return new NoAudit();
    }

    @Override
    public ChangeWriter writer(boolean rowByRow) {
        return new ChangeWriter() {
            @Override
            public void write(RowChange change) {
                note(
                        change.before() == null ? "insert" : change.after() == null ? "delete" : "update",
                        change.table(),
                        change.after() == null ? change.before() : change.after());
            }

            @Override
            public Optional<Obstacle> finish() {
                return Optional.empty();
            }
        };
    }

    @Override
    public void apply(Ddl ddl, Consumer<Recopy> requestCopy) {
        received.add(ddl.statement().kind().name());
    }

    @Override
    public Loader loader() {
        return this;
    }

    @Override
    public SourceReader.Options readOptions() {
        return new SourceReader.Options(1, true, true, false);
    }

    @Override
    public long chunkBytes() {
        return 1 << 20;
    }

    @Override
    public long largestRow() {
        return 1 << 20;
    }

    @Override
    public Creation plan(
            List<Table> tables, Map<TableName, SourceStatement> views, Set<TableName> replaced, boolean keepsOld) {
        return new Creation() {
            @Override
            public void prepare(List<Database> databases) {}

            @Override
            public Set<TableName> create() {
                return Set.of();
            }
        };
    }

    @Override
    public TableWriter open(Table table) {
        return () -> chunk -> chunk.forEach(row -> note("copy", table, row));
    }

    private static final class NoAudit implements Audit {
        @Override
        public void inspect(List<Transaction> transactions) {}

        @Override
        public void requestComparison(String reason) {
            throw new AssertionError(reason);
        }

        @Override
        public void poll(boolean complete, boolean urgent) {}

        @Override
        public boolean isSettled() {
            return true;
        }

        @Override
        public void close() {}
    }
}
