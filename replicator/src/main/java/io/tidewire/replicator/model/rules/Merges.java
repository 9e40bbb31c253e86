package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Which of the source's tables are shards, and which table of the target each is merged into.
 *
 * @param originColumn the column that says which shard a row comes from, or empty for none
 */
public record Merges(List<Merge> rules, String originColumn) {
    public static final Merges NONE = new Merges(List.of(), "");

    public Merges {
        if (rules.isEmpty() && !originColumn.isEmpty()) {
            throw new IllegalArgumentException("--origin-column needs a --merge");
        }
        if (originColumn.length() > 64 || !originColumn.equals(originColumn.strip())) {
            throw new IllegalArgumentException("--origin-column is not a column's name");
        }
    }

    public boolean isEmpty() {
        return rules.isEmpty();
    }

    /** The merged table of a source table, if that is a shard. A rule that ends in one table wins over one that ends in database.*. */
    public Optional<TableName> destination(TableName name) {
        Merge found = null;
        for (Merge rule : rules) {
            if (rule.from().matches(name)
                    && !name.name().isEmpty()
                    && (found == null || found.keepsNames() || !rule.keepsNames())) {
                if (found != null
                        && found.keepsNames() == rule.keepsNames()
                        && !found.destinationOf(name).equals(rule.destinationOf(name))) {
                    throw new StopException(
                            StopCode.RENAME_CONFLICT,
                            name + " matches both --merge '" + found + "' and --merge '" + rule
                                    + "'. Change one of them.");
                }
                found = rule;
            }
        }
        return found == null || shardOfGhost(name).isPresent()
                ? Optional.empty()
                : Optional.of(found.destinationOf(name));
    }

    /** The shard for which gh-ost or pt-online-schema-change has made a table. Such a table's rows are not replicated. */
    public Optional<TableName> shardOfGhost(TableName name) {
        return rules.isEmpty()
                ? Optional.empty()
                : GhostTables.originalsOf(name).stream()
                        .filter(original ->
                                rules.stream().anyMatch(rule -> rule.from().matches(original)))
                        .findFirst();
    }

    /** Whether a source database may hold shards. The target gets such a database only if it has other tables too. */
    public boolean hasShardsIn(String database) {
        return rules.stream().anyMatch(rule -> rule.from().matchesDatabase(database));
    }

    /** Whether a rule names this table of the target as its merged table. */
    public boolean namesDestination(TableName name) {
        return rules.stream().anyMatch(rule -> rule.to().inLowerCase().equals(name.inLowerCase()));
    }

    Merges inLowerCase() {
        return new Merges(
                rules.stream()
                        .map(rule -> Merge.parse(rule.toString().toLowerCase(Locale.ROOT)))
                        .toList(),
                originColumn);
    }
}
