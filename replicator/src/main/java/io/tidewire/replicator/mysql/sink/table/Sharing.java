package io.tidewire.replicator.mysql.sink.table;

/**
 * What it takes to write a shard's rows to a merged table.
 *
 * @param sharesKeys whether a key can find another shard's row
 * @param otherColumns SQL for the columns that the shard lacks and that have no default, each after a comma
 * @param otherValues their values, in the same form
 */
public record Sharing(boolean sharesKeys, String otherColumns, String otherValues) {
    public static final Sharing NONE = new Sharing(false, "", "");
}
