package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;

/** The tables of the target's tidewire database. docs/state.md describes them. */
public final class StateFormat {
    public static final int VERSION = 6;

    private static final String TASK = "task VARBINARY(256) NOT NULL, ";
    private static final String NAME = "db VARBINARY(256) NOT NULL, name VARBINARY(256) NOT NULL, ";
    private static final String SESSION =
            "id VARBINARY(20) NOT NULL, host VARBINARY(300) NOT NULL, node TEXT NOT NULL, account TEXT NOT NULL, ";
    private static final List<String> TABLES = List.of(
            "task (" + TASK + "fence BIGINT NOT NULL, server_id BIGINT NOT NULL, source TEXT NOT NULL,"
                    + " includes MEDIUMTEXT NOT NULL, excludes MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "progress (" + TASK + "lane INT NOT NULL, binlog_file TEXT NOT NULL, binlog_offset BIGINT NOT NULL,"
                    + " gtids MEDIUMTEXT NULL, PRIMARY KEY (task, lane))",
            "table_state (" + TASK + NAME
                    + "status VARCHAR(16) NOT NULL, owned INT NOT NULL, reason TEXT NOT NULL, remaining MEDIUMTEXT NOT NULL, PRIMARY KEY (db, name, task))",
            "source_schema (" + TASK + NAME
                    + "foreign_keys MEDIUMTEXT NOT NULL, definition MEDIUMTEXT NOT NULL, PRIMARY KEY (task, db, name))",
            "lane (" + TASK
                    + "lane INT NOT NULL, epoch BIGINT NOT NULL, source TEXT NOT NULL, binlog_file TEXT NOT NULL,"
                    + " binlog_offset BIGINT NOT NULL, gtids MEDIUMTEXT NULL, done MEDIUMTEXT NOT NULL, PRIMARY KEY (task, lane))",
            "note (" + TASK + NAME + "notes MEDIUMTEXT NOT NULL, PRIMARY KEY (task, db, name))",
            "hold (" + TASK
                    + "token BIGINT NOT NULL, expires BIGINT NOT NULL, paused INT NOT NULL, position MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "rules (" + TASK + "renames MEDIUMTEXT NOT NULL, ignores MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "session (" + TASK
                    + "id VARBINARY(20) NOT NULL, host VARBINARY(300) NOT NULL, seen BIGINT NOT NULL, PRIMARY KEY (task, id, host))",
            "recopy_request (" + TASK + NAME + "request MEDIUMTEXT NOT NULL, PRIMARY KEY (task, db, name))",
            "index_build (" + TASK + NAME
                    + "build MEDIUMTEXT NOT NULL, started BIGINT NOT NULL, PRIMARY KEY (task, db, name))",
            "waiting (" + TASK + "reason TEXT NOT NULL, PRIMARY KEY (task))",
            "ddl_plan (" + TASK
                    + "plan LONGTEXT NOT NULL, part INT NOT NULL, evidence TEXT NOT NULL, started BIGINT NOT NULL, PRIMARY KEY (task))",
            "status (" + TASK
                    + "phase VARCHAR(16) NOT NULL, seen BIGINT NOT NULL, fresh BIGINT NULL, spool_bytes BIGINT NOT NULL,"
                    + " error MEDIUMTEXT NOT NULL, error_at BIGINT NULL, PRIMARY KEY (task))",
            "ddl (" + TASK + "place TEXT NOT NULL, step INT NOT NULL, state VARCHAR(16) NOT NULL,"
                    + " marker VARCHAR(64) NOT NULL, fingerprint VARCHAR(64) NOT NULL, summary TEXT NOT NULL,"
                    + " PRIMARY KEY (task))",
            "prepared_xa (" + TASK + "xid VARBINARY(300) NOT NULL, part INT NOT NULL, events MEDIUMBLOB NOT NULL,"
                    + " PRIMARY KEY (task, xid, part))",
            "pending_write (" + TASK + "place TEXT NOT NULL, first_row BIGINT NOT NULL, row_total INT NOT NULL,"
                    + " witness BIGINT NOT NULL, table_total INT NULL, PRIMARY KEY (task))",
            "partly_applied (" + TASK + "progress MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "collation_rule (" + TASK + "rules MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "shaping_rule (" + TASK + "rules MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "replay (" + TASK + "position MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "merged_table (" + NAME + "state LONGTEXT NOT NULL, PRIMARY KEY (db, name))",
            "shard (" + TASK + NAME + "merged_db VARBINARY(256) NOT NULL, merged_name VARBINARY(256) NOT NULL,"
                    + " role VARCHAR(16) NOT NULL, form VARBINARY(32) NOT NULL, history MEDIUMTEXT NOT NULL,"
                    + " PRIMARY KEY (task, db, name), KEY (merged_db, merged_name, role, form))",
            "analysis (" + TASK + NAME + "PRIMARY KEY (task, db, name))",
            "finding (" + TASK + "part INT NOT NULL, findings MEDIUMTEXT NOT NULL, PRIMARY KEY (task, part))",
            "seal (" + TASK + "position MEDIUMTEXT NOT NULL, sealed_at BIGINT NOT NULL, PRIMARY KEY (task))",
            "stop (" + TASK + "code VARCHAR(64) NOT NULL, PRIMARY KEY (task))",
            "comparison (" + TASK + "requests BIGINT NOT NULL, reason TEXT NOT NULL, not_before BIGINT NOT NULL,"
                    + " inspected_at MEDIUMTEXT NULL, replica_state MEDIUMTEXT NULL, PRIMARY KEY (task))",
            "lease (" + TASK + "epoch BIGINT NOT NULL, statements BIGINT NOT NULL, " + SESSION + "PRIMARY KEY (task))",
            "ddl_sender (" + TASK + "marker VARCHAR(100) NOT NULL, " + SESSION + "PRIMARY KEY (task, marker))",
            "switch_state (" + TASK + "state MEDIUMTEXT NOT NULL, PRIMARY KEY (task))",
            "proxy (" + TASK
                    + "id VARBINARY(64) NOT NULL, seen BIGINT NOT NULL, report MEDIUMTEXT NOT NULL, PRIMARY KEY (task, id))",
            "rehearsal (" + TASK
                    + "id VARBINARY(32) NOT NULL, shape TEXT NOT NULL, seen BIGINT NOT NULL, tried BIGINT NOT NULL,"
                    + " timed BIGINT NOT NULL, source_micros BIGINT NOT NULL, target_micros BIGINT NOT NULL, errors BIGINT NOT NULL,"
                    + " error TEXT NOT NULL, differences BIGINT NOT NULL, difference TEXT NOT NULL, PRIMARY KEY (task, id))",
            "format (version INT NOT NULL, PRIMARY KEY (version))");

    private StateFormat() {}

    /** The stored format, or 0 if there is none. It refuses one that this release cannot read. */
    public static long of(Session target) {
        boolean exists =
                new Catalog(target).entry(new TableName("tidewire", "format")).isPresent();
        long found =
                exists ? target.row("SELECT MAX(version) FROM tidewire.format").number(0) : 0;
        if (found > VERSION) {
            throw new StopException(
                    StopCode.STATE_FORMAT,
                    "The target's tidewire database has format " + found + ", and this release reads none after "
                            + VERSION + ". Upgrade Tidewire.");
        }
        if (found > 0 && found < Format5.VERSION) {
            throw new StopException(
                    StopCode.STATE_FORMAT,
                    "The target's tidewire database has format " + found + ", which no release of Tidewire has written."
                            + " Drop that database and the tables that its tasks made, and copy again.");
        }
        return found;
    }

    /** Whether the account may not read the database, and so cannot tell if there is one. */
    public static boolean isHidden(Session target) {
        try {
            target.query("SELECT 1 FROM tidewire.format");
            return false;
        } catch (ServerError e) {
            return e.denied();
        }
    }

    /** Whether the target has the tables of this release. Reading works without. */
    public static boolean isCurrent(Session target) {
        return of(target) == VERSION;
    }

    /** Creates the database, or migrates it. The version is written last. */
    public static void ensure(Session target) {
        target.doing("setting up the tidewire database");
        long found = of(target);
        if (found < VERSION) {
            target.execute("CREATE DATABASE IF NOT EXISTS tidewire CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
            for (String table : TABLES) {
                target.execute("CREATE TABLE IF NOT EXISTS tidewire." + table + " ENGINE=InnoDB CHARSET=utf8mb4");
            }
            if (found == Format5.VERSION) {
                Format5.migrate(target);
            } else {
                target.execute("REPLACE INTO tidewire.format VALUES (" + VERSION + ")");
            }
        }
    }
}
