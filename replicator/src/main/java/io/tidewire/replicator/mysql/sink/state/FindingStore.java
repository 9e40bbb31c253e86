package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.support.Records;
import java.util.List;

/** The table tidewire.finding, which has a task's findings as its replicator or a cut-over has last seen them. */
public record FindingStore(Session target, String task) {
    private static final int FINDINGS_A_ROW = 200;

    record Part(List<Finding> findings) {}

    public List<Finding> read() {
        return !StateFormat.isCurrent(target)
                ? List.of()
                : target.query("SELECT findings FROM tidewire.finding WHERE task = ? ORDER BY part", task).stream()
                        .flatMap(row -> Records.parse(row.text(0), Part.class).findings().stream())
                        .toList();
    }

    /**
     * The first row is always written, and its lock puts a task's writers in turn. The DELETE comes last: InnoDB lets two
     * transactions lock the same gap, and they would deadlock if both then inserted into it.
     */
    public void write(List<Finding> findings) {
        target.doing("storing the findings");
        if (read().equals(findings)) {
            return;
        }
        target.begin();
        int start = 0;
        do {
            int end = Math.min(findings.size(), start + FINDINGS_A_ROW);
            target.execute(
                    "REPLACE INTO tidewire.finding VALUES (?, ?, ?)",
                    task,
                    start,
                    Records.print(new Part(findings.subList(start, end))));
            start += FINDINGS_A_ROW;
        } while (start < findings.size());
        target.execute("DELETE FROM tidewire.finding WHERE task = ? AND part >= ?", task, start);
        target.execute("COMMIT");
    }
}
