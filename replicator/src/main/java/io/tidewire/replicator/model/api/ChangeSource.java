package io.tidewire.replicator.model.api;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.support.EventBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The server whose tables a task copies and whose log it follows; after a failover, the new server. Thread-safe. */
public interface ChangeSource {
    /** Complete transactions, in the source's order. One thread reads; any may call {@link #isIdle} and {@link #disconnect}. */
    interface Stream extends AutoCloseable {
        /** Waits for the next transaction. The caller closes its rows. */
        Transaction next();

        /** Waits until the source has accepted the start position. Stops the task if the source has purged that position. */
        void awaitStart();

        /** Whether the source has just said that it has nothing more. */
        boolean isIdle();

        /** The position of the transaction that is being read, for messages. */
        String where();

        /** Makes a waiting {@link #next} fail. */
        void disconnect();

        @Override
        void close();
    }

    /** Turns the rows of transactions into changes. One thread uses it. */
    interface Decoder {
        /** Returns a request for a copy, and decodes no further, at rows that the log does not describe well enough. */
        Optional<Recopy> decode(EventBuffer rows, Consumer<RowChange> out);
    }

    StatementParser parser();

    default Router router() {
        return parser().router();
    }

    /** The server's kind and version. */
    String release();

    /** How far the source's clock is ahead of this host's. */
    long clockAheadSeconds();

    /** Where the source's log ends now. */
    Position end();

    /** Resolves the position that an operator gave. Stops the task unless the source can be read from there. */
    Position locate(StartingPoint point);

    /** A position between transactions, at or after this point. */
    Position locateReplayEnd(StartingPoint point);

    /** The reason why the server that answers now cannot resume from a position. Empty if it can. */
    Optional<String> problemResumingAt(Position position);

    /** Like {@link #problemResumingAt}. If there is no problem, that server is the source from now on. */
    Optional<String> reconnect(Position position);

    /** Reads from a position. {@code beforeWaiting} runs whenever the stream is about to ask the source for more. */
    Stream read(Position from, Runnable beforeWaiting);

    /** The first transaction between two positions that passes {@code test}. Its rows are already closed. */
    default Optional<Transaction> firstBetween(Position from, Position to, Predicate<Transaction> test) {
        try (Stream log = read(from, () -> {})) {
            for (Position at = from; !at.reaches(to); ) {
                Transaction transaction = log.next();
                transaction.rows().close();
                if (test.test(transaction)) {
                    return Optional.of(transaction);
                }
                at = Transaction.after(at, List.of(transaction));
            }
        }
        return Optional.empty();
    }

    /** The XA PREPARE that belongs to a commit, if the source still has it. The caller closes its rows. */
    Optional<Transaction> prepareOf(Transaction commit);

    Decoder decoder(SchemaHistory schemas);

    /** The foreign keys that some tables have now. All names are the target's. */
    Map<TableName, List<ForeignKey>> foreignKeys(Collection<TableName> tables);

    SourceReader reader(SourceReader.Options options, SourceLimits limits);
}
