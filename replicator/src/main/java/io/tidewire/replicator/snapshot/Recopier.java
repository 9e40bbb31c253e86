package io.tidewire.replicator.snapshot;

import io.tidewire.replicator.apply.Lanes;
import io.tidewire.replicator.binlog.Transaction;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.CopyAgain;
import io.tidewire.replicator.schema.Link;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.server.Backoff;
import io.tidewire.replicator.server.RetryException;
import io.tidewire.replicator.server.Session;
import io.tidewire.replicator.source.Position;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.state.TaskState;
import io.tidewire.replicator.target.Target;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the stale tables again while a task follows. Once the task is close to the end of the binlog, it takes a
 * snapshot of them. The other tables are brought to exactly that position, and wait there until the copy is whole; so
 * one position goes on covering all tables.
 */
public final class Recopier implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Recopier.class);
    /** A snapshot holds back DDL on the source, so it is taken when it will not have to wait much longer than this. */
    private static final Duration CLOSE = Duration.ofSeconds(5);

    private final Source source;
    private final Target target;
    private final TaskState state;
    private final Lanes lanes;
    private final Consumer<Runnable> whileCopying;
    private @Nullable Snapshot snapshot;
    private Set<TableName> taken = Set.of();
    /** Where the binlog ended when the task last set out for its end. */
    private @Nullable Position head;

    private long setOut;
    /** How long it took to get there, in nanoseconds. */
    private long lastLeg;

    private long notBefore = System.nanoTime();
    private final Backoff backoff = new Backoff(Duration.ofMinutes(1));

    /** The last argument runs the work that it is given. */
    public Recopier(Source source, Target target, TaskState state, Lanes lanes, Consumer<Runnable> whileCopying) {
        this.source = source;
        this.target = target;
        this.state = state;
        this.lanes = lanes;
        this.whileCopying = whileCopying;
    }

    /** Does what is due, now that all up to this position is applied. */
    public void advance(Position position) {
        if (!target.stale().all().equals(taken)) {
            close();
        }
        if (snapshot == null && !target.stale().isEmpty() && System.nanoTime() - notBefore >= 0) {
            try {
                if (isClose(position)) {
                    taken = target.stale().all();
                    snapshot = new Snapshot(source, taken::contains);
                    snapshot.lapseAfter(Duration.ofNanos(2 * Math.max(CLOSE.toNanos(), lastLeg)));
                    lastLeg = 0;
                    backoff.reset();
                }
            } catch (RetryException e) {
                close();
                Duration pause = backoff.next();
                notBefore = System.nanoTime() + pause.toNanos();
                LOG.warn("{} The tables to copy again wait for {} ms more.", e.getMessage(), pause.toMillis());
            }
        }
        Snapshot open = snapshot;
        if (open != null && position.reaches(open.position())) {
            // The source can send a transaction a moment before a snapshot sees it.
            if (open.position().reaches(position) && childrenAgree() && open.renew()) {
                whileCopying.accept(() -> copy(open));
            }
            close();
        }
    }

    private boolean isClose(Position position) {
        if (head != null && position.reaches(head)) {
            long leg = System.nanoTime() - setOut;
            boolean gaining = leg > CLOSE.toNanos() && (lastLeg == 0 || leg < lastLeg);
            lastLeg = leg;
            head = null;
            if (!gaining) {
                return true;
            }
        }
        // After a failover, the old end may never come.
        if (head == null || !head.server().equals(position.server())) {
            try (Session session = source.connect()) {
                head = source.end(session);
            }
            setOut = System.nanoTime();
            return position.reaches(head) && isClose(position);
        }
        return false;
    }

    /** How many of the next transactions may be applied before {@link #advance} is due. */
    public int admit(List<Transaction> next) {
        Snapshot open = snapshot;
        int within = 0;
        while (open != null && within < next.size() && next.get(within).liesBefore(open.position())) {
            within++;
        }
        if (within == 0) {
            close();
        }
        return within == 0 ? next.size() : within;
    }

    /** A child's foreign key follows the renames of its parent and its columns, which a stale parent has not had. */
    private boolean childrenAgree() {
        List<TableName> children = target
                .stale()
                .linksFromOutside(target.catalog().links())
                .stream()
                .map(Link::child)
                .distinct()
                .toList();
        if (children.isEmpty()) {
            return true;
        }
        try (Session session = source.connect()) {
            List<TableName> changed = children.stream()
                    .map(source::normal)
                    .filter(child ->
                            !foreignKeys(new Catalog(session), child).equals(foreignKeys(target.catalog(), child)))
                    .toList();
            target.stale().add(new CopyAgain(changed, "its foreign key has changed with a table that is copied again"));
            return changed.isEmpty();
        }
    }

    private static Set<String> foreignKeys(Catalog catalog, TableName table) {
        return catalog.entry(table).stream()
                .flatMap(entry -> catalog.table(entry).foreignKeys().stream())
                .map(key -> key.toString().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    private void copy(Snapshot open) {
        LOG.info("Copying {} again at {}", new TreeSet<>(taken), open.position());
        new Copier(source, target, state, lanes, open, taken).copy();
        state.transact(() -> target.stale().remove(taken));
    }

    /** Lets go of the snapshot, if there is one. */
    @Override
    public void close() {
        if (snapshot != null) {
            snapshot.close();
            snapshot = null;
        }
    }
}
