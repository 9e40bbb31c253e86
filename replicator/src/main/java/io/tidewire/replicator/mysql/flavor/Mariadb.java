package io.tidewire.replicator.mysql.flavor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tidewire.core.sql.Syntax;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** MariaDB 10 and later. */
final class Mariadb extends Flavor {
    private static final long ORACLE = 1L << 9;
    private static final long MAXDB = 1L << 12;
    private static final long EMPTY_STRING_IS_NULL = 1L << 32;

    Mariadb(Map<String, String> variables) {
        super("MariaDB", variables);
        add(Feature.BINLOG, Feature.EXTENDED_QUERY_EVENTS);
        add(Feature.ADDRESS_TYPES, Feature.SPATIAL_AND_FULLTEXT, Feature.SEQUENCES, Feature.SEQUENCE_TABLES);
        add(
                Feature.STORED_PROGRAMS,
                Feature.ZEROFILL,
                Feature.INVISIBLE_COLUMNS,
                Feature.ANY_DEFAULT,
                Feature.DESCENDING_INDEXES,
                Feature.LONG_UNIQUE_KEYS);
        add(Feature.CHECK_CONSTRAINTS, Feature.FOREIGN_KEYS, Feature.COLUMN_REFERENCES);
        add(Feature.STORAGE_ENGINES, Feature.LINEAR_AND_SUBPARTITIONS, Feature.DDL_SESSION_SETTINGS);
        addIf(version >= 101000, Feature.TIMESTAMP_DEFAULTS_IN_FLAGS);
        add(Quirk.TRIES_EVERY_INDEX_ON_KEY_LISTS);
        add(Quirk.REPLACE_LOGGED_AS_PARTIAL_UPDATE, Quirk.OUTER_JOIN_MAPS_ALL_NULLABLE);
        add(Quirk.GEOMETRY_HAS_LOGGED_CHARSET, Quirk.DEFAULTS_PRINTED_IN_UTF8MB3);
        add(Quirk.NOW_TAKES_COLUMN_PRECISION, Quirk.INDEX_NAME_NAMES_FOREIGN_KEY, Quirk.PRIMARY_KEY_ABSORBS_UNIQUE);
        add(Quirk.XA_COMMIT_OUTSIDE_COMMIT_ORDER, Quirk.GAP_LOCKS, Quirk.FILLS_JSON_WITH_EMPTY_VALUE);
    }

    @Override
    public Syntax syntax() {
        return Syntax.DEFAULT.onServer(true, version);
    }

    /** The subquery cache reuses the result for 'e' for 'É' too, even if the subquery compares bytes. */
    @Override
    public Map<String, String> sessionSettings() {
        Map<String, String> settings = new HashMap<>(super.sessionSettings());
        settings.put("optimizer_switch", "'subquery_cache=off'");
        return settings;
    }

    @Override
    public String statementProgress() {
        return "ROUND(PROGRESS)";
    }

    /** From 10.10, the ids of the UCA 14 collations are listed only in this table (MDEV-27009). */
    @Override
    public String collationsQuery() {
        return version >= 101000
                ? "SELECT ID, FULL_COLLATION_NAME FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY"
                : super.collationsQuery();
    }

    @Override
    public Optional<String> loggedGtids(Queries server, ResultRow binlogStatus) {
        return Optional.of(server.row("SELECT @@gtid_binlog_pos").text(0));
    }

    @Override
    public Optional<String> gtidsAt(Queries server, String file, long offset) {
        ResultRow gtids = server.row("SELECT BINLOG_GTID_POS(?, ?)", file, offset);
        return gtids.isNull(0) ? Optional.empty() : Optional.of(gtids.text(0));
    }

    @Override
    public Optional<Position> snapshotPosition(Queries session) {
        Map<String, String> status = session.query("SHOW SESSION STATUS LIKE 'binlog_snapshot_%'").stream()
                .collect(toMap(row -> row.text(0).toLowerCase(Locale.ROOT), row -> row.text(1)));
        return Optional.of(new Position(
                identity(),
                requireNonNull(status.get("binlog_snapshot_file")),
                Long.parseLong(requireNonNull(status.get("binlog_snapshot_position"))),
                null));
    }

    @Override
    public String withTimeLimit(String select, Duration limit) {
        return "SET STATEMENT max_statement_time="
                + BigDecimal.valueOf(limit.toMillis(), 3).toPlainString() + " FOR " + select;
    }

    @Override
    public String rewritingExplain(String query, Duration limit) {
        return withTimeLimit("EXPLAIN EXTENDED " + query, limit);
    }

    @Override
    public boolean readsGtids(String gtids) {
        return !Position.isUuidSet(gtids);
    }

    /** Any busy server has high sequence numbers, but gtid_binlog_state has the last GTID of each server that it replicated. */
    @Override
    public boolean hasExecuted(Queries server, Position position) {
        String gtids = position.gtids();
        if (gtids == null || gtids.isEmpty()) {
            return true;
        }
        List<String> state =
                List.of(server.row("SELECT @@gtid_binlog_state").text(0).split(",", -1));
        return Stream.of(gtids.split(",", -1))
                .allMatch(gtid -> state.stream()
                        .anyMatch(last -> last.startsWith(gtid.substring(0, gtid.lastIndexOf('-') + 1))
                                && Long.compareUnsigned(Position.sequence(last), Position.sequence(gtid)) >= 0));
    }

    /** MariaDB has no server_uuid, and many servers have server_id 1, so the file has to show the same GTIDs at that offset. */
    @Override
    public boolean hasSameBinlog(Queries server, Position position) {
        if (server.query("SHOW BINARY LOGS").stream()
                        .noneMatch(file -> file.text(0).equals(position.file()))
                || position.offset() >>> 32 != 0) {
            return true;
        }
        return gtidsAt(server, position.file(), position.offset())
                .map(position::withGtids)
                .filter(found -> found.reaches(position) && position.reaches(found))
                .isPresent();
    }

    @Override
    public String defaultRolesQuery() {
        return "SELECT default_role, '%' FROM mysql.user WHERE User = ? AND Host = ?";
    }

    @Override
    public String readOnlyPrivilege() {
        return version >= 100502 ? "READ_ONLY ADMIN" : super.readOnlyPrivilege();
    }

    @Override
    public String replicaStatusQuery() {
        return "SHOW ALL SLAVES STATUS";
    }

    /** From 10.5, the replica status needs SLAVE MONITOR. gtid_slave_pos also moves when replicating by file and offset. */
    @Override
    public Optional<ReplicaSigns> replicaSigns(Queries server) {
        String gtids = server.row("SELECT @@gtid_slave_pos").text(0);
        return Optional.of(new ReplicaSigns(
                isAboveZero(server, "Slaves_running"),
                !gtids.isEmpty() || isAboveZero(server, "Slave_heartbeat_period"),
                gtids));
    }

    private static boolean isAboveZero(Queries server, String status) {
        return server.row("SHOW GLOBAL STATUS LIKE " + Sql.text(status)).text(1).matches(".*[1-9].*");
    }

    @Override
    public long untranslatableSqlModes() {
        return ORACLE | MAXDB | EMPTY_STRING_IS_NULL;
    }

    @Override
    public boolean takesSqlModeBits() {
        return true;
    }

    @Override
    public int explainRowsColumn() {
        return 8;
    }

    @Override
    public String indexVisibility(boolean visible) {
        return visible ? "NOT IGNORED" : "IGNORED";
    }

    @Override
    public String tableId(Queries server, TableName table) {
        return innodbTableId(server, "INNODB_SYS_TABLES", table);
    }
}
