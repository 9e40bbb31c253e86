package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.Lifeline;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.stop.RetryException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One worker's session on each server. Both connect when they are first used. One thread at a time uses it. */
final class SessionPair {
    private final ReadSession source;
    private final Lifeline lifeline;
    private final ServerUrl targetUrl;
    private volatile @Nullable Session target;

    SessionPair(ReadSession source, Lifeline lifeline, ServerUrl targetUrl) {
        this.lifeline = lifeline;
        this.source = source;
        this.targetUrl = targetUrl;
    }

    ReadSession source() {
        return source;
    }

    /** A condition for the source, with which its query ends if this process freezes. */
    String whileAlive(String condition) {
        return lifeline.condition() + " AND " + condition;
    }

    Session target() {
        Session open = target;
        if (open == null || open.isClosed()) {
            open = new Session("target", targetUrl);
            target = open;
            open.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        }
        return open;
    }

    void startTargetSnapshot() {
        target().execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
    }

    /** Ends both snapshots, and with them their metadata locks. */
    void endSnapshots() {
        source.endSnapshot();
        Session open = target;
        try {
            if (open != null && !open.isClosed()) {
                open.execute("ROLLBACK");
            }
        } catch (RetryException | ServerError e) {
            closeTarget();
        }
    }

    /** Fails the current calls. Any thread may call it. */
    void abandon() {
        source.abandon("the comparison has stopped");
        Optional.ofNullable(target).ifPresent(open -> open.abandon("the comparison has stopped"));
    }

    void closeTarget() {
        Optional.ofNullable(target).ifPresent(Session::close);
    }
}
