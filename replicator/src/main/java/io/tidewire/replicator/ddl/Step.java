package io.tidewire.replicator.ddl;

import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;

/**
 * One statement for the target.
 *
 * @param text one char for each byte, in the origin's character set
 * @param origin what gives the session's database and settings
 * @param zone the target's name for the origin's time zone
 */
public record Step(String text, SourceStatement origin, String zone, boolean foreignKeyChecks) {
    static final String UTC = "+00:00";

    /** A statement of our own, with full names. */
    public static Step of(Source source, String sql) {
        SourceStatement statement = SourceStatement.of(source, sql);
        return new Step(statement.text(), statement, UTC, false);
    }

    public static Step drop(Source source, Entry entry) {
        return of(
                source,
                (entry.kind() == Entry.Kind.VIEW ? "DROP VIEW" : "DROP TABLE") + " IF EXISTS "
                        + entry.name().quoted());
    }
}
