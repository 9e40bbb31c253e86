package io.tidewire.replicator.mysql.sink.merge;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.StateFormat;
import io.tidewire.replicator.support.Records;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The tables merged_table and shard. Any session may read them. */
public record MergeStore(Session target) {
    private static final String OF_NAME = " WHERE db = ? AND name = ?";
    private static final int ROWS_A_STATEMENT = 500;

    /** How far a merged table's shards are. The names of the components are those of the JSON form of a status. */
    public record Progress(String table, int shards, List<String> behind, int changesDue) {}

    public MergedTable read(TableName merged) {
        return read(merged, "");
    }

    private MergedTable read(TableName merged, String lock) {
        return target.first(
                        "SELECT state FROM tidewire.merged_table" + OF_NAME + lock, merged.database(), merged.name())
                .map(row -> Records.parse(row.text(0), MergedTable.class))
                .orElse(MergedTable.NONE);
    }

    /** Changes a merged table's state in the open transaction. Other tasks wait for their turn until that ends. */
    MergedTable update(TableName merged, UnaryOperator<MergedTable> change) {
        target.execute(
                "INSERT INTO tidewire.merged_table VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE db = db",
                merged.database(),
                merged.name(),
                Records.print(MergedTable.NONE));
        MergedTable changed = change.apply(read(merged, " FOR UPDATE"));
        target.execute(
                "UPDATE tidewire.merged_table SET state = ?" + OF_NAME,
                Records.print(changed),
                merged.database(),
                merged.name());
        return changed;
    }

    /** None on a target whose state is not in the current format. */
    public List<Member> membersOf(String task) {
        return StateFormat.isCurrent(target) ? members("task = ?", task) : List.of();
    }

    public Optional<Member> member(String task, TableName name) {
        return members("task = ? AND db = ? AND name = ?", task, name.database(), name.name()).stream()
                .findFirst();
    }

    public List<Member> membersOf(TableName merged) {
        return members("merged_db = ? AND merged_name = ? AND role <> 'GHOST'", merged.database(), merged.name());
    }

    private List<Member> members(String condition, Object... parameters) {
        return target
                .query(
                        "SELECT task, db, name, merged_db, merged_name, role, form, history FROM tidewire.shard WHERE "
                                + condition + " ORDER BY task, db, name",
                        parameters)
                .stream()
                .map(row -> new Member(
                        row.text(0),
                        new TableName(row.text(1), row.text(2)),
                        new TableName(row.text(3), row.text(4)),
                        Member.Role.valueOf(row.text(5)),
                        row.text(6),
                        Records.parse(row.text(7), Member.History.class)))
                .toList();
    }

    /** The merged tables that a task writes to. */
    public List<TableName> tablesOf(String task) {
        return membersOf(task).stream()
                .filter(member -> member.role() == Member.Role.SHARD)
                .map(Member::merged)
                .distinct()
                .toList();
    }

    /** The other tasks that write to a task's merged tables, each with one such table. */
    public Map<String, TableName> partnersOf(String task) {
        Map<String, TableName> partners = new TreeMap<>();
        tablesOf(task).forEach(merged -> read(merged).tasks().forEach(other -> partners.put(other, merged)));
        partners.remove(task);
        return partners;
    }

    public List<Progress> progressOf(String task) {
        return tablesOf(task).stream()
                .map(merged -> {
                    MergedTable table = read(merged);
                    return new Progress(
                            merged.toString(),
                            table.shardCount(),
                            membersOf(merged).stream()
                                    .filter(member -> member.role() == Member.Role.SHARD
                                            && table.versionOf(member.form()) < table.version())
                                    .map(member ->
                                            (member.task().equals(task) ? "" : member.task() + ":") + member.name())
                                    .toList(),
                            table.changes().size());
                })
                .toList();
    }

    void put(List<Member> members) {
        for (int start = 0; start < members.size(); start += ROWS_A_STATEMENT) {
            List<Member> some = members.subList(start, Math.min(members.size(), start + ROWS_A_STATEMENT));
            target.execute(
                    "REPLACE INTO tidewire.shard VALUES "
                            + String.join(", ", Collections.nCopies(some.size(), "(?, ?, ?, ?, ?, ?, ?, ?)")),
                    some.stream()
                            .flatMap(one -> Stream.of(
                                    one.task(),
                                    one.name().database(),
                                    one.name().name(),
                                    one.merged().database(),
                                    one.merged().name(),
                                    one.role().name(),
                                    one.form(),
                                    Records.print(one.history())))
                            .toArray());
        }
    }

    void remove(Member member) {
        target.execute(
                "DELETE FROM tidewire.shard" + OF_NAME + " AND task = ?",
                member.name().database(),
                member.name().name(),
                member.task());
    }
}
