package io.tidewire.replicator.mysql.sink.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Session;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link TaskLock} on a single server, where GET_LOCK is free only once the session that held it is gone, and has finished its
 * last statement.
 */
public record NamedLock(Session target, String task) implements TaskLock {
    private static final Logger LOG = LoggerFactory.getLogger(NamedLock.class);

    @Override
    public Optional<Wait> tryTake() {
        if (!tryLock(target, task)) {
            return Optional.of(Wait.HELD);
        }
        SqlStateStore.moveFence(target, task);
        return Optional.empty();
    }

    /** The session has the lock for as long as it lives. */
    @Override
    public void requireHeld() {}

    @Override
    public void sendDdl(Session sender, String marker, Runnable send) {
        send.run();
    }

    @Override
    public void reserveIndexBuild(Session builder, TableName table) {
        while (!tryLock(builder, task + "\0" + table)) {
            LOG.debug("Another session may still build an index on {}", table);
        }
    }

    /** Waits a second for the lock that stands for {@code subject}, which may be any text. */
    public static boolean tryLock(Session session, String subject) {
        return session.row("SELECT GET_LOCK(?, 1)", name(subject)).number(0) == 1;
    }

    static void release(Session session, String subject) {
        session.row("SELECT RELEASE_LOCK(?)", name(subject));
    }

    private static String name(String subject) {
        return "tidewire-" + UUID.nameUUIDFromBytes(subject.getBytes(UTF_8));
    }
}
