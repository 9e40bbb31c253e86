package io.tidewire.replicator.stop;

import java.util.Locale;

/**
 * Why a task or a command has stopped. The names are stable, so that operators can search for them and alert on them.
 * docs/stops.md has the remedy for each.
 */
public enum StopCode {
    SERVER_UNREACHABLE,
    ACCESS_DENIED,
    SERVER_ERROR,
    TLS_AUTHORITY,
    SAME_SERVER,
    TARGET_READ_ONLY,
    TARGET_UNSUPPORTED,
    SEVERAL_PROBLEMS,
    LOCAL_DISK,
    BINLOG_SETTINGS,
    BINLOG_FILTERED,
    REPLICA_NOT_LOGGING,
    BINLOG_PURGED,
    BINLOG_UNREADABLE,
    BINLOG_INCIDENT,
    SOURCE_DIVERGED,
    START_POSITION,
    UNKNOWN_STATEMENT,
    TABLE_MAP_MISMATCH,
    TABLE_MISSING,
    TABLE_DIFFERS,
    TARGET_TRIGGER,
    ROW_MISSING,
    DUPLICATE_KEY,
    ROW_REFUSED,
    VALUE_CHANGED,
    WRITE_OUTCOME_UNKNOWN,
    TRANSACTION_EXPIRED,
    TABLE_UNSUPPORTED,
    TABLE_LOCK_NEEDED,
    VALUE_UNSUPPORTED,
    CASCADE_UNSUPPORTED,
    DEFINITION_REFUSED,
    DDL_FAILED,
    COLLATION_UNUSABLE,
    NAME_CONFLICT,
    RENAME_CONFLICT,
    RULES_CHANGED,
    KAFKA_SETTINGS,
    FILTER_UNUSABLE,
    SHARDS_DIFFER,
    SHARD_COLLISION,
    ORIGIN_NEEDED,
    KEPT_ROWS_AT_RISK,
    NOTHING_SELECTED,
    STATE_FORMAT,
    STATE_DAMAGED,
    UNKNOWN_TASK,
    TASK_SEALED,
    ORDER_REFUSED,
    VERIFY_INCOMPLETE;

    /** Such as row-missing. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
