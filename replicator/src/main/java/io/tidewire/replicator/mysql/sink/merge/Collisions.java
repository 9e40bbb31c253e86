package io.tidewire.replicator.mysql.sink.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds which shard of the source has a key that another shard's row wants in the merged table. Any thread may call it. */
record Collisions(
        SourceServer source, Router router, Membership members, MergedTable state, MergedView view, Member shard) {
    private static final int KEYS_A_QUERY = 500;

    /** A stop that names both shards. {@code rows} are rows of the view. */
    Optional<StopException> find(List<Row> rows) {
        List<Member> others = members.shards(member -> member.merged().equals(shard.merged())
                && !member.name().equals(shard.name())
                && state.forms().containsKey(member.form()));
        try (Session session = source.connect()) {
            session.doing("looking for a key in the shards of " + shard.merged());
            session.keep(Map.of("lock_wait_timeout", "1"));
            for (Index index : view.table().indexes()) {
                List<Integer> key =
                        index.columns().stream().map(view.table()::indexOf).toList();
                if (index.unique()
                        && key.stream()
                                .allMatch(column -> column >= 0
                                        && column < view.form().ids().size())) {
                    List<Row> keyed = rows.stream()
                            .filter(row -> key.stream().allMatch(column -> row.get(column) instanceof byte[]))
                            .toList();
                    for (int start = 0; start < keyed.size(); start += KEYS_A_QUERY) {
                        List<Row> some = keyed.subList(start, Math.min(keyed.size(), start + KEYS_A_QUERY));
                        Optional<StopException> found = others.stream()
                                .flatMap(other -> find(session, other, key, some).stream())
                                .findFirst();
                        if (found.isPresent()) {
                            return found;
                        }
                    }
                }
            }
        }
        return Optional.empty();
    }

    private Optional<StopException> find(Session session, Member other, List<Integer> key, List<Row> rows) {
        Form form = state.form(other.form());
        TableName name = router.onSource(other.name());
        List<Column> columns = key.stream()
                .map(column -> form.ids().indexOf(view.form().ids().get(column)))
                .filter(position -> position >= 0)
                .map(form.table().columns()::get)
                .toList();
        if (columns.size() < key.size()) {
            return Optional.empty();
        }
        String condition = rows.stream()
                .map(row -> IntStream.range(0, key.size())
                        .mapToObj(i -> Sql.name(columns.get(i).name()) + " = "
                                + view.table().columns().get(key.get(i)).literal((byte[])
                                        requireNonNull(row.get(key.get(i)))))
                        .collect(joining(" AND ")))
                .collect(joining(" OR "));
        try {
            return session.first(
                            "SELECT " + columns.stream().map(Column::exactly).collect(joining(", ")) + " FROM "
                                    + name.quoted() + " WHERE (" + condition + ") AND "
                                    + router.filters().sqlOf(name) + " LIMIT 1")
                    .map(row -> stop(router.onSource(shard.name()) + " and " + name + " both have the key "
                            + IntStream.range(0, key.size())
                                    .mapToObj(i -> columns.get(i).show(row.bytes(i)))
                                    .collect(joining(", ", "(", ")"))
                            + "."));
        } catch (ServerError e) {
            if (e.denied()) {
                throw e;
            }
            return Optional.empty(); // A later DDL has changed or dropped that shard.
        }
    }

    /** For a key that no other shard of this source has now. */
    StopException elsewhere(TableStop refusal) {
        List<String> tasks = state.tasks().stream()
                .filter(task -> !task.equals(shard.task()))
                .toList();
        return stop(refusal.at(router.onSource(shard.name())).getMessage()
                + (tasks.isEmpty()
                        ? " No other shard has that key now, so the source has changed it since, or someone else has written to "
                                + shard.merged() + "."
                        : " No other shard of this source has that key now, so it may come from a shard of task "
                                + String.join(" or ", tasks) + "."));
    }

    private StopException stop(String what) {
        return new StopException(
                StopCode.SHARD_COLLISION,
                what + " No row of " + shard.merged() + " was overwritten. Shards that share"
                        + " keys need --origin-column, with which the merged table has to be made anew.");
    }
}
