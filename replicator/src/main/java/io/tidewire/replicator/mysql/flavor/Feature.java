package io.tidewire.replicator.mysql.flavor;

/** What some servers offer and others lack. Each {@link Flavor} lists its own, by release. */
public enum Feature {
    /** A binlog that a replica can follow. */
    BINLOG,
    /** COM_BINLOG_DUMP_GTID. Without it, a replica sends its GTIDs in @slave_connect_state. */
    GTID_DUMP_COMMAND,

    /** Query events have status variables from 128 on, and carry check_constraint_checks and sql_if_exists in their flags. */
    EXTENDED_QUERY_EVENTS,
    /** Query events carry explicit_defaults_for_timestamp in their flags. */
    TIMESTAMP_DEFAULTS_IN_FLAGS,
    /** A flag of row events says that cascades ran above the storage engine, and that the children's rows are logged. */
    LOGGED_CASCADES_FLAG,
    /** A unique key of any length, enforced by a hidden hash column that only the binlog shows. */
    LONG_UNIQUE_KEYS,
    /** A column's own REFERENCES clause makes a foreign key. Other servers parse and ignore it. */
    COLUMN_REFERENCES,
    /** A JSON type of its own. Without it, JSON is a LONGTEXT with a JSON_VALID check. */
    NATIVE_JSON,
    /** JSON values can hold DECIMAL, dates and binary strings, and SQL can build those. */
    TYPED_JSON,
    JSON_TABLE,
    /** UUID, INET4 and INET6. */
    ADDRESS_TYPES,
    /** Spatial and vector types, and FULLTEXT and SPATIAL indexes. */
    SPATIAL_AND_FULLTEXT,
    /** Triggers, events and routines. */
    STORED_PROGRAMS,
    SEQUENCES,
    /** A sequence is a table of one row, which can be read and written. Other sequences move only by SETVAL. */
    SEQUENCE_TABLES,
    /** ENGINE= chooses among engines such as MyISAM and MEMORY. */
    STORAGE_ENGINES,
    INVISIBLE_COLUMNS,
    DESCENDING_INDEXES,
    /** Clients get a ZEROFILL number with its zeros. */
    ZEROFILL,
    /** CHECK constraints are enforced. */
    CHECK_CONSTRAINTS,
    /** CHECK ... NOT ENFORCED. */
    UNENFORCED_CHECKS,
    /** A table is stored in key ranges, which SPLIT TABLE can make beforehand. */
    REGIONS,
    /** Foreign keys are enforced. */
    FOREIGN_KEYS,
    /** PARTITION BY LINEAR, and subpartitions. */
    LINEAR_AND_SUBPARTITIONS,
    /** Literal defaults for TEXT, BLOB and JSON columns, at least in parentheses, and any expression as a default. */
    ANY_DEFAULT,
    /** INSERT ... AS alias ON DUPLICATE KEY UPDATE. Where it exists, VALUES() gives a deprecation warning. */
    ROW_ALIAS,
    /** A session's character sets, lc_time_names and explicit_defaults_for_timestamp can be set to match a DDL's session. */
    DDL_SESSION_SETTINGS,
    /**
     * Several SQL nodes share the data, and one can die or freeze while the others run. A named lock is an open transaction there,
     * which expires unnoticed and holds back garbage collection.
     */
    SEVERAL_NODES,
    /** DDL runs as a job, which outlives its session and is listed in information_schema.DDL_JOBS. */
    DDL_JOBS,
    /** Deadlocks are listed in a table of information_schema, and not in InnoDB's status. */
    DEADLOCKS_TABLE,
    /** (a, b) IN (...) on a unique key is read in one request, without the optimizer. Other servers do better with ORs. */
    BATCH_POINT_GET,
    /** SET PERSIST. */
    PERSISTED_VARIABLES,
    /** SET GLOBAL outlasts a restart. */
    STORED_GLOBAL_VARIABLES,
    /** A transaction has a timestamp, the TSO, from which TiCDC can start. */
    TRANSACTION_TIMESTAMPS,
    /** A row is one entry of a key-value store, which limits its size. */
    ENTRY_SIZE_LIMIT
}
