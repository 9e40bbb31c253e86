package io.tidewire.replicator.mysql.source.binlog;

import java.util.Arrays;
import java.util.Set;

/** One binlog event: its header and body, without a checksum. The bytes are part of an array that may be reused. */
public record Event(byte[] data, int start, int length) {
    static final int HEADER = 19;
    static final int TYPE_OFFSET = 4;

    static final int QUERY = 2;
    static final int ROTATE = 4;
    static final int FORMAT_DESCRIPTION = 15;
    static final int XID = 16;
    static final int EXECUTE_LOAD_QUERY = 18;
    static final int TABLE_MAP = 19;
    static final int INCIDENT = 26;
    static final int HEARTBEAT = 27;
    static final int GTID = 33;
    static final int ANONYMOUS_GTID = 34;
    static final int XA_PREPARE = 38;
    static final int TRANSACTION_PAYLOAD = 40;
    static final int HEARTBEAT_V2 = 41;
    static final int TAGGED_GTID = 42;
    static final int ANNOTATE_ROWS = 160;
    static final int MARIADB_GTID = 162;
    static final int COMPRESSED_QUERY = 165;

    /**
     * The event types without data to replicate: STOP; the context of a statement-format query, which is judged by the query
     * itself (INTVAR, APPEND_BLOCK, DELETE_FILE, RAND, USER_VAR, BEGIN_LOAD_QUERY); IGNORABLE, ROWS_QUERY, PREVIOUS_GTIDS, the
     * two of group replication; and MariaDB's BINLOG_CHECKPOINT, GTID_LIST and START_ENCRYPTION.
     */
    private static final Set<Integer> WITHOUT_DATA = Set.of(3, 5, 9, 11, 13, 14, 17, 28, 29, 35, 36, 37, 161, 163, 164);

    private static final int THREAD_SPECIFIC = 0x04;
    private static final int ARTIFICIAL = 0x20;
    private static final int IGNORABLE = 0x80;

    public Event(byte[] data) {
        this(data, 0, data.length);
    }

    /** A copy with an array of its own, which is safe to keep. */
    Event copy() {
        return new Event(Arrays.copyOfRange(data, start, start + length));
    }

    private long field(int offset, int size) {
        return new Bytes(data, start + offset, start + length).little(size);
    }

    long epochSeconds() {
        return field(0, 4);
    }

    int type() {
        return data[start + TYPE_OFFSET] & 0xFF;
    }

    long serverId() {
        return field(5, 4);
    }

    /** Its size in the binlog, checksum included. */
    long size() {
        return field(9, 4);
    }

    /** The low 32 bits of the offset at which it ends, or 0 if the server left that out. */
    long endOffset() {
        return field(13, 4);
    }

    /** Whether the server generated the event for this connection, so that it has no position in a file. */
    boolean artificial() {
        return (field(17, 2) & ARTIFICIAL) != 0 || type() == HEARTBEAT || type() == HEARTBEAT_V2;
    }

    boolean usesTemporaryTable() {
        return (field(17, 2) & THREAD_SPECIFIC) != 0;
    }

    /** Whether it is known, or marked by the server, to carry no data. */
    boolean harmless() {
        return WITHOUT_DATA.contains(type()) || (field(17, 2) & IGNORABLE) != 0;
    }

    boolean hasBodyOf(Event other) {
        return Arrays.equals(
                data, start + HEADER, start + length, other.data, other.start + HEADER, other.start + other.length);
    }

    Bytes body() {
        return new Bytes(data, start + HEADER, start + length);
    }
}
