package io.tidewire.proxy.wire;

/** The flags by which a client and a server agree on the protocol. */
public final class Capabilities {
    /** MariaDB clears it, to say that 32 more flags follow. */
    static final int MYSQL = 1;

    static final int CONNECT_WITH_DB = 1 << 3;
    static final int COMPRESS = 1 << 5;
    static final int PROTOCOL_41 = 1 << 9;
    static final int SSL = 1 << 11;
    static final int SECURE_CONNECTION = 1 << 15;
    static final int MULTI_STATEMENTS = 1 << 16;
    static final int MULTI_RESULTS = 1 << 17;
    static final int PLUGIN_AUTH = 1 << 19;
    static final int CONNECT_ATTRS = 1 << 20;
    static final int LONG_AUTH_DATA = 1 << 21;
    static final int DEPRECATE_EOF = 1 << 24;

    /** Those that the proxy can follow. The later ones change the form of commands, results or logins. */
    static final int RELAYED = ((DEPRECATE_EOF << 1) - 1) & ~COMPRESS & ~SSL;

    /** MariaDB's bulk execution, its unit results, and extended type names. */
    static final int RELAYED_OF_MARIADB = 1 << 2 | 1 << 3 | 1 << 5;

    private Capabilities() {}
}
