package io.tidewire.proxy.session;

import io.tidewire.proxy.ddl.Request;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Greeting;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Makes a KILL reach the right session when there are several backends. A client learns its id from the greeting, which has room
 * for 32 bits. TiDB's ids are unique in the cluster, but before 7.3 they have 64 bits, and the lower 32 repeat on each node, as the
 * ids of other servers do. Such a client gets an id of the proxy's, which is translated when a KILL names it. Thread-safe.
 */
final class ConnectionIds {
    /** Issued ids are odd, as TiDB's 32-bit ids are even, and positive for drivers that read them as signed. */
    private static final long FIRST_ISSUED = (1L << 30) + 1;

    private static final long ISSUED_RANGE = 1L << 29;

    private final Map<Long, ProxySession> issued = new ConcurrentHashMap<>();

    /** A random start keeps another proxy's ids from naming a session here. */
    private final AtomicLong next = new AtomicLong(ThreadLocalRandom.current().nextLong(ISSUED_RANGE));

    /** Sets the id that a session's client is told. */
    void assign(ProxySession session, Greeting greeting) {
        session.serverId = greeting.connectionId();
        session.clientsId = greeting.connectionId();
        session.idIsClusterWide = greeting.isTidb();
        if ((session.connector.nodes.size() > 1 && (!greeting.isTidb() || greeting.connectionId() % 2 == 1))
                || isIssued(session.clientsId)) {
            do {
                session.clientsId = FIRST_ISSUED + 2 * (next.getAndIncrement() % ISSUED_RANGE);
            } while (issued.putIfAbsent(session.clientsId, session) != null);
        }
    }

    /** A session that has moved keeps the id that its client knows, which now stands for its id on the new server. */
    void moved(ProxySession session, long serverId, Greeting greeting) {
        session.serverId = serverId;
        session.idIsClusterWide = greeting.isTidb();
        issued.put(session.clientsId, session);
    }

    /** After the login, asks the server for the whole id of a session that has an issued one. Only TiDB runs the comment. */
    void learnServerId(CommandPhase commandPhase) {
        ProxySession session = commandPhase.session;
        if (issued.containsKey(session.clientsId)) {
            commandPhase.query(
                    "SELECT CONNECTION_ID(), 0 /*T! + 1 */ LIMIT 1",
                    row -> true,
                    answer -> answer.rows().forEach(row -> {
                        session.serverId = Long.parseUnsignedLong(row.get(0));
                        session.idIsClusterWide = row.get(1).equals("1");
                        commandPhase.restartHistory();
                    }));
        }
    }

    void forget(ProxySession session) {
        issued.remove(session.clientsId, session);
    }

    /** Sends the backend the KILL that the client means, or refuses it. Returns false if the KILL names no issued id. */
    boolean translate(CommandPhase killer, Request.Kill kill) {
        ProxySession victim = issued.get(kill.connectionId());
        if (victim == null) {
            return false;
        }
        if (victim.sharesIdsWith(killer.session)) {
            killer.sendInternal(
                    Command.COM_QUERY, (kill.queryOnly() ? "KILL QUERY " : "KILL ") + victim.serverId, null);
        } else {
            killer.session.client.sequence = 1;
            killer.session.client.send(ErrPacket.UNKNOWN_THREAD.payload(
                    "Connection " + kill.connectionId() + " is session " + victim.serverId + " of " + victim.backend
                            + ". Only TiDB passes a KILL on to another server, so send it there."));
        }
        return true;
    }

    boolean isIssued(long id) {
        return issued.containsKey(id);
    }
}
