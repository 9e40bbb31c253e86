package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;

/** A client's answer to the greeting, less its password. */
public record LoginRequest(int capabilities, Identity identity) {
    /** The part before the user's name. Sent alone, it asks for TLS. */
    private static final int FIXED_PART = 32;

    private static final int MARIADB_FLAGS = 28;
    private static final int UTF8MB4 = 45;

    public static boolean asksForTls(byte[] payload) {
        return payload.length == FIXED_PART && (new Fields(payload).i32() & Capabilities.SSL) != 0;
    }

    /** Clients claim capabilities that were never offered, so those are masked again. */
    public static LoginRequest parse(byte[] payload, Greeting greeting) {
        Fields in = new Fields(payload);
        int capabilities = in.i32() & Capabilities.RELAYED & (greeting.capabilities() | ~Capabilities.DEPRECATE_EOF);
        if (payload.length <= FIXED_PART || (capabilities & Capabilities.PROTOCOL_41) == 0) {
            throw new MalformedPacketException("something other than a MySQL 4.1 login");
        }
        int collation = in.skip(4).u8();
        return new LoginRequest(capabilities, Identity.ofLogin(in.skip(23), capabilities, collation));
    }

    /** The client's packet, with the capabilities for the backend's leg. */
    public byte[] forBackend(byte[] payload, boolean tls) {
        ByteBuf out = Unpooled.wrappedBuffer(payload.clone());
        out.setIntLE(0, capabilities | (tls ? Capabilities.SSL : 0));
        return out.setIntLE(MARIADB_FLAGS, out.getIntLE(MARIADB_FLAGS) & Capabilities.RELAYED_OF_MARIADB)
                .array();
    }

    /** The request for TLS that goes before such a packet. */
    public static byte[] tlsRequest(byte[] login) {
        return Arrays.copyOf(login, FIXED_PART);
    }

    /** A login with no password. */
    public static byte[] withoutPassword(String user, String plugin) {
        ByteBuf out = Unpooled.buffer()
                .writeIntLE(Capabilities.MYSQL
                        | Capabilities.PROTOCOL_41
                        | Capabilities.SECURE_CONNECTION
                        | Capabilities.PLUGIN_AUTH)
                .writeIntLE(Packet.FULL_FRAME)
                .writeByte(UTF8MB4)
                .writeZero(23);
        return ByteBufUtil.getBytes(out.writeBytes((user + "\0\0" + plugin + "\0").getBytes(ISO_8859_1)));
    }

    public boolean usesClassicEof() {
        return (capabilities & Capabilities.DEPRECATE_EOF) == 0;
    }

    public boolean takesSeveralResults() {
        return (capabilities & Capabilities.MULTI_RESULTS) != 0;
    }

    public boolean sendsMultiStatements() {
        return (capabilities & Capabilities.MULTI_STATEMENTS) != 0;
    }
}
