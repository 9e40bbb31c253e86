package io.tidewire.e2e.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONWriter;
import com.alibaba.otter.canal.connector.core.producer.MQMessageUtils;
import com.alibaba.otter.canal.parse.inbound.SinkFunction;
import com.alibaba.otter.canal.parse.inbound.mysql.MysqlConnection;
import com.alibaba.otter.canal.parse.inbound.mysql.dbsync.LogEventConvert;
import com.alibaba.otter.canal.parse.inbound.mysql.dbsync.TableMetaCache;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.FlatMessage;
import com.taobao.tddl.dbsync.binlog.LogEvent;
import io.tidewire.testkit.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Canal 1.1.7's own parser and message builder, on a real server's binlog. */
public final class Canal {
    private Canal() {}

    /** The messages for the binlog from a FILE:OFFSET to its end, by partition. TIMESTAMP values are in the JVM's zone. */
    public static List<Topic.Message> messages(
            Server source, String from, String to, int partitions, String partitionHash) throws IOException {
        source.execute(
                "SET sql_log_bin = 0",
                "CREATE USER IF NOT EXISTS canal IDENTIFIED BY 'canal'",
                "GRANT ALL ON *.* TO canal");
        MysqlConnection catalog = connect(source);
        MysqlConnection binlog = connect(source);
        LogEventConvert parser = new LogEventConvert();
        parser.setCharset(UTF_8);
        parser.setTableMetaCache(new TableMetaCache(catalog, null));
        List<Topic.Message> messages = new ArrayList<>();
        SinkFunction<LogEvent> sink = event -> {
            CanalEntry.Entry entry = parser.parse(event, false);
            if (entry != null && entry.getEntryType() == CanalEntry.EntryType.ROWDATA) {
                build(entry, partitions, partitionHash, messages);
            }
            return !(event.getHeader().getLogFileName() + ":" + event.getLogPos()).equals(to);
        };
        try {
            binlog.dump(from.split(":")[0], Long.valueOf(from.split(":")[1]), sink);
        } finally {
            binlog.disconnect();
            catalog.disconnect();
        }
        return messages;
    }

    private static MysqlConnection connect(Server source) throws IOException {
        MysqlConnection connection =
                new MysqlConnection(new InetSocketAddress(source.host(), source.port()), "canal", "canal");
        connection.setSlaveId(4242);
        connection.connect();
        return connection;
    }

    private static void build(CanalEntry.Entry entry, int partitions, String partitionHash, List<Topic.Message> into) {
        MQMessageUtils.EntryRowData data = new MQMessageUtils.EntryRowData();
        data.entry = entry;
        try {
            data.rowChange = CanalEntry.RowChange.parseFrom(entry.getStoreValue());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (data.rowChange.getEventType() == CanalEntry.EventType.QUERY && !data.rowChange.getIsDdl()) {
            return; // The text of a row event's statement
        }
        FlatMessage[] parts = MQMessageUtils.messagePartition(
                MQMessageUtils.messageConverter(new MQMessageUtils.EntryRowData[] {data}, 1)
                        .get(0),
                partitions,
                partitionHash,
                true);
        for (int partition = 0; partition < parts.length; partition++) {
            if (parts[partition] != null) {
                String text = new String(JSON.toJSONBytes(parts[partition], JSONWriter.Feature.WriteNulls), UTF_8);
                into.add(new Topic.Message(partition, text, Topic.parse(text)));
            }
        }
    }
}
