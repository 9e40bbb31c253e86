package io.tidewire.replicator.kafka.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.kafka.client.Outbox;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.change.Obstacle;
import io.tidewire.replicator.model.change.PartlyApplied;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TableState;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.EventBuffer;
import io.tidewire.replicator.support.Records;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A task's state, in memory and in its topic. What changes commits in one Kafka transaction with the messages that were sent meanwhile. */
public final class KafkaStore implements StateStore, StateStore.Tables, StateStore.PreparedXa {
    private static final String PARTS = "parts";
    private static final String INSPECTED_AT = "inspected-at";
    private static final String XA = "xa/";
    private static final int XA_CHUNK = 256 << 10;

    private final StoredState state;
    private final String topic;
    private final Outbox outbox;
    private final Presence presence;

    /** The values before the open transaction, of the keys that it has changed. */
    private final Map<String, Optional<String>> undo = new LinkedHashMap<>();

    private Optional<RecopyRequest> startAnew;
    private BiConsumer<TableName, TableState> onState = (name, next) -> {};
    private boolean hasStrayMessages;
    private int depth;

    /** {@code outbox} has fenced the task's earlier producers. */
    public KafkaStore(String task, String topic, Outbox outbox, Presence presence) {
        this.topic = topic;
        this.outbox = outbox;
        this.presence = presence;
        state = new StoredState(task, presence.readState());
        startAnew =
                Optional.ofNullable(new Orders(presence.notices(), state).open().get(RecopyRequest.EVERYTHING));
        if (!state.values().containsKey(StoredState.NUMBER)) {
            transact(() -> {
                put(StoredState.FORMAT, StoredState.CURRENT_FORMAT);
                put(
                        StoredState.NUMBER,
                        String.valueOf(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31)));
            });
        }
    }

    public <T extends Record> Optional<T> get(String key, Class<T> type) {
        return state.get(key, type);
    }

    public Optional<String> get(String key) {
        return Optional.ofNullable(state.values().get(key));
    }

    /** It is stored by the next commit. Null deletes the key. */
    public void put(String key, @Nullable String value) {
        Optional<String> old = get(key);
        if (!old.equals(Optional.ofNullable(value))) {
            undo.putIfAbsent(key, old);
            state.values().compute(key, (any, before) -> value);
        }
    }

    /** {@code listener} runs in the transaction that stores a table's state. */
    public void onState(BiConsumer<TableName, TableState> listener) {
        onState = listener;
    }

    /** Says whether the messages that were sent outside {@link #attempt} are an unfinished piece of work, which must never commit. */
    public synchronized void setStray(boolean stray) {
        hasStrayMessages = stray;
    }

    public synchronized void dropStray() {
        if (hasStrayMessages) {
            hasStrayMessages = false;
            outbox.abort();
        }
    }

    @Override
    public String task() {
        return state.task();
    }

    @Override
    public StoredTask read() {
        StoredTask stored = state.read();
        return startAnew.isEmpty()
                ? stored
                : new StoredTask(
                        stored.name(),
                        stored.number(),
                        stored.selection(),
                        stored.rules(),
                        Optional.empty(),
                        Optional.empty());
    }

    @Override
    public synchronized Optional<Obstacle> attempt(Supplier<Optional<Obstacle>> work) {
        if (depth > 0) {
            return work.get();
        }
        dropStray();
        depth++;
        try {
            Optional<Obstacle> obstacle = work.get();
            if (obstacle.isEmpty()) {
                commit();
            } else {
                rollBack();
            }
            return obstacle;
        } catch (StopException e) {
            rollBack();
            throw e;
        } finally {
            depth--;
        }
    }

    private void commit() {
        undo.keySet()
                .forEach(key -> outbox.send(
                        topic,
                        StateTopic.STATE,
                        key.getBytes(UTF_8),
                        get(key).map(value -> value.getBytes(UTF_8)).orElse(null)));
        outbox.commit();
        undo.clear();
    }

    private void rollBack() {
        undo.forEach((key, old) -> state.values().compute(key, (any, now) -> old.orElse(null)));
        undo.clear();
        outbox.abort();
    }

    public Optional<Position> checkpoint() {
        return get(StoredState.CHECKPOINT, StoredState.Checkpoint.class).map(StoredState.Checkpoint::position);
    }

    @Override
    public void putCheckpoint(Position position, boolean inFirstCopy) {
        put(StoredState.CHECKPOINT, Records.print(new StoredState.Checkpoint(position, inFirstCopy)));
    }

    @Override
    public void endFirstCopy() {
        putCheckpoint(checkpoint().orElseThrow(), false);
    }

    @Override
    public Optional<PartlyApplied> partlyApplied() {
        return get(PARTS, PartlyApplied.class);
    }

    @Override
    public void commitPart(PartlyApplied progress) {
        put(PARTS, Records.print(progress));
        commit();
    }

    @Override
    public void endParts() {
        put(PARTS, null);
    }

    public Optional<Position> inspectedAt() {
        return get(INSPECTED_AT, Position.class);
    }

    public void putInspectedAt(Position end) {
        put(INSPECTED_AT, Records.print(end));
    }

    @Override
    public void putRules(Selection selection, Rules rules) {
        put(
                StoredState.RULES,
                Records.print(new StoredState.StoredRules(
                        selection.includeLines(),
                        selection.excludeLines(),
                        rules.routes().lines(),
                        rules.ignoreLines(),
                        rules.shaping())));
    }

    @Override
    public void startAfresh() {
        List.of(StoredState.CHECKPOINT, PARTS, INSPECTED_AT).forEach(key -> put(key, null));
        clear();
        startAnew.ifPresent(request -> removeRecopyRequest(RecopyRequest.EVERYTHING, request));
        startAnew = Optional.empty();
    }

    @Override
    public Tables tables() {
        return this;
    }

    @Override
    public PreparedXa preparedXa() {
        return this;
    }

    @Override
    public Map<TableName, TableState> states() {
        return state.states();
    }

    @Override
    public void putState(TableName name, TableState next, boolean isShard) {
        put(StoredState.keyOf(StoredState.TABLE, name), Records.print(next));
        onState.accept(name, next);
    }

    @Override
    public Map<TableName, List<ForeignKey>> foreignKeys() {
        return state.under(StoredState.SCHEMA).keySet().stream()
                .map(StoredState::nameIn)
                .collect(toMap(name -> name, name -> schema(name).orElseThrow().foreignKeys()));
    }

    @Override
    public Optional<TableSchema> schema(TableName name) {
        return get(StoredState.keyOf(StoredState.SCHEMA, name), TableSchema.class);
    }

    @Override
    public void putSchema(TableName name, TableSchema schema) {
        put(StoredState.keyOf(StoredState.SCHEMA, name), Records.print(schema));
    }

    @Override
    public void remove(TableName name) {
        put(StoredState.keyOf(StoredState.TABLE, name), null);
        put(StoredState.keyOf(StoredState.SCHEMA, name), null);
    }

    /** The task polls this, so it is also where an idle replicator learns that it has been fenced. */
    @Override
    public synchronized Map<TableName, RecopyRequest> recopyRequests() {
        if (presence.wasChallenged()) {
            transact(() -> undo.putIfAbsent(StoredState.FORMAT, get(StoredState.FORMAT)));
        }
        Map<TableName, RecopyRequest> open = new Orders(presence.notices(), state).open();
        if (open.containsKey(RecopyRequest.EVERYTHING)) {
            throw new RetryException("An operator has asked for all tables to be sent again.");
        }
        return open;
    }

    @Override
    public void removeRecopyRequest(TableName name, RecopyRequest request) {
        put(Orders.key(name), request.key().get(0));
    }

    @Override
    public void put(String xid, EventBuffer rows, boolean hasStatements) {
        if (rows.size() > Runtime.getRuntime().maxMemory() / 8) {
            throw new StopException(
                    StopCode.ROW_REFUSED,
                    "the XA transaction " + xid + " has " + rows.size()
                            + " bytes, and has to wait in memory for its commit. Give the replicator eight times that, with JAVA_OPTS=-Xmx.");
        }
        remove(xid);
        put(XA + xid + "/", String.valueOf(hasStatements));
        for (long at = 0; at < rows.size(); at += XA_CHUNK) {
            put(
                    XA + xid + "/" + HexFormat.of().toHexDigits(at),
                    Base64.getEncoder().encodeToString(rows.read(at, (int) Math.min(XA_CHUNK, rows.size() - at))));
        }
    }

    @Override
    public Optional<Boolean> read(String xid, EventBuffer into) {
        state.under(XA + xid + "/").values().stream()
                .skip(1)
                .map(Base64.getDecoder()::decode)
                .forEach(bytes -> into.append(bytes, bytes.length));
        return get(XA + xid + "/").map(Boolean::valueOf);
    }

    @Override
    public void remove(String xid) {
        removeUnder(XA + xid + "/");
    }

    @Override
    public void clear() {
        removeUnder(XA);
    }

    public void removeUnder(String prefix) {
        List.copyOf(state.under(prefix).keySet()).forEach(key -> put(key, null));
    }
}
