package io.tidewire.replicator.mysql.flavor;

import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** MySQL 5.7 and later, and the forks that keep its binlog. */
final class Mysql extends Flavor {
    private static final Pattern OWNED_GTID = Pattern.compile("\\d+#\\d+");

    Mysql(Map<String, String> variables) {
        super("MySQL", variables);
        add(Feature.BINLOG, Feature.GTID_DUMP_COMMAND, Feature.LOGGED_CASCADES_FLAG);
        add(Feature.NATIVE_JSON, Feature.TYPED_JSON, Feature.SPATIAL_AND_FULLTEXT);
        add(
                Feature.STORED_PROGRAMS,
                Feature.ZEROFILL,
                Feature.INVISIBLE_COLUMNS,
                Feature.ANY_DEFAULT,
                Feature.DESCENDING_INDEXES);
        add(Feature.CHECK_CONSTRAINTS, Feature.UNENFORCED_CHECKS, Feature.FOREIGN_KEYS);
        add(Feature.STORAGE_ENGINES, Feature.LINEAR_AND_SUBPARTITIONS, Feature.DDL_SESSION_SETTINGS);
        addIf(version >= 80004, Feature.JSON_TABLE, Feature.PERSISTED_VARIABLES);
        addIf(version >= 80019, Feature.ROW_ALIAS);
        addIf(version >= 90000, Feature.COLUMN_REFERENCES);
        add(Quirk.CREATE_SELECT_MISLABELLED, Quirk.DROPS_LITERAL_BLOB_DEFAULT);
        add(Quirk.CHECK_NAMES_SHARED_BY_DATABASE, Quirk.GAP_LOCKS, Quirk.FILLS_JSON_WITH_EMPTY_VALUE);
        addIf(version < 80000, Quirk.OUTER_JOIN_MAPS_ALL_NULLABLE);
        addIf(version < 80033, Quirk.DEFAULTS_PRINTED_IN_UTF8MB3);
        addIf(version < 80016, Quirk.INDEX_NAME_NAMES_FOREIGN_KEY);
        addIf(version < 80028, Quirk.YEAR_SIGN_BIT_UNKNOWN);
        addIf(version < 80030, Quirk.XA_COMMIT_OUTSIDE_COMMIT_ORDER);
        addIf(hasVariable("rds_release_date") || hasVariable("enable_implicit_primary_key"), Quirk.HIDDEN_ROW_ID);
    }

    @Override
    public String identity() {
        return this + " with server_uuid " + variable("server_uuid");
    }

    @Override
    public String binlogStatusQuery() {
        return version >= 80200 ? "SHOW BINARY LOG STATUS" : super.binlogStatusQuery();
    }

    @Override
    public Optional<String> loggedGtids(Queries server, ResultRow binlogStatus) {
        return variable("gtid_mode").equals("ON")
                ? Optional.of(binlogStatus.text(4).replace("\n", ""))
                : Optional.empty();
    }

    /** A session owns its GTID from the write to the binlog until InnoDB has committed. Each is listed as number#session. */
    @Override
    public Set<String> unfinishedCommits(Queries server) {
        return variable("gtid_mode").equals("OFF")
                ? Set.of()
                : OWNED_GTID
                        .matcher(server.row("SELECT @@GLOBAL.gtid_owned").text(0))
                        .results()
                        .map(MatchResult::group)
                        .collect(toSet());
    }

    @Override
    public long unfinishedAnonymousCommits(Queries server) {
        return variable("gtid_mode").equals("ON")
                ? 0
                : server.row("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'")
                        .number(1);
    }

    /** Before 8.0, metadata locks are not instrumented by default. */
    @Override
    public Optional<String> lockHoldersQuery() {
        return version < 80000 || !variable("performance_schema").equals("ON")
                ? Optional.empty()
                : Optional.of(
                        "SELECT PROCESSLIST_ID FROM performance_schema.metadata_locks JOIN performance_schema.threads"
                                + " ON THREAD_ID = OWNER_THREAD_ID WHERE LOCK_STATUS = 'GRANTED' AND OBJECT_SCHEMA LIKE ? AND OBJECT_NAME = ?");
    }

    @Override
    public boolean readsGtids(String gtids) {
        return Position.isUuidSet(gtids);
    }

    @Override
    public List<String> readOnlyVariables() {
        return List.of("read_only", "super_read_only");
    }

    @Override
    public String replicaStatusQuery() {
        return version >= 80022 ? "SHOW REPLICA STATUS" : super.replicaStatusQuery();
    }

    @Override
    public Map<Integer, String> ownSqlModes() {
        return Map.of(32, "TIME_TRUNCATE_FRACTIONAL");
    }

    @Override
    public Optional<String> negativeZero(Column column) {
        return super.negativeZero(column).or(() -> Optional.of("-0e0"));
    }

    @Override
    public String tableId(Queries server, TableName table) {
        return innodbTableId(server, version >= 80000 ? "INNODB_TABLES" : "INNODB_SYS_TABLES", table);
    }
}
