package io.tidewire.replicator.mysql.sink.load;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.table.TargetTable;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A new TiDB table is one region, so one TiKV store would take all its rows. TiDB scatters the regions that SPLIT TABLE makes. */
final class Regions {
    private static final Logger LOG = LoggerFactory.getLogger(Regions.class);
    /** The binlog waits meanwhile. Scattering goes on after this time. */
    private static final String WAIT_SECONDS = "10";

    private Regions() {}

    /** Gives each range of an integer key a region, if the target stores the rows by that key. */
    static void split(Session session, Table original, TargetTable table, List<KeyRange> ranges) {
        String definition = table.definition().definition();
        if (!table.key().equals(original.key())
                || !definition.contains("] CLUSTERED */")
                || definition.contains("\nPARTITION BY ")) {
            return;
        }
        String starts = ranges.stream()
                .skip(1)
                .map(range -> new BigInteger(
                        new String(HexFormat.of().parseHex(range.after().get(0)), US_ASCII)))
                .map(bound -> "(" + bound.add(BigInteger.ONE) + ")")
                .collect(joining(", "));
        session.doing("splitting the regions of " + table.name());
        try {
            session.set(Map.of("tidb_wait_split_region_timeout", WAIT_SECONDS));
            session.query("SPLIT TABLE " + table.storage().quoted() + " BY " + starts);
        } catch (ServerError e) {
            LOG.info("{} Its copy goes on without that.", e.getMessage());
        }
    }
}
