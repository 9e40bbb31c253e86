package io.tidewire.proxy.wire;

import java.util.HashMap;
import java.util.Map;

/**
 * Who a client says that it is, in a login or a change of user. Text has one char for each byte.
 *
 * @param database empty for none
 * @param plugin the way in which it has answered the server's challenge
 * @param clientName the driver's name for itself, or empty
 */
public record Identity(String user, String database, int collation, String plugin, String clientName) {
    /** Reads a COM_CHANGE_USER of the client that made this login. */
    public static Identity ofChange(byte[] payload, LoginRequest login) {
        Fields in = new Fields(payload).skip(1);
        String user = in.terminated();
        skipAnswer(in, login.capabilities() & ~Capabilities.LONG_AUTH_DATA);
        String database = in.terminated();
        int collation = in.remaining() >= 2 ? in.u16() : login.identity().collation();
        return new Identity(
                user,
                database,
                collation,
                plugin(in, login.capabilities()),
                login.identity().clientName());
    }

    /** Reads what follows the fixed part of a login. */
    static Identity ofLogin(Fields in, int capabilities, int collation) {
        String user = in.terminated();
        skipAnswer(in, capabilities);
        String database = (capabilities & Capabilities.CONNECT_WITH_DB) != 0 ? in.terminated() : "";
        String plugin = plugin(in, capabilities);
        Map<String, String> attributes = new HashMap<>();
        if ((capabilities & Capabilities.CONNECT_ATTRS) != 0 && in.remaining() > 0) {
            for (long size = in.packed(), after = in.remaining() - size; in.remaining() > after; ) {
                attributes.put(in.text(in.packed()), in.text(in.packed()));
            }
        }

        return new Identity(user, database, collation, plugin, attributes.getOrDefault("_client_name", ""));
    }

    private static void skipAnswer(Fields in, int capabilities) {
        if ((capabilities & Capabilities.LONG_AUTH_DATA) != 0) {
            in.skip(in.packed());
        } else if ((capabilities & Capabilities.SECURE_CONNECTION) != 0) {
            in.skip(in.u8());
        } else {
            in.terminated();
        }
    }

    private static String plugin(Fields in, int capabilities) {
        return (capabilities & Capabilities.PLUGIN_AUTH) != 0 ? in.terminated() : "";
    }

    /** The character set, if it is one in which a byte of a character can look like a quote or a backslash. */
    public String awkwardCharset() {
        return switch (collation) {
            case 1, 84 -> "big5";
            case 13, 88, 95, 96 -> "sjis";
            case 28, 87, 248, 249, 250 -> "gbk";
            default -> "";
        };
    }
}
