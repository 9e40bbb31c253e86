package io.tidewire.replicator.mysql.source.binlog;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Assembles events into complete transactions. It stops the task at an unknown type of event that may carry data. */
final class TransactionAssembler {
    private static final int STANDALONE = 1;
    private static final int HAS_COMMIT_ID = 2;
    private static final int HAS_XID = 64 | 128;
    private static final int START_OR_ROLLBACK_OF_ALTER = 2 | 8;

    private final Flavor flavor;
    private final StatementParser parser;
    private final String server;
    private final EventStream stream;
    private final boolean byFile;
    private final MappedNames names;
    private final ReplaceMarker replaces = new ReplaceMarker();
    private @Nullable EventGroup open;

    TransactionAssembler(Flavor flavor, StatementParser parser, EventStream stream, boolean byFile) {
        this.flavor = flavor;
        this.parser = parser;
        server = flavor.identity();
        this.stream = stream;
        this.byFile = byFile;
        names = new MappedNames(parser.router());
    }

    /** Where the transaction that is being read starts, or else where the stream is. */
    String where() {
        return open == null ? stream.file() + ":" + stream.offset() : open.where();
    }

    void discard() {
        if (open != null) {
            open.discard();
            open = null;
        }
    }

    /** Takes the next event, and returns the transaction that the event completes, if any. */
    @Nullable
    Transaction accept(Event event) {
        switch (event.type()) {
            case Event.MARIADB_GTID -> beginMariadb(event);
            case Event.GTID, Event.TAGGED_GTID -> begin(event, mysqlGtid(event));
            case Event.ANONYMOUS_GTID -> begin(event, "");
            case Event.ANNOTATE_ROWS -> replaces.annotation(event);
            case Event.TABLE_MAP -> {
                replaces.tableMap(event);
                group(event).addTableMap(event, names);
            }
            case Event.QUERY, Event.COMPRESSED_QUERY, Event.EXECUTE_LOAD_QUERY -> {
                return query(event);
            }
            case Event.XID -> {
                return end(event, Transaction.Ending.COMMIT, "");
            }
            case Event.XA_PREPARE -> {
                return prepare(event);
            }
            case Event.TRANSACTION_PAYLOAD -> {
                return payload(event);
            }
            case Event.INCIDENT ->
                throw new StopException(
                        StopCode.BINLOG_INCIDENT,
                        "the source logged an incident: it made changes that its binlog lacks.");
            case Event.HEARTBEAT, Event.HEARTBEAT_V2 -> {}
            case Event.ROTATE, Event.FORMAT_DESCRIPTION -> {
                // No event group spans files, so a group that is still open was cut off by a crash, and rolled back.
                discard();
                return emptyTransaction(event);
            }
            default -> {
                if (RowsEvent.isRows(event.type())) {
                    if (flavor.has(Quirk.REPLACE_LOGGED_AS_PARTIAL_UPDATE)) {
                        replaces.rows(event);
                    }
                    group(event).addRows(event, names);
                } else if (event.harmless()) {
                    return emptyTransaction(event);
                } else {
                    throw Bytes.malformed("an event of the unknown type " + event.type() + " that may carry data");
                }
            }
        }
        return null;
    }

    /** Without GTIDs, the checkpoint has to pass the events between transactions too, or it would stay in a purged file. */
    private @Nullable Transaction emptyTransaction(Event event) {
        return byFile && open == null ? end(event, Transaction.Ending.COMMIT, "") : null;
    }

    private EventGroup begin(Event event, String gtid) {
        if (open != null) {
            throw Bytes.malformed("a transaction that starts inside another");
        }
        names.trim();
        open = new EventGroup(server, stream.file(), stream.offset() - event.size(), gtid);
        return open;
    }

    private EventGroup group(Event event) {
        return open != null ? open : begin(event, "");
    }

    private Transaction end(Event event, Transaction.Ending ending, String xid) {
        Transaction transaction = group(event).end(stream, event, ending, xid);
        open = null;
        return transaction;
    }

    private void beginMariadb(Event event) {
        Bytes body = event.body();
        long sequence = body.little(8);
        EventGroup group =
                begin(event, body.little(4) + "-" + event.serverId() + "-" + Long.toUnsignedString(sequence));
        int flags = body.u8();
        group.begun = (flags & STANDALONE) == 0;
        body.skip((flags & HAS_COMMIT_ID) != 0 ? 8 : 0);
        group.withoutEffect =
                (flags & HAS_XID) == 0 && body.remaining() > 0 && (body.u8() & START_OR_ROLLBACK_OF_ALTER) != 0;
    }

    private static String mysqlGtid(Event event) {
        Bytes body = event.body();
        if (event.type() == Event.GTID) {
            body.skip(1);
            return new UUID(body.big(8), body.big(8)) + ":" + body.little(8);
        }
        try {
            GtidTaggedEventData tagged = new GtidTaggedEventDataDeserializer()
                    .deserialize(
                            new com.github.shyiko.mysql.binlog.io.ByteArrayInputStream(body.bytes(body.remaining())));
            return tagged.getMySqlGtid().toString();
        } catch (IOException e) {
            throw new StopException(StopCode.BINLOG_UNREADABLE, "the binlog holds a tagged GTID that is damaged.", e);
        }
    }

    private @Nullable Transaction query(Event event) {
        EventGroup group = group(event);
        if (QueryEvent.isBegin(event)) {
            group.begun = true;
            return null;
        }
        SourceStatement statement = QueryEvent.parse(flavor, parser, event, group);
        switch (statement.kind()) {
            case BEGIN, XA_START -> group.begun = true;
            case XA_END, RELEASE_SAVEPOINT -> {}
            case SAVEPOINT -> group.savepoint(statement);
            case ROLLBACK_TO_SAVEPOINT -> group.rollBackTo(statement);
            case COMMIT -> group.begun = false;
            case ROLLBACK -> {
                group.rollBack();
                group.begun = false;
            }
            case XA_COMMIT -> {
                return end(event, Transaction.Ending.XA_COMMIT, xid(statement));
            }
            case XA_ROLLBACK -> {
                return end(event, Transaction.Ending.XA_ROLLBACK, xid(statement));
            }
            default -> {
                group.addStatement(statement);
                // MySQL marks a CREATE ... SELECT, whose rows follow, with START TRANSACTION.
                group.begun |= statement.kind() == StatementKind.CREATE_TABLE
                        && statement.classified().body().has("START", "TRANSACTION");
            }
        }
        return group.begun ? null : end(event, Transaction.Ending.COMMIT, "");
    }

    private Transaction prepare(Event event) {
        Bytes body = event.body();
        boolean onePhase = body.u8() != 0;
        long format = body.little(4);
        long globalLength = body.little(4);
        long branchLength = body.little(4);
        String xid = Sql.hex(body.bytes(globalLength)) + "," + Sql.hex(body.bytes(branchLength)) + "," + format;
        return onePhase ? end(event, Transaction.Ending.COMMIT, "") : end(event, Transaction.Ending.XA_PREPARE, xid);
    }

    /** Servers log an XID as X'global',X'branch',format. */
    private static String xid(SourceStatement statement) {
        return statement
                .text()
                .substring(statement.classified().body().peek().start())
                .strip()
                .toLowerCase(Locale.ROOT);
    }

    /** Streams the events of a compressed transaction, which can expand to any size. They have no checksums. */
    private @Nullable Transaction payload(Event event) {
        Bytes body = event.body();
        long algorithm = 0;
        for (long field = body.packed(); field != 0; field = body.packed()) {
            Bytes value = body.slice(body.packed());
            algorithm = field == 2 ? value.packed() : algorithm;
        }
        if (algorithm != 0 && algorithm != 255) {
            throw Bytes.malformed("a transaction compressed by method " + algorithm);
        }
        InputStream stored = new ByteArrayInputStream(body.data(), body.offset(), body.remaining());
        try (DataInputStream in = new DataInputStream(algorithm == 0 ? new ZstdInputStream(stored) : stored)) {
            Transaction ended = null;
            for (byte[] header = in.readNBytes(Event.HEADER); header.length > 0; header = in.readNBytes(Event.HEADER)) {
                long size = new Event(header).size();
                if (ended != null || size < Event.HEADER || size > Integer.MAX_VALUE) {
                    throw new IOException("an event is out of place");
                }
                byte[] inner = Arrays.copyOf(header, (int) size);
                in.readFully(inner, Event.HEADER, inner.length - Event.HEADER);
                ended = accept(new Event(inner));
            }
            return ended;
        } catch (IOException e) {
            throw new StopException(
                    StopCode.BINLOG_UNREADABLE, "the binlog holds a compressed transaction that is damaged.", e);
        }
    }
}
