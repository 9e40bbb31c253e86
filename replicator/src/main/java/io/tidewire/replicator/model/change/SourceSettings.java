package io.tidewire.replicator.model.change;

import java.util.Map;

/**
 * The settings of the source session that ran a statement.
 *
 * @param charset the character set of the statement's bytes
 * @param utf8mb4Collation what utf8mb4 without COLLATE meant; empty for the server's default
 * @param zone empty if the statement used none
 * @param others more session variables, as SQL values
 */
public record SourceSettings(
        long sqlMode,
        String charset,
        String connectionCollation,
        String serverCollation,
        String utf8mb4Collation,
        String zone,
        long epochMicros,
        boolean foreignKeyChecks,
        boolean explicitTimestampDefaults,
        Map<String, String> others) {
    private static final long ANSI_QUOTES = 1L << 2;
    private static final long NO_BACKSLASH_ESCAPES = 1L << 20;
    private static final long STRICT_MODES = 3L << 21;

    /** NO_AUTO_VALUE_ON_ZERO, ALLOW_INVALID_DATES and NO_ENGINE_SUBSTITUTION, as in the sql_mode of Tidewire's own sessions. */
    private static final long LENIENT = (1L << 19) | (1L << 25) | (1L << 30);

    /** The settings under which a copy reads definitions from the source, and under which they must be run again. */
    public static SourceSettings ofCopy(String charset, String connectionCollation) {
        return new SourceSettings(
                LENIENT, charset, connectionCollation, "utf8mb4_general_ci", "", "", 0, false, true, Map.of());
    }

    SourceSettings inUtf8() {
        return new SourceSettings(
                sqlMode,
                "utf8mb4",
                "utf8mb4_general_ci",
                serverCollation,
                utf8mb4Collation,
                zone,
                epochMicros,
                foreignKeyChecks,
                explicitTimestampDefaults,
                others);
    }

    /** Whether the source would have refused a value that did not fit, in place of changing it. */
    public boolean isStrict() {
        return (sqlMode & STRICT_MODES) != 0;
    }

    boolean ansiQuotes() {
        return (sqlMode & ANSI_QUOTES) != 0;
    }

    public boolean noBackslashEscapes() {
        return (sqlMode & NO_BACKSLASH_ESCAPES) != 0;
    }
}
