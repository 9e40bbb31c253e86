package io.tidewire.proxy.session;

import io.tidewire.proxy.wire.PacketScanner;

/** The phase of the protocol that currently handles a session's packets, such as the connection or command phase. */
interface ProtocolPhase {
    PacketScanner.Handler fromClient();

    PacketScanner.Handler fromBackend();

    /** Called when the client connection has broken. The connection is closed after this call. */
    void clientLeft(Throwable cause);

    /** Called when the backend connection has broken. The connection is closed after this call. */
    void backendLost(Throwable cause);

    /** Called while the proxy shuts down. Once {@code drainTimedOut} is true, only a running DDL is waited for. */
    void drain(boolean drainTimedOut);

    /** Called in front of a migration when the {@link Routing} has changed, or the proxy is sure of it again. */
    default void reroute() {}
}
