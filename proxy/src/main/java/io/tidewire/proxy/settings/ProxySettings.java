package io.tidewire.proxy.settings;

import io.tidewire.core.io.HostPort;
import java.util.List;
import java.util.Set;

/**
 * The configuration of one proxy.
 *
 * @param listen the address for clients; port 0 picks any free port
 * @param backends one server, or several nodes of one cluster
 * @param keepAliveUsers accounts whose clients are known to wait for the last result of a multi-result response
 * @param proxyProtocol whether to send each client's address to the backend in a PROXY protocol header
 * @param exposeLoopbackBackend whether remote clients may reach a backend on loopback, which treats them as local
 * @param deadlockValues whether deadlock explanations in the log show the literal values of statements
 */
public record ProxySettings(
        HostPort listen,
        List<HostPort> backends,
        Set<String> keepAliveUsers,
        Tls tls,
        Limits limits,
        boolean proxyProtocol,
        boolean exposeLoopbackBackend,
        boolean deadlockValues) {
    /** Uses the default for every other setting. */
    public ProxySettings(HostPort listen, HostPort backend) {
        this(listen, List.of(backend), Set.of(), Tls.NONE, Limits.DEFAULT, false, false, false);
    }
}
