package io.tidewire.testkit;

import java.io.IOException;
import java.util.List;

/** One way to get a server of one kind. */
interface Provider {
    /** A started server, whose root has no password. It may not accept logins yet. */
    interface Instance {
        String host();

        int port();

        boolean alive();

        String log();

        /** Ends the server as kill -9 does, and starts it again on its data and port. */
        default void crash() throws IOException {
            throw new IOException("only a server that is a process of this machine can be crashed");
        }

        /** Sends the server's process a signal, such as STOP. */
        default void signal(String name) throws IOException {
            throw new IOException("only a server that is a process of this machine takes signals");
        }

        /** Stops the server and deletes its data. */
        void destroy();
    }

    /** Where the server comes from, for people. */
    String origin();

    /**
     * Starts a server.
     *
     * @param zone the value of TZ for it
     * @param options command-line options for MySQL or MariaDB, or lines of TiDB's configuration file
     */
    Instance start(String zone, List<String> options) throws IOException;
}
