package io.tidewire.agent.link;

import io.tidewire.agent.support.Report;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A socket's read timeout, taken away for one DDL. TCP keep-alive stands in, to notice a peer that has vanished. */
final class Lift {
    /** The first probe after 30 s, and then three more 10 s apart. */
    private static final String[] OPTIONS = {"TCP_KEEPIDLE", "TCP_KEEPINTERVAL", "TCP_KEEPCOUNT"};

    private static final int[] VALUES = {30, 10, 3};

    final Link link;
    private final Socket socket;
    private final int timeout;
    private final Map<Object, Object> tuning = new HashMap<>();
    private boolean keptAlive = true;

    Lift(Link link, Socket socket) throws SocketException {
        this.link = link;
        this.socket = socket;
        timeout = socket.getSoTimeout();
        socket.setSoTimeout(0);
        try {
            keptAlive = socket.getKeepAlive();
            socket.setKeepAlive(true);
            for (int i = 0; i < OPTIONS.length; i++) {
                Object option = Class.forName("jdk.net.ExtendedSocketOptions")
                        .getField(OPTIONS[i])
                        .get(null);
                tuning.put(option, sockets("getOption", option));
                sockets("setOption", option, VALUES[i]);
            }
        } catch (ReflectiveOperationException | SocketException | RuntimeException e) {
            Report.once(
                    "keep-alive",
                    "TCP keep-alive cannot be tuned here, so a peer that vanishes during a DDL is noticed"
                            + " only after the system's own time.");
        }
    }

    /** Java 8 has these options only through this class, and only from update 272. */
    private Object sockets(String method, Object... arguments) throws ReflectiveOperationException {
        Class<?>[] types =
                Arrays.copyOf(new Class<?>[] {Socket.class, SocketOption.class, Object.class}, 1 + arguments.length);
        return Class.forName("jdk.net.Sockets")
                .getMethod(method, types)
                .invoke(
                        null,
                        Stream.concat(Stream.of(socket), Stream.of(arguments)).toArray());
    }

    /** A timeout that was set meanwhile stands. */
    void restore() throws ReflectiveOperationException, SocketException {
        if (socket.isClosed()) {
            return;
        }
        if (socket.getSoTimeout() == 0) {
            socket.setSoTimeout(timeout);
        }
        if (!keptAlive) {
            socket.setKeepAlive(false);
        }
        for (Map.Entry<Object, Object> before : tuning.entrySet()) {
            sockets("setOption", before.getKey(), before.getValue());
        }
    }
}
