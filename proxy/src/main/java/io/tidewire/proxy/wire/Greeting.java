package io.tidewire.proxy.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.tidewire.core.sql.Syntax;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The server's initial handshake packet (Protocol::HandshakeV10). Clients get the server's own salt and version.
 */
public final class Greeting {
    private static final int PROTOCOL = 10;
    private static final Pattern VERSION = Pattern.compile("(?:5\\.5\\.5-)?(\\d{1,2})\\.(\\d{1,2})\\.(\\d{1,2})");

    /** This offset and the next are relative to the lower two bytes of the capability flags. */
    private static final int UPPER_CAPABILITIES_OFFSET = 5;

    private static final int MARIADB_CAPABILITIES_OFFSET = 14;

    private final byte[] payload;
    private final String version;
    private final long connectionId;
    private final int capabilitiesAt;
    private final int capabilities;
    private final String salt;
    private final String plugin;

    public Greeting(byte[] payload) {
        this.payload = payload;
        PayloadReader in = new PayloadReader(payload);
        if (in.u8() != PROTOCOL) {
            throw new MalformedPacketException("something other than a MySQL greeting");
        }
        version = in.nulTerminatedString();
        connectionId = Integer.toUnsignedLong(in.i32());
        String saltHead = in.text(8);
        capabilitiesAt = payload.length - in.skip(1).remaining();
        capabilities = in.u16() | in.skip(3).u16() << 16;
        int saltTail = Math.max(13, in.u8() - 8);
        salt = saltHead + in.skip(10).text(saltTail - 1L);
        plugin = in.skip(1).nulTerminatedString();
    }

    /** Returns the packet to send to the client, without the capabilities that the proxy does not support. */
    public byte[] forClient(boolean offerTls, long shownId) {
        int offered = (capabilities & Capabilities.SUPPORTED) | (offerTls ? Capabilities.CLIENT_SSL : 0);
        ByteBuf out = Unpooled.wrappedBuffer(payload.clone());
        out.setIntLE(version.length() + 2, (int) shownId);
        out.setShortLE(capabilitiesAt, offered).setShortLE(capabilitiesAt + UPPER_CAPABILITIES_OFFSET, offered >>> 16);
        int more = capabilitiesAt + MARIADB_CAPABILITIES_OFFSET;
        return out.setIntLE(more, out.getIntLE(more) & Capabilities.SUPPORTED_MARIADB)
                .array();
    }

    /**
     * The same greeting without the features that TiDB lacks: session tracking, and MariaDB's extensions. A client that
     * negotiates with this one can be moved between any two servers.
     */
    public Greeting portable() {
        ByteBuf out = Unpooled.wrappedBuffer(payload.clone());
        out.setShortLE(
                capabilitiesAt + UPPER_CAPABILITIES_OFFSET, (capabilities & ~Capabilities.CLIENT_SESSION_TRACK) >>> 16);
        return new Greeting(
                out.setIntLE(capabilitiesAt + MARIADB_CAPABILITIES_OFFSET, 0).array());
    }

    int mariadbCapabilities() {
        return new PayloadReader(payload)
                .skip((long) capabilitiesAt + MARIADB_CAPABILITIES_OFFSET)
                .i32();
    }

    int capabilities() {
        return capabilities;
    }

    public boolean offersTls() {
        return (capabilities & Capabilities.CLIENT_SSL) != 0;
    }

    public long connectionId() {
        return connectionId;
    }

    public String salt() {
        return salt;
    }

    public String plugin() {
        return plugin;
    }

    public boolean isTidb() {
        return version.contains("TiDB");
    }

    public boolean isMariadb() {
        return version.contains("MariaDB");
    }

    /** The version as in a versioned comment, such as 80402, or 0 if it has another form. */
    private int number() {
        Matcher parts = VERSION.matcher(version);
        return !parts.lookingAt()
                ? 0
                : IntStream.rangeClosed(1, 3)
                        .map(i -> Integer.parseInt(parts.group(i)))
                        .reduce(0, (high, low) -> high * 100 + low);
    }

    /** Whether transaction_isolation and transaction_read_only exist only as tx_isolation and tx_read_only. */
    public boolean hasOnlyTxVariables() {
        return !isTidb() && number() < (isMariadb() ? 110100 : 50720);
    }

    /** Whether sql_mode refuses NO_AUTO_CREATE_USER, which the other servers have by default. */
    public boolean isMysql8OrLater() {
        return !isTidb() && !isMariadb() && number() >= 80000;
    }

    /** Returns the syntax that tells which versioned comments this server executes. TiDB executes them all. */
    public Syntax syntax() {
        return isTidb() || number() == 0 ? Syntax.DEFAULT : Syntax.DEFAULT.onServer(isMariadb(), number());
    }
}
