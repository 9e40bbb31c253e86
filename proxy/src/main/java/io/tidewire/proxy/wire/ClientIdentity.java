package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HashMap;
import java.util.Map;

/**
 * Who a client claims to be, in a handshake response or a COM_CHANGE_USER. Text is undecoded: each char is one byte.
 *
 * @param database the initial database, or empty for none
 * @param plugin the authentication plugin with which the client answered the server's challenge
 * @param clientName the driver's _client_name connection attribute, or empty
 */
public record ClientIdentity(
        String user, String database, int collation, String plugin, String clientName, byte[] authResponse) {
    /** Parses a COM_CHANGE_USER. {@code login} is the handshake response with which the same client first logged in. */
    public static ClientIdentity ofChangeUser(byte[] payload, HandshakeResponse login) {
        PayloadReader in = new PayloadReader(payload).skip(1);
        String user = in.nulTerminatedString();
        byte[] response = authResponse(in, login.capabilities() & ~Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA);
        String database = in.nulTerminatedString();
        int collation = in.remaining() >= 2 ? in.u16() : login.identity().collation();
        return new ClientIdentity(
                user,
                database,
                collation,
                plugin(in, login.capabilities()),
                login.identity().clientName(),
                response);
    }

    /** Parses the part of a handshake response that follows its fixed-length fields. */
    static ClientIdentity ofLogin(PayloadReader in, int capabilities, int collation) {
        String user = in.nulTerminatedString();
        byte[] response = authResponse(in, capabilities);
        String database = (capabilities & Capabilities.CLIENT_CONNECT_WITH_DB) != 0 ? in.nulTerminatedString() : "";
        String plugin = plugin(in, capabilities);
        Map<String, String> attributes = new HashMap<>();
        if ((capabilities & Capabilities.CLIENT_CONNECT_ATTRS) != 0 && in.remaining() > 0) {
            for (long size = in.lengthEncodedInt(), after = in.remaining() - size; in.remaining() > after; ) {
                attributes.put(in.text(in.lengthEncodedInt()), in.text(in.lengthEncodedInt()));
            }
        }

        return new ClientIdentity(
                user, database, collation, plugin, attributes.getOrDefault("_client_name", ""), response);
    }

    private static byte[] authResponse(PayloadReader in, int capabilities) {
        if ((capabilities & Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA) != 0) {
            return in.bytes(in.lengthEncodedInt());
        }
        return (capabilities & Capabilities.CLIENT_SECURE_CONNECTION) != 0
                ? in.bytes(in.u8())
                : in.nulTerminatedString().getBytes(ISO_8859_1);
    }

    /** The same identity without the authentication data, which can be a password. */
    public ClientIdentity loggedIn() {
        return new ClientIdentity(user, database, collation, plugin, clientName, new byte[0]);
    }

    /** A COM_CHANGE_USER that names an unknown plugin, so that the server challenges the client anew. */
    public byte[] changeUserWithNewChallenge() {
        return ((char) Command.COM_CHANGE_USER + user + "\0\0" + database + "\0" + (char) (collation & 0xFF)
                        + (char) (collation >> 8) + "tidewire_challenge_again\0")
                .getBytes(ISO_8859_1);
    }

    private static String plugin(PayloadReader in, int capabilities) {
        return (capabilities & Capabilities.CLIENT_PLUGIN_AUTH) != 0 ? in.nulTerminatedString() : "";
    }

    /**
     * Returns the client's character set if a byte of a multi-byte character can look like a quote or a backslash in
     * it. Returns the empty string otherwise.
     */
    public String escapeUnsafeCharset() {
        return switch (collation) {
            case 1, 84 -> "big5";
            case 13, 88, 95, 96 -> "sjis";
            case 28, 87, 248, 249, 250 -> "gbk";
            default -> "";
        };
    }
}
