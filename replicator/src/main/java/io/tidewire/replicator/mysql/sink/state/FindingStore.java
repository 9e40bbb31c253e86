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

    public void write(List<Finding> findings) {
        if (read().equals(findings)) {
            return;
        }
        target.begin();
        target.execute("DELETE FROM tidewire.finding WHERE task = ?", task);
        for (int start = 0; start < findings.size(); start += FINDINGS_A_ROW) {
            target.execute(
                    "REPLACE INTO tidewire.finding VALUES (?, ?, ?)",
                    task,
                    start,
                    Records.print(
                            new Part(findings.subList(start, Math.min(findings.size(), start + FINDINGS_A_ROW)))));
        }
        target.execute("COMMIT");
    }
}
