package io.tidewire.replicator.kafka;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.kafka.canal.DdlMessages;
import io.tidewire.replicator.kafka.canal.Stamp;
import io.tidewire.replicator.kafka.client.Outbox;
import io.tidewire.replicator.kafka.state.KafkaStore;
import io.tidewire.replicator.kafka.state.StoredState;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.Snapshot;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a copy's rows as inserts. There is one reader, so a range's messages can share a Kafka transaction with the record that the
 * range is done.
 */
final class KafkaLoader implements Loader {
    static final SourceReader.Options READING = new SourceReader.Options(1, false, true, true);

    private static final Logger LOG = LoggerFactory.getLogger(KafkaLoader.class);

    /** For each table of which consumers may have rows: where its messages go. */
    private static final String SENT = "sent/";

    private static final String ZONE = "zone";

    private final KafkaTarget target;
    private final KafkaDestination.Source source;
    private final Router router;
    private final Feed feed;
    private final Outbox outbox;
    private final KafkaStore store;
    private final TaskTables tables;

    /** The definitions that are announced when their tables become empty. */
    private final Map<TableName, Table> planned = new HashMap<>();

    private List<Database> plannedDatabases = List.of();
    private Map<TableName, Table> adopted = Map.of();

    KafkaLoader(
            KafkaTarget target,
            KafkaDestination.Source source,
            Feed feed,
            Outbox outbox,
            KafkaStore store,
            TaskTables tables) {
        this.target = target;
        this.source = source;
        this.feed = feed;
        this.outbox = outbox;
        this.store = store;
        this.tables = tables;
        router = source.changes().router();
        store.onState(this::announce);
        StoredTask stored = store.read();
        if (stored.position().or(stored::copiedAt).isPresent()) {
            requireSameMessages();
        }
    }

    private String placeOf(TableName name) {
        return target.placement().describe(router.onSource(name), name);
    }

    private void requireSameMessages() {
        Stream.concat(
                        store
                                .get(ZONE)
                                .filter(zone -> !zone.equals(
                                        target.timestampZone().normalized().getId()))
                                .map(zone -> "TIMESTAMP values in the zone " + zone)
                                .stream(),
                        tables.owned().stream()
                                .filter(tables::follows)
                                .flatMap(name -> store
                                        .get(StoredState.keyOf(SENT, name))
                                        .filter(place -> !place.equals(placeOf(name)))
                                        .map(place -> name + " to " + place)
                                        .stream()))
                .findFirst()
                .ifPresent(old -> {
                    throw new StopException(
                            StopCode.RULES_CHANGED,
                            "Task " + store.task() + " has sent " + old + ", which cannot change for it. "
                                    + Remedies.startOver(store.task()));
                });
    }

    boolean isView(TableName name) {
        return tables.schema(name).filter(schema -> !schema.hasRows()).isPresent();
    }

    boolean wasSent(TableName name) {
        return store.get(StoredState.keyOf(SENT, name)).isPresent();
    }

    /** Records in the open transaction that consumers have dropped a table. */
    void forget(TableName name) {
        store.put(StoredState.keyOf(SENT, name), null);
    }

    /** Stops the task at a table that cannot be sent. */
    void requireUsable(Table table) {
        source.limits().accept(table);
        feed.routeOf(table);
    }

    /** The messages commit with the table's new state, and so exactly once. */
    private void announce(TableName name, TableState state) {
        Table table = state.status() == TableState.Status.EMPTY ? planned.remove(name) : null;
        if (table != null) {
            Stamp now = feed.now();
            plannedDatabases.forEach(database -> feed.send(
                    DdlMessages.create(router.onTarget(database.name()), database.collation()), List.of(), now));
            plannedDatabases = List.of();
            boolean again = wasSent(name);
            if (again && !target.sendsDdl()) {
                LOG.warn(
                        "{} is sent again as inserts. Without DDL messages, nothing tells consumers to drop its old rows",
                        name);
            } else if (again) {
                feed.send(DdlMessages.drop(name), List.of(), now);
            }
            feed.send(DdlMessages.create(source.changes().parser(), table), List.of(), now);
            if (again && table.entry().kind() == Entry.Kind.TABLE) {
                feed.send(DdlMessages.truncate(name), List.of(), now);
            }
        }
        if (table != null || (state.status() == TableState.Status.STREAMING && adopted.containsKey(name))) {
            noteSent(name);
        }
    }

    /** Records in the open transaction that consumers have a table. */
    void noteSent(TableName name) {
        store.put(StoredState.keyOf(SENT, name), placeOf(name));
        store.put(ZONE, target.timestampZone().normalized().getId());
        feed.pin(name);
    }

    @Override
    public SourceReader.Options readOptions() {
        return READING;
    }

    @Override
    public long chunkBytes() {
        return 1 << 20;
    }

    @Override
    public long largestRow() {
        return Integer.MAX_VALUE;
    }

    @Override
    public Creation plan(
            List<Table> created, Map<TableName, SourceStatement> views, Set<TableName> replaced, boolean keepsOld) {
        boolean afresh = store.read().position().or(store.read()::copiedAt).isEmpty();
        created.forEach(this::requireUsable);
        planned.clear();
        created.forEach(table -> planned.put(router.onTarget(table.name()), table));
        return new Creation() {
            @Override
            public void prepare(List<Database> databases) {
                plannedDatabases = databases;
            }

            @Override
            public void record() {
                if (afresh) {
                    feed.forgetPartitions();
                    store.put(ZONE, null);
                    store.put(DdlSender.LAST, null);
                }
                for (TableName gone : replaced.stream()
                        .filter(name -> wasSent(name) && !planned.containsKey(name))
                        .toList()) {
                    feed.send(DdlMessages.drop(gone), List.of(), feed.now());
                    forget(gone);
                }
            }

            @Override
            public Set<TableName> create() {
                return Set.of();
            }
        };
    }

    /** The definitions are taken as they are now, so the tables must have had no DDL since the starting point. */
    @Override
    public Set<TableName> adopt() {
        List<Table> found = LiveSchemas.definitions(source.changes(), source.pace(), any -> true)
                .tables();
        found.forEach(this::requireUsable);
        adopted = found.stream().collect(toMap(table -> router.onTarget(table.name()), table -> table));
        return adopted.keySet();
    }

    /** See {@link Sink#describe}. It knows only the tables that have no schema history yet. */
    Optional<TableSchema> describe(TableName name) {
        if (tables.schema(name).isPresent()) {
            return Optional.empty();
        }
        if (adopted.isEmpty()) {
            adopt();
        }
        // Where the binlog describes its columns, it corrects a definition that a later DDL has changed.
        return Optional.ofNullable(adopted.get(name))
                .map(table -> new TableSchema(
                        target.schemaServer().isEmpty() ? table.asGuess() : table,
                        router.onTarget(table.foreignKeys())));
    }

    @Override
    public TableWriter open(Table table) {
        boolean inOnePiece = !tables.state(router.onTarget(table.name())).takesRows();
        boolean mayPause = inOnePiece && !tables.isInFirstCopy();
        return () -> {
            store.dropStray();
            return new RangeSender(feed.routeOf(table), inOnePiece, mayPause);
        };
    }

    /** A table in one piece starts again with a TRUNCATE after any failure, so its rows may commit early. */
    private final class RangeSender implements RangeWriter {
        private final Feed.Route route;
        private final boolean inOnePiece;
        private final boolean mayPause;
        private final RowMessages messages = new RowMessages(feed);
        private final Stamp stamp = feed.now();

        RangeSender(Feed.Route route, boolean inOnePiece, boolean mayPause) {
            this.route = route;
            this.inOnePiece = inOnePiece;
            this.mayPause = mayPause;
        }

        @Override
        public void write(List<Row> chunk) {
            store.setStray(true);
            chunk.forEach(row -> messages.add(route, null, row, 0, stamp));
            messages.flush();
            if (inOnePiece && outbox.isOld()) {
                commit();
            }
        }

        @Override
        public void flush() {
            if (mayPause) {
                commit();
            }
        }

        /** It is called only for a range that has been read to its end. The next commit records that. */
        @Override
        public void check(Snapshot.TableReader reader, KeyRange range) {
            store.setStray(false);
            feed.record();
        }

        private void commit() {
            store.setStray(false);
            store.transact(feed::record);
        }
    }
}
