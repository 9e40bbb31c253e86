package io.tidewire.replicator.mysql.flavor;

import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** TiDB, which can be only a target. */
final class Tidb extends Flavor {
    /** The first release with metadata locks and with several changes in one ALTER. */
    private static final int OLDEST = 605;

    private static final Pattern RELEASE = Pattern.compile("Release Version: v(([1-9]\\d*)\\.(\\d+)\\S*)");

    Tidb(Map<String, String> variables) {
        super("TiDB", variables);
        add(Feature.NATIVE_JSON, Feature.SEQUENCES, Feature.UNENFORCED_CHECKS, Feature.REGIONS);
        add(Feature.STORED_GLOBAL_VARIABLES, Feature.TRANSACTION_TIMESTAMPS, Feature.BATCH_POINT_GET);
        add(Quirk.HIDDEN_JOBS_SHIFT_QUERIES, Quirk.STATISTICS_LACK_PREFIXES, Quirk.SCANS_FOR_OR_WITH_FUNCTIONS);
        add(Feature.SEVERAL_NODES, Feature.DDL_JOBS, Feature.DEADLOCKS_TABLE, Feature.ENTRY_SIZE_LIMIT);
        addIf(variable("tidb_enable_check_constraint").equals("ON"), Feature.CHECK_CONSTRAINTS);
        addIf(variable("tidb_enable_foreign_key").equals("ON"), Feature.FOREIGN_KEYS);
        add(Quirk.TEXT_STORED_AS_UTF8, Quirk.LATIN1_NOT_CONVERTED, Quirk.TABLE_CHARSET_FIXED);
        add(Quirk.SCALED_FLOAT_STORED_AS_SHOWN, Quirk.JSON_DECIMAL_ROUNDED, Quirk.PREFETCH_LOSES_LOCKS);
        add(Quirk.SKIPS_NEARLY_EQUAL_UPDATE, Quirk.UPSERT_GARBLES_BITS, Quirk.POINT_WRITE_MISREADS_SET);
        add(Quirk.DEFAULT_KEPT_AS_TEXT, Quirk.MODIFY_CHANGES_ABSENT_VALUES, Quirk.KEEPS_DROPPED_BIT_DEFAULT);
        add(Quirk.REFUSES_DROP_OF_INDEXED_COLUMN, Quirk.INDEXES_FOREIGN_KEY_AGAIN);
        add(
                Quirk.FEW_FUNCTIONS_IN_DEFINITIONS,
                Quirk.TEMPORAL_ARRAY_REFUSES_STRINGS,
                Quirk.IDS_CACHED_BY_NODE,
                Quirk.OWN_JSON_KEY_ORDER,
                Quirk.IGNORES_OR_REFUSES_CLAUSES);
        add(Quirk.CAST_TO_TEXT_DIFFERS, Quirk.VIEWS_ARE_PLAIN_QUERIES, Quirk.COMPUTES_DIFFERENTLY);
        // This variable came with 7.5. The server-version setting can hide the release itself.
        addIf(!hasVariable("tidb_enable_async_merge_global_stats"), Quirk.RENAME_OF_SEVERAL_LEAVES_OLD_NAMES);
        add(Quirk.RENAME_BREAKS_FOREIGN_KEYS, Quirk.RENAME_RESETS_ROW_IDS, Quirk.CHECK_NAMES_SHARED_BY_DATABASE);
    }

    /** Results stay in utf8mb4, the form in which TiDB stores all text. */
    @Override
    public Map<String, String> sessionSettings() {
        return Map.of();
    }

    /**
     * With these settings a duplicate key fails the statement that causes it, unless the transaction is optimistic, and an AUTO_RANDOM
     * column takes the source's ids. TiDB never repeats a transaction by itself, in which nobody would check the fence's row count.
     * And it does not normalize each statement in search of a binding.
     */
    @Override
    public Map<String, String> writerSettings() {
        return Map.of(
                "tidb_constraint_check_in_place_pessimistic",
                "1",
                "allow_auto_random_explicit_insert",
                "1",
                "tidb_retry_limit",
                "0",
                "tidb_use_plan_baselines",
                "0");
    }

    /** TiDB Cloud lets no session set tidb_txn_mode. */
    @Override
    public String begin() {
        return "BEGIN PESSIMISTIC";
    }

    @Override
    public String beginOptimistic() {
        return "BEGIN OPTIMISTIC";
    }

    @Override
    public long transactionMemory() {
        long quota = Long.parseLong(variable("tidb_mem_quota_query"));
        return quota > 0 ? quota : Long.MAX_VALUE;
    }

    /** The server-version setting can replace VERSION() with any text, so this asks for the build's own. */
    @Override
    public Optional<String> unsupportedRelease(Queries server) {
        Matcher release = RELEASE.matcher(server.row("SELECT TIDB_VERSION()").text(0));
        return release.find() && Integer.parseInt(release.group(2)) * 100 + Integer.parseInt(release.group(3)) < OLDEST
                ? Optional.of("It is TiDB " + release.group(1) + ", and Tidewire needs TiDB 6.5 or later.")
                : Optional.empty();
    }

    @Override
    public List<String> readOnlyVariables() {
        return List.of("tidb_super_read_only");
    }

    @Override
    public Optional<String> writerPrivilege() {
        return Optional.of("RESTRICTED_REPLICA_WRITER_ADMIN");
    }

    @Override
    public String processList() {
        return "CLUSTER_PROCESSLIST";
    }

    /** The view lists only the sessions that a DDL job is waiting for. */
    @Override
    public Optional<String> lockHoldersQuery() {
        return Optional.of(
                "SELECT session_id FROM mysql.tidb_mdl_view WHERE LOWER(db_name) LIKE LOWER(?) AND LOWER(table_name) = LOWER(?)");
    }

    @Override
    public boolean takesParallelWriters() {
        return true;
    }

    @Override
    public int statementCost() {
        return 4 * super.statementCost();
    }

    @Override
    public Optional<String> negativeZero(Column column) {
        return Optional.empty();
    }

    @Override
    public String collationName(String canonical) {
        return canonical.replace("utf8mb3", "utf8");
    }

    @Override
    public String tableId(Queries server, TableName table) {
        return server.row(
                        "SELECT MAX(TIDB_TABLE_ID) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        table.database(),
                        table.name())
                .text(0);
    }

    @Override
    public boolean showsTableIds() {
        return true;
    }
}
