package io.tidewire.replicator.mysql.sink.state;

import io.tidewire.replicator.model.task.ProxyReport;
import io.tidewire.replicator.model.task.SwitchState;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Records;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The tables tidewire.switch_state and tidewire.proxy, through which a switch and the proxies act together. */
public record SwitchStore(Session target, String task) {
    /** A proxy follows the state for this long after it has begun to store a heartbeat. */
    public static final Duration LEASE = Duration.ofSeconds(5);

    /** The heartbeat has whole seconds. */
    private static final long GONE_AFTER_SECONDS = LEASE.toSeconds() + 2;

    /** {@code taskNumber} tells the task from a later one of the same name. */
    public record Stored(long taskNumber, boolean onTarget, SwitchState state) {}

    /** A proxy is not {@code alive} once it has exited, or its lease has certainly ended. */
    public record Proxy(boolean alive, ProxyReport report) {}

    /** Empty if there is no such task. */
    public Optional<Stored> find() {
        return target.first(
                        "SELECT server_id, sealed_at, state FROM tidewire.task LEFT JOIN tidewire.seal USING (task) LEFT JOIN tidewire.switch_state USING (task) WHERE task = ?",
                        task)
                .map(row -> new Stored(
                        row.number(0),
                        !row.isNull(1),
                        row.isNull(2) ? SwitchState.FIRST : Records.parse(row.text(2), SwitchState.class)));
    }

    public Stored read() {
        return find().orElseThrow(() ->
                new StopException(StopCode.UNKNOWN_TASK, "The target no longer has the task " + task + "."));
    }

    /** Stores {@code next} if the state is still {@code expected}, and returns whether it was. */
    public boolean replace(SwitchState expected, SwitchState next) {
        return expected.equals(SwitchState.FIRST)
                ? target.execute("INSERT IGNORE INTO tidewire.switch_state VALUES (?, ?)", task, Records.print(next))
                        == 1
                : target.execute(
                                "UPDATE tidewire.switch_state SET state = ? WHERE task = ? AND state = ?",
                                Records.print(next),
                                task,
                                Records.print(expected))
                        == 1;
    }

    public void report(String proxyId, ProxyReport report) {
        target.execute(
                "REPLACE INTO tidewire.proxy VALUES (?, ?, UNIX_TIMESTAMP(), ?)", task, proxyId, Records.print(report));
    }

    /** The row stays, since a way back has to know that this proxy may have written. */
    public void leave(String proxyId) {
        target.execute("UPDATE tidewire.proxy SET seen = 0 WHERE task = ? AND id = ?", task, proxyId);
    }

    public List<Proxy> proxies() {
        return target
                .query(
                        "SELECT seen + ? > UNIX_TIMESTAMP(), report FROM tidewire.proxy WHERE task = ? ORDER BY id",
                        GONE_AFTER_SECONDS,
                        task)
                .stream()
                .map(row -> new Proxy(row.number(0) == 1, Records.parse(row.text(1), ProxyReport.class)))
                .toList();
    }

    public void forgetGoneProxies() {
        target.execute(
                "DELETE FROM tidewire.proxy WHERE task = ? AND seen + ? <= UNIX_TIMESTAMP()", task, GONE_AFTER_SECONDS);
    }
}
