package io.tidewire.replicator.mysql.sink.translate;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.stop.StopCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Tries a translated CREATE TABLE on the target, and finds the least that has to go for the target to take it. */
record Fitting(Draft draft, Keys keys, List<WrittenColumn> columns) {
    /** The characters of utf8mb4 that fit into a key, less some room for its other columns. */
    private static final int KEY_CHARACTERS = 750;

    record WrittenColumn(ColumnDefinition definition, String sql) {}

    record WrittenIndex(String name, KeyDefinition key, String sql) {}

    /** Weakens or removes the {@code indexes} that the target refuses, or returns a difference to translate the table again with. */
    Optional<TableMapping.Difference> fit(List<WrittenIndex> indexes, List<String> constraints) {
        // The trial uses a temporary table, which cannot have foreign keys, nor FULLTEXT or SPATIAL indexes.
        List<WrittenIndex> plain = indexes.stream()
                .filter(index -> index.key().isUnique() || index.key().kind() == KeyDefinition.Kind.KEY)
                .sorted(Comparator.comparing(index -> !index.key().isUnique()))
                .toList();
        if (!isClean(run(columns, plain.stream().map(WrittenIndex::sql)))) {
            Optional<TableMapping.Difference> needed = forColumns();
            if (needed.isPresent()) {
                return needed;
            }
            for (WrittenIndex index : plain) {
                int place = indexes.indexOf(index);
                fit(index).ifPresentOrElse(fitted -> indexes.set(place, fitted), () -> indexes.remove(place));
            }
        }
        List<String> checks = constraints.stream()
                .filter(sql -> new Tokens(sql, Syntax.DEFAULT).has("CHECK"))
                .toList();
        return checks.isEmpty() || trial(columns, checks).refusal().isEmpty()
                ? Optional.empty()
                : Optional.of(TableMapping.Difference.of(TableMapping.Kind.UNUSABLE_CHECKS, "", List.of()));
    }

    private Optional<TableMapping.Difference> forColumns() {
        List<WrittenColumn> taken = new ArrayList<>(columns.stream()
                .filter(column -> !column.definition().generated)
                .toList());
        Optional<ServerError> refusal = trial(taken, List.of()).refusal();
        if (refusal.isPresent()) {
            return Optional.of(taken.stream()
                    .flatMap(column -> forLabels(column).stream())
                    .findFirst()
                    .orElseThrow(() -> new TableStop(
                            StopCode.DEFINITION_REFUSED,
                            draft.table,
                            "the target refuses its definition. "
                                    + refusal.get().getMessage())));
        }
        for (WrittenColumn column : columns) {
            if (column.definition().generated) {
                taken.add(column);
                if (trial(taken, List.of()).refusal().isPresent()) {
                    return Optional.of(TableMapping.Difference.ofColumn(
                            TableMapping.Kind.PLAIN_COLUMN, column.definition().name, ""));
                }
            }
        }
        return Optional.empty();
    }

    /** The labels of an ENUM or SET can collide under the nearest collation, as keys can. */
    private Optional<TableMapping.Difference> forLabels(WrittenColumn written) {
        ColumnDefinition column = written.definition();
        if (!column.type().isListed()
                || column.collation().equals("binary")
                || draft.mark(TableMapping.Kind.COLLATION, column.name).isPresent()
                || trial(List.of(written), List.of()).refusal().isEmpty()) {
            return Optional.empty();
        }
        CollationRule rule =
                new CollationRule(column.collation(), draft.dialect.typeMapper().binary(column.collation()));
        return Optional.of(TableMapping.Difference.ofColumn(TableMapping.Kind.COLLATION, column.name, rule.toString()));
    }

    /** The index as it is, or else as a plain index on prefixes, or else none. */
    private Optional<WrittenIndex> fit(WrittenIndex index) {
        KeyDefinition key = index.key();
        TargetDialect.Trial trial = trial(columns, List.of(index.sql()));
        if (isClean(trial)) {
            return Optional.of(index);
        }
        String name = key.kind() == KeyDefinition.Kind.PRIMARY ? TableMapping.FORMER_PRIMARY : index.name();
        KeyDefinition weaker = key.asPlain(name, prefixes(key));
        String sql = keys.clause(weaker, name);
        if (trial.refusal().isPresent()
                && (key.columns().contains("")
                        || trial(columns, List.of(sql)).refusal().isPresent())) {
            keys.leaveOut(
                    index.name(),
                    key.columns(),
                    "the target refuses it with error " + trial.refusal().get().code());
            return Optional.empty();
        }
        draft.marks.add(TableMapping.Difference.of(TableMapping.Kind.SHORTER_INDEX, index.name(), key.columns()));
        if (key.isUnique()) {
            draft.marks.add(TableMapping.Difference.of(TableMapping.Kind.NOT_UNIQUE, index.name(), key.columns()));
            draft.remark("the key " + index.name() + " is a plain index, as the target refuses it as a unique one");
        } else {
            draft.remark("the index " + name + " covers only as much of its columns as the target allows");
        }
        return Optional.of(trial.refusal().isEmpty() && !key.isUnique() ? index : new WrittenIndex(name, weaker, sql));
    }

    /** The key's columns, with its long strings cut to equal shares of what a key can hold. */
    private String prefixes(KeyDefinition key) {
        List<ColumnDefinition> parts = key.columns().stream()
                .flatMap(name -> columns.stream()
                        .map(WrittenColumn::definition)
                        .filter(column -> column.name.equalsIgnoreCase(name)))
                .toList();
        long share = KEY_CHARACTERS
                / Math.max(1, parts.stream().filter(Fitting::isString).count());
        return parts.stream()
                .map(column -> Draft.quote(column.name)
                        + (isString(column) && capacity(column) > share ? "(" + share + ")" : ""))
                .collect(joining(",", "(", ")"));
    }

    private static boolean isString(ColumnDefinition column) {
        return column.type().family() == Family.TEXT || column.type().family() == Family.BINARY;
    }

    private static long capacity(ColumnDefinition column) {
        return column.type().type().matches(".*(char|binary)") ? column.type().number(0) : Long.MAX_VALUE;
    }

    private static boolean isClean(TargetDialect.Trial trial) {
        return trial.refusal().isEmpty() && !trial.shortensIndex();
    }

    /** Tries only some of the clauses. An AUTO_INCREMENT column gets an index, which it cannot be without. */
    private TargetDialect.Trial trial(List<WrittenColumn> with, List<String> clauses) {
        return run(
                with,
                Stream.concat(
                        clauses.stream(),
                        with.stream()
                                .map(WrittenColumn::definition)
                                .filter(ColumnDefinition::numbersRows)
                                .map(column -> "INDEX tidewire_counter (" + Draft.quote(column.name) + ")")));
    }

    private TargetDialect.Trial run(List<WrittenColumn> with, Stream<String> clauses) {
        return draft.dialect
                .trials()
                .run(
                        draft.statement,
                        Stream.concat(with.stream().map(WrittenColumn::sql), clauses)
                                .toList());
    }
}
