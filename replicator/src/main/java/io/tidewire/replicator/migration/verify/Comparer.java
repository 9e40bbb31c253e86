package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.state.MappingStore;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.mysql.sink.state.TableRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reaches a verdict on each of some tables. Changes that a running task has yet to apply are not differences. */
record Comparer(Servers servers, boolean repairs, CopyProgress progress) {
    private static final int MOST_ROUNDS = 6;

    /** {@code names} are the source's. A verdict that is disturbed means that the table could not be compared. */
    void compare(List<TableName> names, BiConsumer<TableName, Verdict> out) throws InterruptedException {
        List<TableName> left = new ArrayList<>(names);
        for (LiveTask task : StateFormat.of(servers.target) > 0 ? LiveTask.all(servers) : List.<LiveTask>of()) {
            List<TableName> covered = left.stream()
                    .filter(name -> task.covers(servers.router.normal(name)))
                    .toList();
            left.removeAll(Set.copyOf(covered));
            left.addAll(compareLive(task, covered, out));
        }
        round(Alignment.NONE, true, false).run(left, out);
    }

    void compareDefinitions(List<TableName> names, BiConsumer<TableName, Verdict> out) throws InterruptedException {
        round(Alignment.NONE, false, false).run(names, out);
    }

    private Round round(Alignment alignment, boolean readsRows, boolean live) {
        Map<TableName, TableMapping> mappings = new HashMap<>();
        Map<TableName, String> owners = TableRows.owners(servers.target);
        for (String task : Set.copyOf(owners.values())) {
            new MappingStore(servers.target, task).all().forEach((name, mapping) -> {
                if (task.equals(owners.get(name))) {
                    mappings.put(name, mapping);
                }
            });
        }
        return new Round(servers, alignment, new Round.Purpose(readsRows, live, repairs, mappings, progress));
    }

    /**
     * A difference counts if the source was idle and everything was applied, or if two aligned comparisons show it.
     *
     * @return the tables that were not compared, because the task has exited meanwhile
     */
    List<TableName> compareLive(LiveTask task, List<TableName> names, BiConsumer<TableName, Verdict> out)
            throws InterruptedException {
        List<TableName> left = new ArrayList<>(names);
        Map<TableName, Verdict> earlier = new HashMap<>();
        for (int round = 0; round < MOST_ROUNDS && !left.isEmpty() && task.runs(); round++) {
            task.awaitIndexesAndCopies(
                    left.stream().map(servers.router::onTarget).collect(Collectors.toSet()));
            Optional<Position> quiet = round == 0 ? task.caughtUpAt() : Optional.empty();
            Map<TableName, Verdict> doubtful = doubtful(left, quiet.isPresent() ? Alignment.NONE : task, out);
            boolean exact = quiet.filter(task::isStillAt).isPresent();
            left.clear();
            doubtful.forEach((name, verdict) -> {
                if ((exact && !verdict.disturbed())
                        || (earlier.containsKey(name) && verdict.confirms(earlier.get(name)))) {
                    out.accept(name, verdict);
                } else {
                    left.add(name);
                }
            });
            if (quiet.isEmpty()) {
                earlier.putAll(doubtful);
            }
        }
        if (!task.runs()) {
            return left;
        }
        doubtful(left, Alignment.NONE, out)
                .forEach(
                        (name, last) -> out.accept(
                                name,
                                Stream.of(last, earlier.getOrDefault(name, last))
                                        .filter(Verdict::disturbed)
                                        .findFirst()
                                        .orElse(
                                                Verdict.disturbed(
                                                        "it is not in a transactional engine, and it changed during each comparison"))));
        return List.of();
    }

    /** Reports the tables that are equal, and returns the others. */
    private Map<TableName, Verdict> doubtful(
            List<TableName> names, Alignment alignment, BiConsumer<TableName, Verdict> out)
            throws InterruptedException {
        Map<TableName, Verdict> others = new LinkedHashMap<>();
        round(alignment, true, true).run(names, (name, verdict) -> {
            if (verdict.findings().isEmpty()) {
                out.accept(name, verdict);
            } else {
                others.put(name, verdict);
            }
        });
        return others;
    }
}
