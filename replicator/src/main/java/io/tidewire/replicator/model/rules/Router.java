package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Says which of the source's tables a task selects, and what name each gets on the target. Immutable. */
public final class Router {
    private final Selection selection;
    private final Rules rules;
    private final boolean foldsCase;

    /** {@code foldsCase} says whether the source ignores the letter case of table names. */
    public Router(Selection selection, Rules rules, boolean foldsCase) {
        this.rules = foldsCase ? rules.inLowerCase() : rules;
        this.selection = (foldsCase ? selection.inLowerCase() : selection).withoutGhostsOf(this.rules.merges());
        this.foldsCase = foldsCase;
    }

    public Selection selection() {
        return selection;
    }

    public Rules rules() {
        return rules;
    }

    public Routes routes() {
        return rules.routes();
    }

    public Filters filters() {
        return rules.filters();
    }

    /**
     * The merged table of a selected source table that is a shard. The task keeps a shard's state under the name that {@link
     * #onTarget} gives, though the target has no table of that name.
     */
    public Optional<TableName> mergedTableOf(TableName onSource) {
        return rules.merges().isEmpty() || !selection.has(normal(onSource))
                ? Optional.empty()
                : rules.merges().destination(normal(onSource));
    }

    /** {@code name} is as {@link #onTarget} gives it. */
    public boolean isShard(TableName name) {
        return !rules.merges().isEmpty()
                && routes().toSource(name).flatMap(this::mergedTableOf).isPresent();
    }

    /** The selected shard of which a source table is a working copy. See {@link Merges#shardOfGhost}. */
    public Optional<TableName> shardOfGhost(TableName onSource) {
        return rules.merges().shardOfGhost(normal(onSource)).filter(selection::has);
    }

    public boolean foldsCase() {
        return foldsCase;
    }

    /** The canonical spelling of a name: lower case if the source ignores letter case, and otherwise unchanged. */
    public TableName normal(TableName name) {
        return foldsCase ? name.inLowerCase() : name;
    }

    public String normal(String database) {
        return foldsCase ? database.toLowerCase(Locale.ROOT) : database;
    }

    /**
     * The target's name for a source table. If a rename has given that name to another table, and this table is not selected, the
     * result is a name in the tidewire database, which no task covers.
     */
    public TableName onTarget(TableName name) {
        TableName normal = normal(name);
        return routes().toTarget(normal).orElseGet(() -> {
            if (selection.has(normal)) {
                throw merges(normal.toString());
            }
            return new TableName(
                    "tidewire",
                    "unrouted_" + Integer.toHexString(normal.toString().hashCode()));
        });
    }

    public String onTarget(String database) {
        return routes().toTarget(normal(database)).orElseGet(() -> {
            if (selection.hasDatabase(normal(database))) {
                throw merges(normal(database));
            }
            return "tidewire";
        });
    }

    /** The source's name for a table of the task. */
    public TableName onSource(TableName onTarget) {
        return routes().toSource(onTarget).orElse(onTarget);
    }

    public List<ForeignKey> onTarget(List<ForeignKey> keys) {
        return keys.stream().map(key -> key.withParent(onTarget(key.parent()))).toList();
    }

    private static StopException merges(String name) {
        return new StopException(
                StopCode.RENAME_CONFLICT,
                "A --rename would give other tables the name of the source's " + name
                        + ". Rename that too, use --merge, or add --exclude '" + name + "'.");
    }
}
