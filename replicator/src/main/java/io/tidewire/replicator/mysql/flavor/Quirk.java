package io.tidewire.replicator.mysql.flavor;

/**
 * Behaviour of a server that Tidewire has to work around. Each constant says what the server does; the code that tests for it is
 * the workaround. To retire a quirk for a release that has fixed it, take it out of that release's {@link Flavor}.
 */
public enum Quirk {
    // Sources

    /** In a partial row image, a REPLACE is logged as an update without the columns that it has reset to their defaults. */
    REPLACE_LOGGED_AS_PARTIAL_UPDATE,
    /** A table map calls every column nullable if the statement has the table on the inner side of an outer join. */
    OUTER_JOIN_MAPS_ALL_NULLABLE,
    /** A table map lists a character set for spatial columns too. */
    GEOMETRY_HAS_LOGGED_CHARSET,
    /** A table map may or may not have a sign bit for YEAR: MySQL 8.0.20 has none, and 8.0.28 has one. */
    YEAR_SIGN_BIT_UNKNOWN,
    /** On Alibaba Cloud's MySQL, a table without a primary key has a last BIGINT that only the binlog shows (pingcap/dm#1651). */
    HIDDEN_ROW_ID,
    /** A non-atomic CREATE TABLE ... SELECT is logged in UTF-8, but labelled with the client's charset (MySQL Bug #59124). */
    CREATE_SELECT_MISLABELLED,
    /** SHOW CREATE TABLE prints ? for a character outside the Basic Multilingual Plane in a default (MySQL Bug #110291). */
    DEFAULTS_PRINTED_IN_UTF8MB3,
    /** Without strict mode, a literal default for a TEXT, BLOB or JSON column is dropped with a warning. */
    DROPS_LITERAL_BLOB_DEFAULT,
    /** DEFAULT CURRENT_TIMESTAMP without a precision takes the precision of its column. */
    NOW_TAKES_COLUMN_PRECISION,
    /** FOREIGN KEY name (...) without CONSTRAINT gives that name to the constraint, and not only to its index. */
    INDEX_NAME_NAMES_FOREIGN_KEY,
    /** A column that is declared both PRIMARY KEY and UNIQUE, or SERIAL, gets no unique index beside the primary key. */
    PRIMARY_KEY_ABSORBS_UNIQUE,

    /**
     * An XA COMMIT may count as finished, and lie before a snapshot's position, although InnoDB does not show it yet. On MySQL that
     * is so only where another session has prepared the transaction.
     */
    XA_COMMIT_OUTSIDE_COMMIT_ORDER,

    // Targets: values

    /**
     * Text of every character set is stored as UTF-8, so a TEXT's limit counts UTF-8 bytes. The server's own conversion has other
     * tables than MySQL's, and gives NULL without a warning for a value with one character that it does not know.
     */
    TEXT_STORED_AS_UTF8,
    /** The bytes of a latin1 column reach clients without conversion (pingcap/tidb#13870, pingcap/tidb#18955). */
    LATIN1_NOT_CONVERTED,
    /** FLOAT(M,D) and DOUBLE(M,D) store the decimal value that clients read. MySQL and MariaDB round by other arithmetic. */
    SCALED_FLOAT_STORED_AS_SHOWN,
    /** JSON has no DECIMAL type, so a DECIMAL in JSON text is rounded to a double (pingcap/tidb#48796, for a CAST). */
    JSON_DECIMAL_ROUNDED,
    /**
     * An UPDATE is skipped if its values all compare as equal: JSON numbers within 1e-8 (pingcap/tidb#71474 reports that
     * comparison), and ENUM values with the same label.
     */
    SKIPS_NEARLY_EQUAL_UPDATE,
    /** VALUES() in ON DUPLICATE KEY UPDATE garbles BIT values (pingcap/tidb#40653) and SET values. */
    UPSERT_GARBLES_BITS,
    /**
     * Before it runs several statements of one packet, the server locks the keys of their point writes. If it has to wait for one, it
     * frees them all in the background, which can also free the locks that the statements then take. The COMMIT fails with "pessimistic
     * lock not found". A USE among the statements turns that prefetch off.
     */
    PREFETCH_LOSES_LOCKS,
    /** Given a list of composite keys, the optimizer weighs each index that has a part of the key, which takes longer than the DELETE. */
    TRIES_EVERY_INDEX_ON_KEY_LISTS,
    /** No index serves an OR whose branches also call a function that the store lacks, such as CONVERT. */
    SCANS_FOR_OR_WITH_FUNCTIONS,
    /** A point UPDATE or DELETE by key reads the number of a SET value as a label. */
    POINT_WRITE_MISREADS_SET,
    /**
     * InnoDB locks gaps: where it finds no row, beside a secondary unique value that it checks, and after a prefix. Its optimizer
     * may also scan a small table and wait for each locked row. Parallel writers would deadlock.
     */
    GAP_LOCKS,

    // Targets: DDL

    /**
     * Up to 8.5, each job that an account may not see shifts the QUERY column of DDL_JOBS by one row. No variable tells the releases
     * that have the fix from those that lack it.
     */
    HIDDEN_JOBS_SHIFT_QUERIES,
    /** Up to 8.1, information_schema.STATISTICS has no prefix lengths, and reads every table. SHOW INDEX has neither fault. */
    STATISTICS_LACK_PREFIXES,

    /** A default is kept as UTF-8 text, which is parsed again at each read of a row that is older than its column. */
    DEFAULT_KEPT_AS_TEXT,
    /**
     * A stored row omits a column that was added later, or that is NULL and has no default. After a MODIFY that narrows the type
     * without a rewrite, all those rows read the new default.
     */
    MODIFY_CHANGES_ABSENT_VALUES,
    /** The default of a BIT column stays after DROP DEFAULT and SET DEFAULT NULL. */
    KEEPS_DROPPED_BIT_DEFAULT,
    /** A new JSON NOT NULL column is filled with an empty value of the server's own, and not with JSON's null. */
    FILLS_JSON_WITH_EMPTY_VALUE,
    /** A generated column cannot use NULLIF or JSON_VALUE, and a functional index can use few functions but any operator. */
    FEW_FUNCTIONS_IN_DEFINITIONS,
    /**
     * In a table's definition, a CAST to CHAR gets a binary collation. In a view, one without a length gets the length that its
     * operand has when the view is created, and pads or cuts values to that.
     */
    CAST_TO_TEXT_DIFFERS,
    /** A division of exact numbers keeps fewer digits, and JSON as text has its keys and numbers in a form of its own. */
    COMPUTES_DIFFERENTLY,
    /** A view takes no writes, and its ORDER BY counts only with a LIMIT. */
    VIEWS_ARE_PLAIN_QUERIES,
    /** A multi-valued index over dates or times refuses the JSON strings that MySQL takes for them. */
    TEMPORAL_ARRAY_REFUSES_STRINGS,
    /**
     * Each node reserves a block of ids, and does not see the explicit ids that other nodes write. Without a clustered key, hidden
     * row ids come from the same counter, unless the table is created with AUTO_ID_CACHE=1.
     */
    IDS_CACHED_BY_NODE,
    /** SQL_CALC_FOUND_ROWS and shared row locks are refused, or by a setting taken and ignored. */
    IGNORES_OR_REFUSES_CLAUSES,
    /** JSON objects are printed with their keys in another order than MySQL's. */
    OWN_JSON_KEY_ORDER,
    /** A table's character set can change only from utf8mb3 to utf8mb4 (pingcap/tidb#34008 reports the refusal for latin1). */
    TABLE_CHARSET_FIXED,
    /** A column cannot be dropped while it is in a composite index (pingcap/tidb#19196). */
    REFUSES_DROP_OF_INDEXED_COLUMN,
    /** Two tables of one database cannot have CHECK constraints of the same name. */
    CHECK_NAMES_SHARED_BY_DATABASE,
    /** A new foreign key on one column may get an index of its own, although the primary key would serve. */
    INDEXES_FOREIGN_KEY_AGAIN,
    /**
     * A foreign key stays on its parent's old name when the parent moves to another database (pingcap/tidb#71054). A RENAME TABLE
     * of several tables can bind a key to the wrong parent (pingcap/tidb#70087), and can even undo the rename of a child.
     */
    RENAME_BREAKS_FOREIGN_KEYS,
    /** After a RENAME TABLE of several tables that moves one to another database, old names can still resolve to a moved table. */
    RENAME_OF_SEVERAL_LEAVES_OLD_NAMES,
    /** Row ids and AUTO_INCREMENT start at 1 again if one statement renames a table and then moves it to another database. */
    RENAME_RESETS_ROW_IDS
}
