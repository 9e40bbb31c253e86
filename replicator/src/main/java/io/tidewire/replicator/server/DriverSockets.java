package io.tidewire.replicator.server;

import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.protocol.StandardSocketFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import jdk.net.ExtendedSocketOptions;

/**
 * Sockets that notice a vanished peer within about a minute. Statements have no read timeout, so nothing else would.
 * Public because the driver loads it by name.
 */
public final class KeepAliveSockets extends StandardSocketFactory {
    @Override
    protected Socket createSocket(PropertySet properties) {
        Socket socket = new Socket();
        try {
            if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
                socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 30)
                        .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 10)
                        .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 3);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return socket;
    }
}
