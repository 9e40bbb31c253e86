package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import java.util.List;
import java.util.Optional;

/**
 * What is needed to translate a source's definitions for a target.
 *
 * @param collations the target's collations
 * @param trials tries a definition on the target, where the answer depends on its release and settings
 */
public record TargetDialect(
        Flavor source, Flavor target, Collations collations, List<CollationRule> rules, Trials trials) {
    /** What the target said to a definition. */
    public record Trial(Optional<ServerError> refusal, boolean shortensIndex) {}

    /** Tries the columns and keys of a table on the target, under the sql_mode of a statement. */
    public interface Trials {
        Trial run(SourceStatement origin, List<String> elements);
    }

    public static TargetDialect of(Flavor source, Session target, Rules rules) {
        return new TargetDialect(
                source,
                target.flavor(),
                new Catalog(target).collations(),
                rules.collations(),
                new TemporaryTableTrials(source, target));
    }

    /** Whether the target is another kind of server, which needs DDL translated and may compute or convert values differently. */
    public boolean translates() {
        return !source.isSameKind(target);
    }

    public TypeMapper typeMapper() {
        return new TypeMapper(target, collations, rules);
    }

    /** Whether {@link Quirk#INDEXES_FOREIGN_KEY_AGAIN} may affect a new foreign key. */
    public static boolean indexesKeyAgain(Table table, String keyName, List<String> columns) {
        return columns.size() == 1
                && table.indexes().stream()
                        .anyMatch(index -> index.name().equals("PRIMARY") && index.isStartOf(columns))
                && table.indexes().stream().noneMatch(index -> index.name().equalsIgnoreCase(keyName));
    }
}
