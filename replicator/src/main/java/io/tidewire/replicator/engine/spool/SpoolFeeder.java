package io.tidewire.replicator.engine.spool;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.task.SpoolSettings;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Backoff;
import io.tidewire.replicator.support.Clock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the binlog into the spool on a thread of its own, whatever the target does, and reconnects whenever the source is lost.
 * Apart from the getters, only one thread may call its methods.
 */
public final class SpoolFeeder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SpoolFeeder.class);

    private final String task;
    private final SpoolSettings settings;
    private final Consumer<String> errors;
    private final ChangeSource source;
    private final Clock clock;
    private volatile @Nullable Spool spool;
    private volatile ChangeSource.@Nullable Stream binlog;
    private volatile @Nullable Position applied;
    private @Nullable Thread thread;

    /** {@code errors} receives the message of each transient failure. */
    public SpoolFeeder(ChangeSource source, String task, SpoolSettings settings, Consumer<String> errors, Clock clock) {
        this.clock = clock;
        this.source = source;
        this.task = task;
        this.settings = settings;
        this.errors = errors;
    }

    public long spoolBytes() {
        Spool open = spool;
        return open == null ? 0 : open.bytes();
    }

    /** Whether the source's last event was a heartbeat, which means that it has nothing more to send. */
    public boolean isIdle() {
        ChangeSource.Stream open = binlog;
        return open != null && open.isIdle();
    }

    /** Tells the feeder the task's checkpoint. */
    public void applied(Position position) {
        applied = position;
    }

    /** Opens a cursor at the checkpoint, and starts reading the binlog if the spool is not being fed from there already. */
    public Cursor from(long taskNumber, Position checkpoint) {
        applied = checkpoint;
        try {
            Spool open = open(taskNumber);
            if (thread == null
                    && open.end()
                            .filter(end -> !end.isAt(checkpoint) && !canResumeFrom(end))
                            .isPresent()) {
                open.markDamaged();
            }
            Optional<Cursor> cursor = Cursor.open(open, source.parser(), checkpoint);
            if (cursor.isEmpty()) {
                restart(taskNumber, checkpoint);
                return Cursor.open(requireNonNull(spool), source.parser(), checkpoint)
                        .orElseThrow(() -> new IOException("a new file cannot be read back"));
            }
            if (thread == null) {
                start(open);
            }
            return cursor.get();
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** Empties the spool, and reads the binlog from a position. */
    public void restart(long taskNumber, Position from) {
        applied = from;
        stop();
        try {
            Spool open = open(taskNumber);
            open.reset(from);
            start(open);
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    private Spool open(long taskNumber) throws IOException {
        Spool open = spool;
        if (open != null && open.folder().isGone()) {
            stop();
            open.close();
            open = null;
        }
        if (open == null) {
            open = new Spool(SpoolFolder.take(settings.folder(), taskNumber), source.parser(), settings.limit(), clock);
            spool = open;
        }
        return open;
    }

    private StopException unusable(IOException error) {
        return new StopException(
                StopCode.LOCAL_DISK,
                "The spool cannot be kept in " + settings.folder() + " (" + error
                        + "). Free some space or make it writable, or name another folder with --spool-dir.",
                error);
    }

    /** Stops the task unless the source has everything up to the end of a batch that the target has partly committed. */
    public void requireSourceHas(Position position) {
        source.problemResumingAt(position).ifPresent(problem -> {
            throw diverged(position, problem);
        });
    }

    private StopException diverged(Position position, String problem) {
        return Remedies.stopAt(task, position.toString(), new StopException(StopCode.SOURCE_DIVERGED, problem));
    }

    /** Whether the spool and the source together have all that follows a position. */
    public boolean canSupply(long taskNumber, Position position) {
        try {
            Spool open = open(taskNumber);
            Optional<Cursor> cursor = Cursor.open(open, source.parser(), position);
            cursor.ifPresent(Cursor::close);
            Position from = cursor.flatMap(found -> open.end()).orElse(position);
            if (!canResumeFrom(position)) {
                return false;
            }
            try (ChangeSource.Stream reader = source.read(from, () -> {})) {
                reader.awaitStart();
                return true;
            } catch (StopException gone) {
                return false;
            }
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** A spool that is ahead of the source has transactions that the source has lost, or never had. */
    private boolean canResumeFrom(Position position) {
        return source.problemResumingAt(position).isEmpty();
    }

    private void start(Spool into) {
        Thread reader = new Thread(() -> run(into), "binlog-reader");
        reader.setDaemon(true);
        thread = reader;
        reader.start();
    }

    private void run(Spool into) {
        Backoff backoff = new Backoff(Duration.ofSeconds(10));
        try {
            while (true) {
                Optional<Position> from = into.end();
                if (from.isEmpty()) {
                    return;
                }
                try {
                    read(into, from.get(), backoff);
                } catch (RetryException e) {
                    if (Thread.interrupted()) {
                        return;
                    }
                    Duration pause = backoff.next();
                    LOG.warn("{} Trying again in {} ms.", e.getMessage(), pause.toMillis());
                    errors.accept(String.valueOf(e.getMessage()));
                    clock.sleep(pause);
                } catch (IOException e) {
                    giveUpOn(into, from.get(), e);
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException | Error e) {
            into.fail(e);
        }
    }

    /** A full disk may have room again once the spool is applied. If nothing at all could be written, the task stops. */
    private void giveUpOn(Spool into, Position began, IOException error) throws InterruptedException {
        Position end = into.end().orElse(began);
        if (end.isAt(began)
                && end.isAt(requireNonNull(applied))
                && !into.folder().isGone()) {
            throw unusable(error);
        }
        LOG.warn(
                "Writing to the spool failed ({}), so reading waits until the target has what is there",
                error.toString());
        into.awaitDrained(() -> into.end().isEmpty() || end.isAt(requireNonNull(applied)));
        into.markDamaged();
    }

    private void read(Spool into, Position from, Backoff backoff) throws IOException, InterruptedException {
        if (!admit(from)) {
            into.markDamaged();
            return;
        }
        String where = from.toString();
        try (ChangeSource.Stream reader = source.read(from, () -> publish(into))) {
            binlog = reader;
            try {
                while (!Thread.interrupted()) {
                    Transaction transaction = reader.next();
                    try {
                        into.append(transaction);
                    } finally {
                        transaction.rows().close();
                    }
                    backoff.reset();
                }
                throw new InterruptedException();
            } catch (StopException | RetryException | InterruptedException e) {
                into.publish();
                throw e;
            } catch (UncheckedIOException e) {
                throw requireNonNull(e.getCause());
            } finally {
                binlog = null;
                where = reader.where();
            }
        } catch (StopException e) {
            throw Remedies.stopAt(task, where, e);
        }
    }

    private static void publish(Spool into) {
        try {
            into.publish();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Checks the server that answers now. False if it can resume from the checkpoint, but not from the end of the spool. */
    private boolean admit(Position from) {
        Optional<String> problem = source.reconnect(from);
        Position checkpoint = requireNonNull(applied);
        if (problem.isPresent() && (checkpoint.isAt(from) || !canResumeFrom(checkpoint))) {
            throw diverged(from, problem.get());
        }
        return problem.isEmpty();
    }

    private void stop() {
        Thread reader = thread;
        thread = null;
        boolean interrupted = false;
        while (reader != null && reader.isAlive()) {
            reader.interrupt();
            Optional.ofNullable(binlog).ifPresent(ChangeSource.Stream::disconnect);
            try {
                reader.join(50);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Deletes the spool, at the end of a run that needs none. */
    public void discard() {
        stop();
        try {
            Spool open = spool;
            if (open != null && !open.folder().isGone()) {
                open.folder().delete();
            }
        } catch (IOException e) {
            LOG.warn("The spool cannot be deleted: {}", e.toString());
        }
    }

    @Override
    public void close() {
        stop();
        try {
            Spool open = spool;
            if (open != null) {
                open.close();
            }
        } catch (IOException e) {
            LOG.debug("Closing the spool failed", e);
        }
    }
}
