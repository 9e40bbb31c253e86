package io.tidewire.replicator.kafka;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.kafka.client.Outbox;
import io.tidewire.replicator.kafka.state.KafkaStore;
import io.tidewire.replicator.kafka.state.Presence;
import io.tidewire.replicator.kafka.state.StateTopic;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.model.api.Audit;
import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.Destination;
import io.tidewire.replicator.model.api.Loader;
import io.tidewire.replicator.model.api.RangeJudge;
import io.tidewire.replicator.model.api.SchemaResolver;
import io.tidewire.replicator.model.api.Sink;
import io.tidewire.replicator.model.api.StateStore;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.TableSchema;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Kafka cluster that holds both a task's messages and its state. */
public final class KafkaDestination implements Destination {
    /**
     * What the sink needs of the source.
     *
     * @param limits stops the task at a table whose rows the binlog does not carry
     */
    public record Source(
            ChangeSource changes,
            RangeJudge judge,
            SourceLimits pace,
            Consumer<Table> limits,
            BiFunction<TaskTables, StoredTask, SchemaResolver> resolvers,
            Function<KafkaStore, Audit> audits) {}

    private static final Logger LOG = LoggerFactory.getLogger(KafkaDestination.class);

    /** Changes are not folded, so a larger batch would only delay consumers and burden the garbage collector. */
    private static final long LARGEST_BATCH = 16 << 20;

    private final KafkaTarget target;
    private final String task;
    private final Supplier<Source> sources;
    private final Clock clock;
    private final Brokers brokers;
    private final StateTopic topic;
    private final Presence presence;
    private final AtomicLong batchBytes;
    private volatile @Nullable Outbox current;

    /** It closes {@code brokers}. */
    public KafkaDestination(
            KafkaTarget target,
            Brokers brokers,
            String task,
            Supplier<Source> sources,
            TaskMetrics metrics,
            Clock clock) {
        this.target = target;
        this.brokers = brokers;
        this.task = task;
        this.sources = sources;
        this.clock = clock;
        batchBytes = new AtomicLong(brokers.number("batch.size"));
        topic = new StateTopic(brokers, task, clock);
        presence = new Presence(brokers, topic, metrics, clock);
    }

    @Override
    public Lease acquire(ChangeSource source, Consumer<StoredTask> whileDraining) throws InterruptedException {
        topic.ensure();
        presence.claim();
        Outbox outbox = new Outbox(brokers, topic.name(), batchBytes, clock);
        current = outbox;
        try {
            return new ProducerLease(sources.get(), outbox, new KafkaStore(task, topic.name(), outbox, presence));
        } catch (RuntimeException e) {
            outbox.close();
            throw e;
        }
    }

    @Override
    public void abandon(String cause) {
        Optional.ofNullable(current).ifPresent(Outbox::close);
    }

    @Override
    public void close() {
        presence.close();
        topic.close();
        brokers.close();
    }

    private final class ProducerLease implements Lease {
        private final Source source;
        private final Outbox outbox;
        private final KafkaStore store;
        private @Nullable DdlSender ddl;

        ProducerLease(Source source, Outbox outbox, KafkaStore store) {
            this.source = source;
            this.outbox = outbox;
            this.store = store;
        }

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
            Feed feed = new Feed(target, source.changes().parser(), outbox, store, clock);
            KafkaLoader loader = new KafkaLoader(target, source, feed, outbox, store, tables);
            DdlSender sender = new DdlSender(
                    target, feed, store, tables, source.resolvers().apply(tables, store.read()), loader);
            ddl = sender;
            return new Sink() {
                @Override
                public long largestBatch() {
                    return LARGEST_BATCH;
                }

                @Override
                public ChangeWriter writer(boolean rowByRow) {
                    return new ChangeSender(feed, tables, source.judge(), store.checkpoint());
                }

                @Override
                public void apply(Ddl next, Consumer<Recopy> requestCopy) {
                    sender.apply(next, requestCopy);
                }

                @Override
                public Optional<TableSchema> describe(TableName table) {
                    return loader.describe(table);
                }

                @Override
                public Loader loader() {
                    return loader;
                }
            };
        }

        @Override
        public SchemaResolver resolver(TaskTables tables) {
            return requireNonNull(ddl);
        }

        @Override
        public Audit audit() {
            return source.audits().apply(store);
        }

        /** A range that a stop has cut short would hold consumers up until its transaction timed out. */
        @Override
        public void close() {
            try (outbox) {
                store.dropStray();
            } catch (RetryException | StopException e) {
                LOG.debug("The open transaction cannot be aborted", e); // The next producer does that.
            }
        }
    }
}
