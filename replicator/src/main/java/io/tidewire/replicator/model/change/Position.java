package io.tidewire.replicator.model.change;

import com.github.shyiko.mysql.binlog.GtidSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A position in the source's binlog, between two transactions.
 *
 * @param server identifies the server that {@code file} belongs to
 * @param gtids the GTIDs before the position, in the source's notation. Null if the source has no GTIDs, and only then are
 *     positions ordered by file and offset.
 */
public record Position(
        String server, String file, long offset, @Nullable String gtids) {
    private static final Pattern MARIADB_GTID = Pattern.compile("(\\d+)-\\d+-(\\d+)");

    /** The position after more transactions, which end at the given file and offset. */
    public Position advance(String endServer, String endFile, long endOffset, List<String> applied) {
        if (gtids == null || applied.isEmpty()) {
            return new Position(endServer, endFile, endOffset, gtids);
        }
        ExecutedGtids executed = new ExecutedGtids(gtids);
        applied.forEach(executed::add);
        return new Position(endServer, endFile, endOffset, executed.toString());
    }

    /** Whether this position is at or after {@code other}, so that it includes all of that position's transactions. */
    public boolean reaches(Position other) {
        if (gtids == null || other.gtids == null) {
            int byFile = Long.compare(fileNumber(), other.fileNumber());
            return byFile > 0 || (byFile == 0 && offset >= other.offset);
        }
        if (isUuidSet(other.gtids)) {
            return new GtidSet(other.gtids).isContainedWithin(new GtidSet(gtids));
        }
        Map<Long, String> mine = byDomain(gtids);
        return byDomain(other.gtids).entrySet().stream().allMatch(theirs -> {
            String last = mine.get(theirs.getKey());
            return last != null && Long.compareUnsigned(sequence(last), sequence(theirs.getValue())) >= 0;
        });
    }

    /** Whether both positions have the same server, file and offset. */
    public boolean isAt(Position other) {
        return offset == other.offset && file.equals(other.file) && server.equals(other.server);
    }

    /** Whether the transaction with this GTID lies before this position. */
    public boolean has(String gtid) {
        return reaches(new Position(
                server, file, 0, isUuidSet(gtid) ? gtid + "-" + gtid.substring(gtid.lastIndexOf(':') + 1) : gtid));
    }

    /** Whether GTIDs are in the notation uuid:interval, and not domain-server-sequence. */
    public static boolean isUuidSet(String gtids) {
        return gtids.contains(":");
    }

    public Position withGtids(String before) {
        return new Position(server, file, offset, before);
    }

    /** The same place by file and offset alone. */
    public Position withoutGtids() {
        return new Position(server, file, offset, null);
    }

    /** A MariaDB position is the last GTID of each domain. */
    static Map<Long, String> byDomain(String gtids) {
        Map<Long, String> last = new TreeMap<>();
        MARIADB_GTID.matcher(gtids).results().forEach(gtid -> last.put(Long.parseLong(gtid.group(1)), gtid.group()));
        return last;
    }

    public static long sequence(String gtid) {
        return Long.parseUnsignedLong(gtid.substring(gtid.lastIndexOf('-') + 1));
    }

    private long fileNumber() {
        return Long.parseLong(file.substring(file.lastIndexOf('.') + 1));
    }

    @Override
    public String toString() {
        if (file.isEmpty() && gtids != null) {
            return "GTID " + gtids;
        }
        return file + ":" + offset + (gtids == null || gtids.isEmpty() ? "" : " (GTID " + gtids + ")");
    }
}
