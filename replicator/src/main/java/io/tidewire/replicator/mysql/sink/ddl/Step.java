package io.tidewire.replicator.mysql.sink.ddl;

import io.tidewire.core.sql.ObjectName;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;

/**
 * One statement for the target.
 *
 * @param text one char for each byte
 * @param borrowed whether it runs under the settings of the source's session. Otherwise it runs under ours, in UTF-8.
 * @param zone the target's name for the time zone of the source's session
 */
public record Step(String text, boolean borrowed, String zone, boolean foreignKeyChecks) {
    static final String UTC = "+00:00";

    /** A statement of our own, or of an operator. */
    public static Step of(String sql) {
        return new Step(Table.encode(sql), false, UTC, false);
    }

    static Step borrowing(String text) {
        return new Step(text, true, UTC, false);
    }

    public static Step drop(Entry entry) {
        String kind = entry.kind() == Entry.Kind.VIEW || entry.kind() == Entry.Kind.SEQUENCE
                ? entry.kind().name()
                : "TABLE";
        return of("DROP " + kind + " IF EXISTS " + entry.name().quoted());
    }

    /** The same step for a table of another name. {@code origin} is as for {@link #in}. */
    public Step on(TableName table, SourceStatement origin) {
        ObjectName name = in(origin).classified().names().get(0);
        return withText(text.substring(0, name.start()) + Table.encode(table.quoted()) + text.substring(name.end()));
    }

    public Step withText(String other) {
        return new Step(other, borrowed, zone, foreignKeyChecks);
    }

    /** The step as a statement, with the default database of {@code origin}, the source statement that it belongs to. */
    SourceStatement in(SourceStatement origin) {
        return borrowed ? origin.withText(text) : origin.parser().definition(origin.database(), text);
    }
}
