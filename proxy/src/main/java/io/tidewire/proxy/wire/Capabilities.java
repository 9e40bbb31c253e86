package io.tidewire.proxy.wire;

/** The capability flags by which a client and a server negotiate protocol features. */
public final class Capabilities {
    /** Known to MySQL as CLIENT_LONG_PASSWORD. MariaDB clears this flag to signal that 32 extended flags follow. */
    static final int CLIENT_MYSQL = 1;

    static final int CLIENT_FOUND_ROWS = 1 << 1;
    static final int CLIENT_LONG_FLAG = 1 << 2;
    static final int CLIENT_CONNECT_WITH_DB = 1 << 3;
    static final int CLIENT_COMPRESS = 1 << 5;
    static final int CLIENT_LOCAL_FILES = 1 << 7;
    static final int CLIENT_PROTOCOL_41 = 1 << 9;
    static final int CLIENT_SSL = 1 << 11;
    static final int CLIENT_TRANSACTIONS = 1 << 13;
    static final int CLIENT_SECURE_CONNECTION = 1 << 15;
    static final int CLIENT_MULTI_STATEMENTS = 1 << 16;
    static final int CLIENT_MULTI_RESULTS = 1 << 17;
    static final int CLIENT_PLUGIN_AUTH = 1 << 19;
    static final int CLIENT_CONNECT_ATTRS = 1 << 20;
    static final int CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA = 1 << 21;
    static final int CLIENT_SESSION_TRACK = 1 << 23;
    static final int CLIENT_DEPRECATE_EOF = 1 << 24;

    /** The flags that the proxy supports. Higher flags change the format of commands, results or logins. */
    static final int SUPPORTED = ((CLIENT_DEPRECATE_EOF << 1) - 1) & ~CLIENT_COMPRESS & ~CLIENT_SSL;

    /**
     * The extended flags of MariaDB that the proxy supports: bulk execution, bulk unit results and extended type names.
     */
    static final int SUPPORTED_MARIADB = 1 << 2 | 1 << 3 | 1 << 5;

    private Capabilities() {}
}
