package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;

/**
 * The client's response to the greeting (Protocol::HandshakeResponse41), as far as the proxy needs it.
 *
 * @param isOldGoDriver whether the packet is that of go-sql-driver up to 1.7, which sends no name. It has exactly these flags, and
 *     announces a maximum packet size of 0.
 */
public record HandshakeResponse(int capabilities, ClientIdentity identity, boolean isOldGoDriver) {
    private static final int OLD_GO_FLAGS = Capabilities.CLIENT_MYSQL
            | Capabilities.CLIENT_LOCAL_FILES
            | Capabilities.CLIENT_PROTOCOL_41
            | Capabilities.CLIENT_TRANSACTIONS
            | Capabilities.CLIENT_SECURE_CONNECTION
            | Capabilities.CLIENT_MULTI_RESULTS
            | Capabilities.CLIENT_PLUGIN_AUTH;

    /** These depend on its settings or on the server. */
    private static final int OLD_GO_OPTIONS = Capabilities.CLIENT_FOUND_ROWS
            | Capabilities.CLIENT_LONG_FLAG
            | Capabilities.CLIENT_CONNECT_WITH_DB
            | Capabilities.CLIENT_SSL
            | Capabilities.CLIENT_MULTI_STATEMENTS
            | Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA;
    /** The length of the fields before the user name. Sent alone, those fields are an SSL request. */
    private static final int FIXED_PART_LENGTH = 32;

    private static final int MARIADB_CAPABILITIES_OFFSET = 28;
    private static final int UTF8MB4 = 45;

    public static boolean asksForTls(byte[] payload) {
        return payload.length == FIXED_PART_LENGTH && (new PayloadReader(payload).i32() & Capabilities.CLIENT_SSL) != 0;
    }

    /** Parses the packet. Clients claim capabilities that the proxy never offered, so the flags are masked again. */
    public static HandshakeResponse parse(byte[] payload, Greeting greeting) {
        PayloadReader in = new PayloadReader(payload);
        int claimed = in.i32();
        int capabilities = claimed
                & Capabilities.SUPPORTED
                & (greeting.capabilities() | ~(Capabilities.CLIENT_DEPRECATE_EOF | Capabilities.CLIENT_SESSION_TRACK));
        if (payload.length <= FIXED_PART_LENGTH || (capabilities & Capabilities.CLIENT_PROTOCOL_41) == 0) {
            throw new MalformedPacketException("something other than a MySQL 4.1 login");
        }
        boolean isOldGoDriver = in.i32() == 0 && (claimed & ~OLD_GO_OPTIONS) == OLD_GO_FLAGS;
        int collation = in.u8();
        return new HandshakeResponse(
                capabilities, ClientIdentity.ofLogin(in.skip(23), capabilities, collation), isOldGoDriver);
    }

    /** Returns the client's packet with the capability flags for the backend connection. */
    public byte[] forBackend(byte[] payload, Greeting greeting, boolean tls) {
        ByteBuf out = Unpooled.wrappedBuffer(payload.clone());
        out.setIntLE(0, capabilities | (tls ? Capabilities.CLIENT_SSL : 0));
        return out.setIntLE(
                        MARIADB_CAPABILITIES_OFFSET,
                        out.getIntLE(MARIADB_CAPABILITIES_OFFSET)
                                & greeting.mariadbCapabilities()
                                & Capabilities.SUPPORTED_MARIADB)
                .array();
    }

    /** Returns the SSL request (Protocol::SSLRequest) that must precede the handshake response {@code login}. */
    public static byte[] tlsRequest(byte[] login) {
        return Arrays.copyOf(login, FIXED_PART_LENGTH);
    }

    /** Builds a handshake response with an empty password. */
    public static byte[] withoutPassword(String user, String plugin) {
        return build(0, UTF8MB4, user, new byte[0], plugin);
    }

    /** Builds the response with which the proxy logs in to another server as this client, and with its wire format. */
    public byte[] repeat(Greeting greeting, boolean tls, byte[] authResponse, String plugin) {
        if (!usesClassicEof() && (greeting.capabilities() & Capabilities.CLIENT_DEPRECATE_EOF) == 0) {
            throw new MalformedPacketException("a greeting without CLIENT_DEPRECATE_EOF, which the client relies on");
        }
        int left = Capabilities.CLIENT_CONNECT_WITH_DB
                | Capabilities.CLIENT_CONNECT_ATTRS
                | Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA;
        return build(
                (capabilities & greeting.capabilities() & ~left) | (tls ? Capabilities.CLIENT_SSL : 0),
                identity.collation(),
                identity.user(),
                authResponse,
                plugin);
    }

    private static byte[] build(int flags, int collation, String user, byte[] authResponse, String plugin) {
        return ByteBufUtil.getBytes(Unpooled.buffer()
                .writeIntLE(flags
                        | Capabilities.CLIENT_MYSQL
                        | Capabilities.CLIENT_PROTOCOL_41
                        | Capabilities.CLIENT_SECURE_CONNECTION
                        | Capabilities.CLIENT_PLUGIN_AUTH)
                .writeIntLE(Packet.MAX_FRAME_LENGTH)
                .writeByte(collation)
                .writeZero(23)
                .writeBytes((user + "\0").getBytes(ISO_8859_1))
                .writeByte(authResponse.length)
                .writeBytes(authResponse)
                .writeBytes((plugin + "\0").getBytes(ISO_8859_1)));
    }

    /** The same client after a COM_CHANGE_USER or a COM_SET_OPTION. */
    public HandshakeResponse with(ClientIdentity next, boolean multiStatements) {
        int others = capabilities & ~Capabilities.CLIENT_MULTI_STATEMENTS;
        return new HandshakeResponse(
                others | (multiStatements ? Capabilities.CLIENT_MULTI_STATEMENTS : 0), next, isOldGoDriver);
    }

    public boolean usesClassicEof() {
        return (capabilities & Capabilities.CLIENT_DEPRECATE_EOF) == 0;
    }

    public boolean supportsMultiResults() {
        return (capabilities & Capabilities.CLIENT_MULTI_RESULTS) != 0;
    }

    public boolean sendsMultiStatements() {
        return (capabilities & Capabilities.CLIENT_MULTI_STATEMENTS) != 0;
    }
}
