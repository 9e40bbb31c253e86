package io.tidewire.core.deadlock;

import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The query for a server's latest deadlocks, and its parsed result. The query needs the PROCESS privilege. */
public final class Latest {
    private static final String INNODB_QUERY = "SHOW ENGINE INNODB STATUS";
    private static final List<String> TIDB_COLUMNS = Arrays.asList(
            "INSTANCE", "DEADLOCK_ID", "OCCUR_TIME", "TRY_LOCK_TRX_ID", "CURRENT_SQL_DIGEST_TEXT", "KEY", "KEY_INFO");

    private final List<Deadlock> deadlocks = new ArrayList<>();

    /** Parses the rows that {@link #query} returned, in which SQL NULL is the string "NULL". */
    public Latest(boolean tidb, List<List<String>> rows) {
        TidbReports table = new TidbReports(deadlocks::add);
        for (List<String> row : rows) {
            if (tidb) {
                Map<String, String> named = new HashMap<>();
                TIDB_COLUMNS.forEach(column -> named.put(column, row.get(named.size())));
                named.put("SESSION_ID", row.get(TIDB_COLUMNS.size()));
                named.put("AGE", row.get(TIDB_COLUMNS.size() + 1));
                table.accept(named);
            } else {
                deadlocks.addAll(Reports.in(row.get(2)));
                InnodbReports.timeAt(row.get(2).replaceFirst("^[\\s=]+", ""))
                        .ifPresent(now -> deadlocks.forEach(deadlock -> setAge(deadlock, now)));
            }
        }
        table.finish();
    }

    public static String query(boolean tidb) {
        return tidb ? tidbQuery("INSTANCE", "CLUSTER_") : INNODB_QUERY;
    }

    /** For the victim's own session, whose TiDB node has the deadlock. Unlike {@link #query}, it never waits for a dead node. */
    public static String queryOfOwnNode(boolean tidb) {
        return tidb ? tidbQuery("''", "") : INNODB_QUERY;
    }

    /** It uses a subquery, because a join would lose the row order, which identifies the victim. */
    private static String tidbQuery(String instance, String scope) {
        return TIDB_COLUMNS.stream()
                        .skip(1)
                        .map(column -> "`" + column + "`")
                        .collect(Collectors.joining(", ", "SELECT " + instance + ", ", ""))
                + ", JSON_EXTRACT((SELECT JSON_OBJECTAGG(CONCAT('t', ID), SESSION_ID) FROM information_schema." + scope
                + "TIDB_TRX),"
                + " CONCAT('$.t', TRY_LOCK_TRX_ID)), TIMESTAMPDIFF(MICROSECOND, OCCUR_TIME, NOW(6)) DIV 1000"
                + " FROM information_schema." + scope + "DEADLOCKS WHERE RETRYABLE = 0 LIMIT 10000";
    }

    /** How many columns {@link #query} returns. */
    public static int columns(boolean tidb) {
        return tidb ? TIDB_COLUMNS.size() + 2 : 3;
    }

    public List<Deadlock> all() {
        return deadlocks;
    }

    /** Subtracts one second from the age, because InnoDB's timestamps are in whole seconds. */
    private static void setAge(Deadlock deadlock, String now) {
        try {
            deadlock.ageMillis = Duration.between(LocalDateTime.parse(deadlock.time), LocalDateTime.parse(now))
                            .toMillis()
                    - 1_000;
        } catch (DateTimeParseException noTime) {
            deadlock.ageMillis = Long.MAX_VALUE;
        }
    }
}
