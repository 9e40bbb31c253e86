package io.tidewire.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.taobao.tddl.dbsync.binlog.FileLogFetcher;
import com.taobao.tddl.dbsync.binlog.LogContext;
import com.taobao.tddl.dbsync.binlog.LogDecoder;
import com.taobao.tddl.dbsync.binlog.LogEvent;
import com.taobao.tddl.dbsync.binlog.LogPosition;
import com.taobao.tddl.dbsync.binlog.event.RowsLogBuffer;
import com.taobao.tddl.dbsync.binlog.event.RowsLogEvent;
import com.taobao.tddl.dbsync.binlog.event.TableMapLogEvent;
import java.io.IOException;

/** Prints the rows of a binlog file as Canal's own parser decodes them. It knows nothing of Tidewire. */
public final class CanalReader {
    private CanalReader() {}

    public static void main(String[] arguments) throws IOException {
        try (FileLogFetcher file = new FileLogFetcher()) {
            file.open(arguments[0]);
            LogDecoder decoder = new LogDecoder(LogEvent.UNKNOWN_EVENT, LogEvent.ENUM_END_EVENT);
            LogContext context = new LogContext();
            context.setLogPosition(new LogPosition(arguments[0]));
            while (file.fetch()) {
                for (LogEvent event = decoder.decode(file, context);
                        event != null;
                        event = decoder.decode(file, context)) {
                    if (event instanceof RowsLogEvent rows) {
                        print(rows);
                    }
                }
            }
        }
    }

    private static void print(RowsLogEvent event) {
        RowsLogBuffer rows = event.getRowsBuf(UTF_8);
        TableMapLogEvent.ColumnInfo[] columns = event.getTable().getColumnInfo();
        while (rows.nextOneRow(event.getColumns())) {
            for (int i = 0; i < columns.length; i++) {
                System.out.println(rows.nextValue("", i, columns[i].type, columns[i].meta));
            }
        }
    }
}
