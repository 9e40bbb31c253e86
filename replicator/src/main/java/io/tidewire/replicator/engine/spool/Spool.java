package io.tidewire.replicator.engine.spool;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.EventBuffer;
import io.tidewire.replicator.support.Stopwatch;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A relay log: the transactions that are read and not yet applied, in files on disk. It is only a cache: nothing is synced, and
 * what is lost or fails its checksum is read from the source again. One thread appends, and another reads.
 */
final class Spool implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Spool.class);
    private static final long SEGMENT_BYTES = 16 << 20;
    private static final int BUFFER_BYTES = 256 << 10;
    /** The disk space that the spool leaves free. */
    private static final long RESERVE = 256 << 20;

    private final SpoolFolder folder;
    private final StatementParser parser;
    private final long limit;
    private final NavigableMap<Long, Segment> segments = new TreeMap<>();
    private final List<Transaction> unpublished = new ArrayList<>();
    private long unpublishedBytes;
    private @Nullable PositionAccumulator end;
    private @Nullable OutputStream out;
    private @Nullable Throwable failure;
    private boolean damaged;
    private final Clock clock;
    private @Nullable Stopwatch sinceWarning;

    /** Opens the files of an earlier run. They are used as far as they are intact, and only if they cover the selection. */
    Spool(SpoolFolder folder, StatementParser parser, long limit, Clock clock) throws IOException {
        this.clock = clock;
        this.folder = folder;
        this.parser = parser;
        this.limit = limit;
        for (long number : folder.numbers()) {
            Path file = folder.file(number);
            try (Segment.Reader reader = new Segment.Reader(file)) {
                segments.put(number, new Segment(number, file, reader.start, Files.size(file)));
                damaged |= !reader.start.serves(parser.router());
            } catch (IOException e) {
                Files.delete(file); // A reader notices the gap, if it leaves one.
            }
        }
        if (!segments.isEmpty()) {
            end = findEnd(segments.lastEntry().getValue());
        }
    }

    private PositionAccumulator findEnd(Segment last) throws IOException {
        PositionAccumulator found = new PositionAccumulator(last.start.position());
        try (Segment.Reader reader = new Segment.Reader(last.file)) {
            try {
                while (reader.offset < last.size) {
                    Transaction transaction = reader.transaction(parser, last.size);
                    transaction.rows().close();
                    found.pass(transaction);
                }
            } catch (IOException torn) {
                last.size = reader.offset;
                try (RandomAccessFile file = new RandomAccessFile(last.file.toFile(), "rw")) {
                    file.setLength(last.size);
                }
            }
        }
        return found;
    }

    /** The position after the last transaction. Empty if the spool is new or damaged. */
    synchronized Optional<Position> end() {
        return end == null || damaged ? Optional.empty() : Optional.of(end.position());
    }

    synchronized long bytes() {
        return segments.values().stream().mapToLong(segment -> segment.size).sum();
    }

    /** Deletes all files, and starts again at a position. No thread may be appending. */
    synchronized void reset(Position start) throws IOException {
        long number = segments.isEmpty() ? 0 : segments.lastKey();
        segments.clear();
        unpublished.clear();
        unpublishedBytes = 0;
        folder.clear();
        failure = null;
        damaged = false;
        end = new PositionAccumulator(start);
        begin(number + 1);
    }

    private void begin(long number) throws IOException {
        closeOutput();
        Frames.Start start = new Frames.Start(requireNonNull(end).position(), parser.router());
        OutputStream stream = new BufferedOutputStream(
                new FileOutputStream(folder.file(number).toFile()), BUFFER_BYTES);
        out = stream;
        stream.write(Frames.MAGIC);
        long size = Frames.MAGIC.length + Frames.write(stream, Frames.head(start), new EventBuffer());
        stream.flush();
        segments.put(number, new Segment(number, folder.file(number), start, size));
        notifyAll();
    }

    /** Blocks while the spool is full. One transaction may exceed the limit. Readers see it only after {@link #publish}. */
    void append(Transaction transaction) throws IOException, InterruptedException {
        if (unpublishedBytes >= Math.min(BUFFER_BYTES, limit / 4)) {
            publish();
        }
        OutputStream stream = unpublished.isEmpty() ? makeRoom() : requireNonNull(out);
        unpublishedBytes += Frames.write(stream, Frames.head(transaction), transaction.rows());
        unpublished.add(transaction);
    }

    /** Makes the appended transactions visible to the reader. After a failure, nothing may be appended until {@link #reset}. */
    void publish() throws IOException {
        if (!unpublished.isEmpty()) {
            requireNonNull(out).flush();
            synchronized (this) {
                Segment last = segments.lastEntry().getValue();
                last.size = last.size + unpublishedBytes;
                unpublished.forEach(requireNonNull(end)::pass);
                notifyAll();
            }
            unpublished.clear();
            unpublishedBytes = 0;
        }
    }

    private synchronized OutputStream makeRoom() throws IOException, InterruptedException {
        long segmentBytes = Math.min(SEGMENT_BYTES, limit / 4);
        if (out == null || segments.lastEntry().getValue().size >= segmentBytes) {
            begin(segments.lastKey() + 1);
            while (segments.size() > 1 && (bytes() + segmentBytes > limit || folder.freeBytes() < RESERVE)) {
                if (sinceWarning == null || sinceWarning.hasRun(Duration.ofMinutes(1))) {
                    sinceWarning = clock.stopwatch();
                    LOG.warn(
                            "The spool in {} is full at {} bytes, so reading waits for the target, and the source has to keep its binlog",
                            folder,
                            bytes());
                }
                wait();
            }
        }
        return requireNonNull(out);
    }

    /** Waits until the whole spool is applied. Used after a write to the spool has failed. */
    synchronized void awaitDrained(BooleanSupplier drained) throws InterruptedException {
        while (!drained.getAsBoolean()) {
            wait(100);
        }
    }

    /** Ends the spool with a failure, which the reader gets after it has read all earlier transactions. */
    synchronized void fail(Throwable cause) {
        failure = cause;
        notifyAll();
    }

    synchronized void markDamaged() {
        damaged = true;
        notifyAll();
    }

    /** The last file that starts at or before a position. */
    synchronized Optional<Segment> segmentAt(Position position) {
        return segments.descendingMap().values().stream()
                .filter(segment -> !damaged && position.reaches(segment.start.position()))
                .findFirst();
    }

    /**
     * Waits for data after a reader's offset, and returns the segment that has it, or null after the timeout.
     *
     * @param report whether to throw the failure that has ended the spool. Otherwise that counts as a timeout.
     */
    synchronized @Nullable Segment await(Segment at, long offset, long nanos, boolean report)
            throws IOException, InterruptedException {
        Stopwatch waited = Clock.SYSTEM.stopwatch(); // The monitor's own timeout runs in real time.
        while (!damaged
                && offset >= at.size
                && at.number >= segments.lastKey()
                && failure == null
                && waited.elapsed().toNanos() < nanos) {
            TimeUnit.NANOSECONDS.timedWait(this, nanos - waited.elapsed().toNanos());
        }
        if (damaged) {
            throw new IOException("it is damaged, or does not match the source");
        }
        if (offset < at.size || at.number < segments.lastKey()) {
            return offset < at.size ? at : segments.higherEntry(at.number).getValue();
        }
        if (report && failure instanceof Error error) {
            throw error;
        }
        if (report && failure instanceof RuntimeException exception) {
            throw exception;
        }
        return null;
    }

    /** Deletes the segments that lie before both the committed position and the segment that is being read. */
    synchronized void release(Position committed, Segment read) throws IOException {
        while (segments.firstKey() < read.number
                && committed.reaches(segments.higherEntry(segments.firstKey())
                        .getValue()
                        .start
                        .position())) {
            Files.deleteIfExists(segments.pollFirstEntry().getValue().file);
            notifyAll();
        }
    }

    SpoolFolder folder() {
        return folder;
    }

    private void closeOutput() {
        try {
            if (out != null) {
                out.close();
            }
        } catch (IOException e) {
            LOG.debug("Closing a file of {} failed", folder, e); // It had nothing but frames that were never counted.
        }
        out = null;
    }

    @Override
    public synchronized void close() throws IOException {
        closeOutput();
        folder.close();
    }
}
