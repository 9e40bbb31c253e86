package io.tidewire.replicator.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.kafka.canal.DdlMessages;
import io.tidewire.replicator.kafka.canal.FlatMessage;
import io.tidewire.replicator.kafka.canal.Stamp;
import io.tidewire.replicator.kafka.canal.TableFormat;
import io.tidewire.replicator.kafka.client.Outbox;
import io.tidewire.replicator.kafka.state.KafkaStore;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.kafka.target.Placement;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.SourceDialect;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.Clock;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Numbers a task's messages, and sends each to its topic and partition. One thread at a time uses it. */
final class Feed {
    private static final String LAST_ID = "last-id";
    private static final String PARTITIONS = "partitions/";

    private final KafkaTarget target;
    private final Router router;
    private final SourceDialect dialect;
    private final Outbox outbox;
    private final KafkaStore store;
    private final Clock clock;
    private final FlatMessage messages;
    private final Map<TableName, Route> routes = new HashMap<>();
    private long lastId;

    /** The way of one definition of a table. */
    final class Route {
        final Table table;
        final TableName name;
        final TableFormat format;
        private final String topic;
        private final int partitions;
        private final int seed;
        private final int[] hashed;

        private Route(Table table) {
            this.table = table;
            TableName onSource = router.normal(table.name());
            name = router.onTarget(onSource);
            format = new TableFormat(name, table, dialect, target.timestampZone());
            topic = topicOf(name);
            Optional<Placement.PartitionRule> rule = target.placement().partitionRuleOf(onSource);
            partitions = rule.isPresent() ? partitionsOf(topic) : 1;
            boolean byName = rule.filter(found -> found.columns().isEmpty()).isPresent();
            seed = byName
                    ? name.name().hashCode()
                    : target.placement().hashesDatabase() ? name.database().hashCode() : 0;
            hashed = rule.map(found -> found.positionsIn(table, name)).orElse(List.of()).stream()
                    .mapToInt(i -> i)
                    .toArray();
        }

        int partitionOf(Row row) {
            int hash = seed;
            for (int i = 0; i < hashed.length && partitions > 1; i++) {
                byte[] text = format.text(row, hashed[i]);
                hash ^= text == null ? 0 : new String(text, UTF_8).hashCode();
            }
            return Placement.partition(hash, partitions);
        }
    }

    Feed(KafkaTarget target, StatementParser parser, Outbox outbox, KafkaStore store, Clock clock) {
        this.target = target;
        this.outbox = outbox;
        this.store = store;
        this.clock = clock;
        router = parser.router();
        dialect = parser.dialect();
        messages = new FlatMessage(clock);
        lastId = Long.parseLong(store.get(LAST_ID).orElse("0"));
    }

    @SuppressWarnings("ReferenceEquality") // changes share a table's definition for as long as it holds
    Route routeOf(Table table) {
        Route route = routes.get(table.name());
        if (route == null || route.table != table) {
            route = new Route(table);
            routes.put(table.name(), route);
        }
        return route;
    }

    void forget(TableName name) {
        routes.remove(router.onSource(name));
    }

    String topicOf(TableName name) {
        return name.name().isEmpty()
                ? target.placement().defaultTopic()
                : target.placement().topicOf(router.onSource(name), name);
    }

    /** A topic may grow, but a key has to stay in its partition. So the count at the first use holds. */
    private int partitionsOf(String topic) {
        return store.get(PARTITIONS + topic)
                .map(Integer::valueOf)
                .orElseGet(() -> outbox.topic(topic).partitions());
    }

    /** For a task that starts afresh, in an open transaction. */
    void forgetPartitions() {
        store.removeUnder(PARTITIONS);
        routes.clear();
    }

    /** For messages that come from no transaction of the binlog. */
    Stamp now() {
        long seconds = clock.now().getEpochSecond();
        return store.checkpoint().map(at -> Stamp.of(seconds, at)).orElse(new Stamp(1000 * seconds, ""));
    }

    /** Rows that are too large for one message go in several. */
    void send(Route route, int partition, Stamp stamp, FlatMessage.Rows rows) {
        byte[] message = messages.of(lastId + 1, stamp, route.format, rows);
        Optional<String> limit = outbox.limitBelow(route.topic, message.length);
        int count = rows.data().size();
        if (limit.isEmpty()) {
            lastId++;
            outbox.send(route.topic, partition, null, message);
        } else if (count > 1) {
            send(route, partition, stamp, rows.part(0, count / 2));
            send(route, partition, stamp, rows.part(count / 2, count));
        } else {
            Row row = rows.data().get(0);
            String key = route.table.key().stream()
                    .map(i -> route.table.columns().get(i).show((byte[]) row.get(i)))
                    .collect(joining(", "));
            throw new TableStop(
                    StopCode.ROW_REFUSED,
                    route.name,
                    (key.isEmpty() ? "a row" : "the row (" + key + ")") + " makes a message of " + message.length
                            + " bytes. " + limit.get());
        }
    }

    /**
     * Sends a DDL to the first partition of the topics of {@code tables}, as Canal does. A TRUNCATE goes to every partition that can have the
     * table's rows, so that it stands between the old rows and the new in each.
     */
    void send(FlatMessage.Statement ddl, Collection<TableName> tables, Stamp stamp) {
        if (!target.sendsDdl()) {
            return;
        }
        byte[] message = messages.of(++lastId, stamp, ddl);
        boolean everywhere = ddl.type().equals(DdlMessages.TRUNCATE)
                && target.placement()
                        .partitionRuleOf(router.onSource(ddl.table()))
                        .isPresent();
        for (String topic : Stream.concat(Stream.of(ddl.table()), tables.stream())
                .map(this::topicOf)
                .distinct()
                .toList()) {
            outbox.limitBelow(topic, message.length).ifPresent(limit -> {
                throw new TableStop(
                        StopCode.ROW_REFUSED,
                        ddl.table(),
                        "its DDL makes a message of " + message.length + " bytes. " + limit);
            });
            for (int partition = 0; partition < (everywhere ? partitionsOf(topic) : 1); partition++) {
                outbox.send(topic, partition, null, message);
            }
        }
        record();
    }

    /** Has the open transaction store how far the ids are. */
    void record() {
        store.put(LAST_ID, String.valueOf(lastId));
    }

    /** Has the open transaction store how many partitions a table's rows are spread over. */
    void pin(TableName name) {
        if (target.placement().partitionRuleOf(router.onSource(name)).isPresent()) {
            store.put(PARTITIONS + topicOf(name), String.valueOf(partitionsOf(topicOf(name))));
        }
    }
}
