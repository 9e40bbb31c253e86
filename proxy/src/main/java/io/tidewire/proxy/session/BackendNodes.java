package io.tidewire.proxy.session;

import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.wire.Greeting;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The servers of --backend, each with its health and its number of sessions. Thread-safe. */
final class BackendNodes {
    private static final Logger LOG = LoggerFactory.getLogger(BackendNodes.class);

    /** One server. */
    static final class Node {
        final HostPort address;
        private int sessions;
        private long lastChosen;
        private long greetedAt = System.nanoTime();
        private boolean down;
        private boolean countsProbes;

        private Node(HostPort address) {
            this.address = address;
        }
    }

    private final List<Node> nodes;
    private long choices;

    BackendNodes(List<HostPort> addresses) {
        nodes = addresses.stream().distinct().map(Node::new).toList();
    }

    int size() {
        return nodes.size();
    }

    /** Counts a session for the healthy node with the fewest, or for any node if none is healthy. It must be {@link #release}d. */
    synchronized Node take(Collection<Node> tried) {
        Node best = nodes.stream()
                .filter(node -> !tried.contains(node))
                .min(Comparator.<Node, Boolean>comparing(node -> node.down)
                        .thenComparingInt(node -> node.sessions)
                        .thenComparingLong(node -> node.lastChosen))
                .orElseThrow();
        best.sessions++;
        best.lastChosen = ++choices;
        return best;
    }

    /** Counts a session that is already connected to a node. */
    synchronized Node take(HostPort address) {
        return take(nodes.stream().filter(node -> !node.address.equals(address)).toList());
    }

    synchronized void release(Node node) {
        node.sessions--;
    }

    /** MySQL and MariaDB block a host after many connections that do not log in, so they are probed only while they are down. */
    synchronized List<Node> toProbe() {
        return nodes.stream().filter(node -> node.down || !node.countsProbes).toList();
    }

    synchronized void greeted(Node node, Greeting greeting) {
        if (node.down) {
            LOG.info("The backend {} answers again", node.address);
        }
        node.down = false;
        node.greetedAt = System.nanoTime();
        node.countsProbes = !greeting.isTidb();
    }

    /** A connection that began before the node's last greeting says nothing about its health now. */
    synchronized void failed(Node node, long beganAt, String description) {
        if (beganAt - node.greetedAt < 0) {
            return;
        }
        if (!node.down) {
            node.down = true;
            LOG.warn(
                    "{} {}",
                    description,
                    up() > 0
                            ? "New clients go to the other backends until it answers again."
                            : "No backend is up now.");
        }
    }

    synchronized int up() {
        return (int) nodes.stream().filter(node -> !node.down).count();
    }

    boolean anyDown() {
        return up() < size();
    }
}
