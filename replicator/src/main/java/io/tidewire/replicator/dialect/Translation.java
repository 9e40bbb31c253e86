package io.tidewire.replicator.dialect;

import io.tidewire.replicator.schema.Notes;
import java.util.List;

/**
 * A DDL in the target's dialect.
 *
 * @param statements one char for each byte of UTF-8
 * @param notes those of the table afterwards
 * @param columns the names that the table must have afterwards, in order
 * @param remarks each change of meaning, for people
 * @param doubts where the target may make other rows of its old ones than the source did
 */
public record Translation(
        List<String> statements, Notes notes, List<String> columns, List<String> remarks, List<Doubt> doubts) {
    /** It counts only if a row meets the condition. */
    public record Doubt(String condition, String reason) {}
}
