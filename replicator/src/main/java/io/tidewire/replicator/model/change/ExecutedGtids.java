package io.tidewire.replicator.model.change;

import com.github.shyiko.mysql.binlog.GtidSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The GTIDs of a {@link Position}, parsed once so that many can be added. Not thread-safe. */
public final class ExecutedGtids {
    private final String start;
    private @Nullable GtidSet byUuid;
    private @Nullable Map<Long, String> byDomain;

    public ExecutedGtids(String start) {
        this.start = start;
    }

    public void add(String gtid) {
        if (Position.isUuidSet(gtid)) {
            byUuid = byUuid == null ? new GtidSet(start) : byUuid;
            byUuid.add(gtid);
        } else {
            byDomain = byDomain == null ? Position.byDomain(start) : byDomain;
            byDomain.put(Long.parseLong(gtid, 0, gtid.indexOf('-'), 10), gtid);
        }
    }

    /** In the source's notation. */
    @Override
    public String toString() {
        if (byUuid != null) {
            return byUuid.toString();
        }
        return byDomain == null ? start : String.join(",", byDomain.values());
    }
}
