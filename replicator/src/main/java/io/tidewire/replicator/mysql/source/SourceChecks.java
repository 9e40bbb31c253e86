package io.tidewire.replicator.mysql.source;

import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.UUID;

/** Finds, before anything is written, the settings and missing privileges under which a source would lose changes. */
public final class SourceChecks {
    private static final String ABSENT_NAME = "tidewire_probe";

    private SourceChecks() {}

    /** Checks that the source has a binlog in row format. */
    public static void requireBinlog(Session source) {
        if (!source.flavor().has(Feature.BINLOG)) {
            throw stop(
                    StopCode.BINLOG_SETTINGS,
                    source,
                    "is " + source.flavor() + ", which has no binlog to follow. A source is MySQL or MariaDB.");
        }
        if (!source.variable("log_bin").equals("ON")) {
            throw stop(
                    StopCode.BINLOG_SETTINGS,
                    source,
                    "has its binlog off (log_bin=OFF). Restart it with --log-bin --binlog-format=ROW.");
        }
        String format = source.variable("binlog_format");
        if (!format.equals("ROW")) {
            throw stop(
                    StopCode.BINLOG_SETTINGS,
                    source,
                    "has binlog_format=" + format + ", which logs statements in place of rows. Run SET GLOBAL"
                            + " binlog_format=ROW, put it in the server's settings, and let applications reconnect.");
        }
    }

    /** Checks that every change to the selected databases reaches the binlog. */
    public static void requireAllLogged(Session session) {
        requireNoFilter(session);
        ReplicaState.of(session).requireLogged(session);
    }

    /** A binlog filter drops a DDL according to the session's default database, whichever table the DDL names. */
    public static void requireNoFilter(Session session) {
        session.doing("reading the binlog position, which takes the REPLICATION CLIENT privilege");
        ResultRow status = session.row(session.flavor().binlogStatusQuery());
        boolean only = !status.text(2).isEmpty();
        if (only || !status.text(3).isEmpty()) {
            throw stop(
                    StopCode.BINLOG_FILTERED,
                    session,
                    "filters its binlog with "
                            + (only ? "binlog_do_db=" + status.text(2) : "binlog_ignore_db=" + status.text(3))
                            + ". It then leaves out each DDL, such as a TRUNCATE of a selected table, that is run from a filtered default database."
                            + " Restart it without binlog-do-db and binlog-ignore-db.");
        }
    }

    /** Addresses prove nothing behind a proxy, but a named lock is seen only on its own server. */
    public static void requireOtherServer(Session source, Session target) {
        if (!source.flavor().has(Feature.BINLOG) || !source.flavor().isSameKind(target.flavor())) {
            return;
        }
        String lock = "tidewire-" + UUID.randomUUID();
        source.row("SELECT GET_LOCK(?, 0)", lock);
        if (target.row("SELECT IS_FREE_LOCK(?)", lock).number(0) == 0) {
            throw stop(StopCode.SAME_SERVER, source, "and " + target.peer() + " are the same server.");
        }
    }

    /**
     * A server hides the tables that an account may not read, so a copy would miss them without any error. But a query on a
     * missing table fails with "no such table" only under a grant that is wide enough, and otherwise with "denied".
     */
    public static void requireSelect(Session server, Selection selection) {
        server.doing("checking the SELECT privilege");
        for (Selection.Glob glob : selection.includes()) {
            TableName probe = new TableName(example(glob.database()), example(glob.table()));
            try {
                server.query("SELECT * FROM " + probe.quoted() + " LIMIT 0");
            } catch (ServerError e) {
                if (e.denied()) {
                    throw stop(
                            StopCode.ACCESS_DENIED,
                            server,
                            "does not let this account read all of " + glob
                                    + ". Check that spelling, grant it SELECT there, or"
                                    + " name what it may read with --include.");
                }
            }
        }
    }

    private static String example(String pattern) {
        String name = pattern.replace("*", ABSENT_NAME).replace('?', '0');
        return name.substring(0, Math.min(name.length(), 64));
    }

    static StopException stop(StopCode code, Session source, String problem) {
        return new StopException(code, "The source " + source.address() + " " + problem);
    }
}
