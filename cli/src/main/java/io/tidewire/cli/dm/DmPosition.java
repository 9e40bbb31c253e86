package io.tidewire.cli.dm;

import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A binlog position as DM stores it.
 *
 * @param file the source's name for the file, or ""
 * @param relayFolder the number of DM's relay log folder, which grows with each switch to another source server
 * @param gtids the set of GTIDs, or ""
 */
record DmPosition(String file, long offset, int relayFolder, String gtids) {
    /** With a relay log, DM writes binlog.000007 as binlog|000001.000007. */
    private static final Pattern RELAY_NAME = Pattern.compile("(.+)\\|(\\d{6})(\\.\\d+)");

    private static final int FIRST_EVENT = 4;

    static DmPosition of(String name, long offset, String gtids) {
        Matcher relay = RELAY_NAME.matcher(name);
        boolean isRelay = relay.matches();
        String set = gtids.replaceAll("\\s", "");
        return new DmPosition(
                isRelay ? relay.group(1) + relay.group(3) : name,
                Math.max(offset, FIRST_EVENT),
                isRelay ? Integer.parseInt(relay.group(2)) : 1,
                set.matches("[0:-]*") ? "" : set); // DM's empty sets are made of zeros
    }

    boolean isEmpty() {
        return file.isEmpty() && gtids.isEmpty();
    }

    /** Only for positions of one source server. */
    boolean isAfter(DmPosition other) {
        // A file's number gains a digit after 999999.
        return Comparator.comparingInt(DmPosition::relayFolder)
                        .thenComparingInt(position -> position.file().length())
                        .thenComparing(DmPosition::file)
                        .thenComparingLong(DmPosition::offset)
                        .compare(this, other)
                > 0;
    }

    /** As start-at takes it. Without enable-gtid, DM does not keep the stored GTIDs up to date. */
    String text(boolean usesGtid) {
        return (usesGtid && !gtids.isEmpty()) || file.isEmpty() ? gtids : file + ":" + offset;
    }
}
