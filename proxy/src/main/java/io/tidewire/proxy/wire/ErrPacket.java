package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.util.Arrays;

/** The ERR packets that the proxy itself sends. Drivers and pools treat SQLSTATE class 08 as a broken connection. */
public enum ErrPacket {
    TOO_MANY_CONNECTIONS(1040, "08004"),
    HANDSHAKE(1043, "08S01"),
    SHUTDOWN(1053, "08S01"),
    UNKNOWN_THREAD(1094, "HY000"),
    RESULTS_NOT_REPLAYABLE(1105, "HY000"),
    CONNECTION_LOST(1158, "08S01"),
    STATEMENT_TIMEOUT(1159, "08S01"),
    INTERRUPTED(1317, "70100"),
    MALFORMED(1835, "08S01");

    public static final int TYPE = 0xFF;

    /** The size of the C client's buffer for an error message. */
    private static final int MAX_MESSAGE_BYTES = 511;

    private final int code;
    private final String sqlState;

    ErrPacket(int code, String sqlState) {
        this.code = code;
        this.sqlState = sqlState;
    }

    public byte[] payload(String message) {
        return encode("#" + sqlState, message);
    }

    /**
     * Builds the packet that is sent instead of a greeting. It has no SQLSTATE, because no protocol version is agreed
     * yet.
     */
    public byte[] refusal(String message) {
        return encode("", message);
    }

    private byte[] encode(String prefix, String message) {
        ByteBuffer out =
                ByteBuffer.allocate(3 + prefix.length() + MAX_MESSAGE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        out.put((byte) TYPE).putShort((short) code);
        UTF_8.newEncoder().encode(CharBuffer.wrap(prefix + "Tidewire proxy: " + message), out, true);
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Appends a line of ASCII to the message of a server's ERR packet, truncated to fit the client's buffer. */
    public static byte[] withAppendedLine(byte[] payload, String line) {
        int longest = Math.max(payload.length, "...#40001".length() + MAX_MESSAGE_BYTES);
        ByteBuffer out = ByteBuffer.allocate(longest).put(payload);
        US_ASCII.newEncoder().encode(CharBuffer.wrap(" [Tidewire: " + line + "]"), out, true);
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Returns the error code of any ERR packet. */
    public static int codeOf(byte[] payload) {
        return new PayloadReader(payload).skip(1).u16();
    }

    /** Returns the message of any ERR packet, undecoded. */
    public static String messageOf(byte[] payload) {
        return new PayloadReader(payload).skip(3).view().toString().replaceFirst("^#.{5}", "");
    }
}
