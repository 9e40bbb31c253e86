package io.tidewire.replicator.schema;

import java.util.List;

/**
 * An index.
 *
 * @param columns the indexed columns, with an empty name for an expression
 * @param prefixes for each column, how many characters are indexed, or 0 for all
 * @param method such as BTREE, HASH or FULLTEXT
 */
public record Index(String name, boolean unique, List<String> columns, List<Long> prefixes, String method) {}
