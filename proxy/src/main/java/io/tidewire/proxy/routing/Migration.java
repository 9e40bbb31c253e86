package io.tidewire.proxy.routing;

import io.netty.handler.ssl.SslContext;
import io.tidewire.core.io.HostPort;
import org.jspecify.annotations.Nullable;

/**
 * What a proxy in front of a migration needs beside its settings, whose backends are the target's nodes.
 *
 * @param tlsToSource null if the proxy does not use TLS to the source
 * @param mirror set if statements are to be tried on the target
 */
public record Migration(
        HostPort source,
        @Nullable SslContext tlsToSource,
        @Nullable Replication mirror) {
    /** What the mirror asks of the task. One thread uses it. */
    public interface Replication {
        /** Waits a few seconds for the target to have all that the source has now, and returns whether it has. */
        boolean catchUp() throws InterruptedException;
    }
}
