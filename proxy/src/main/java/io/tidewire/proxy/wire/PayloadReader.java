package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads the protocol's data types from a packet's payload. Text is not decoded, because its character set is the
 * client's: each char is one byte.
 */
public final class PayloadReader {
    private final ByteBuf buffer;
    private final int end;
    private int at;

    PayloadReader(ByteBuf buffer, int start, int end) {
        this.buffer = buffer;
        this.at = start;
        this.end = end;
    }

    public PayloadReader(byte[] payload) {
        this(Unpooled.wrappedBuffer(payload), 0, payload.length);
    }

    public int remaining() {
        return end - at;
    }

    private int take(long count) {
        if (count < 0 || count > remaining()) {
            throw new MalformedPacketException("a packet that is shorter than its contents claim");
        }
        at += (int) count;
        return at - (int) count;
    }

    public PayloadReader skip(long count) {
        take(count);
        return this;
    }

    public int u8() {
        return buffer.getUnsignedByte(take(1));
    }

    public int u16() {
        return buffer.getUnsignedShortLE(take(2));
    }

    public int i32() {
        return buffer.getIntLE(take(4));
    }

    /** Reads a little-endian integer of up to 8 bytes. */
    long integer(int bytes, boolean unsigned) {
        long value = 0;
        for (int i = 0; i < bytes; i++) {
            value |= (long) u8() << (Byte.SIZE * i);
        }
        int unused = Long.SIZE - Byte.SIZE * bytes;
        return unsigned ? value : value << unused >> unused;
    }

    /** Reads a length-encoded integer. */
    public long lengthEncodedInt() {
        int first = u8();
        return switch (first) {
            case 252 -> u16();
            case 253 -> buffer.getUnsignedMediumLE(take(3));
            case 254 -> buffer.getLongLE(take(8));
            default -> first;
        };
    }

    /** Reads the length of the next value in a text protocol row, or returns -1 for NULL. */
    long lengthEncodedIntOrNull() {
        if (remaining() > 0 && buffer.getUnsignedByte(at) == 251) {
            at++;
            return -1;
        }
        return lengthEncodedInt();
    }

    /** Reads the values of a text protocol row, of which the last may be truncated. */
    public List<String> textRow(String forNull) {
        List<String> cells = new ArrayList<>();
        while (remaining() > 0) {
            long length = lengthEncodedIntOrNull();
            cells.add(length < 0 ? forNull : text(Math.min(length, remaining())));
        }
        return cells;
    }

    public String text(long count) {
        return buffer.toString(take(count), (int) count, ISO_8859_1);
    }

    /** Reads text up to a zero byte, which is skipped, or else up to the end of the payload. */
    public String nulTerminatedString() {
        int zero = buffer.indexOf(at, end, (byte) 0);
        String text = text(zero < 0 ? remaining() : zero - at);
        skip(zero < 0 ? 0 : 1);
        return text;
    }

    /** Reads the remaining bytes into a new array. */
    public byte[] rest() {
        return bytes(remaining());
    }

    public byte[] bytes(long count) {
        return ByteBufUtil.getBytes(buffer, take(count), (int) count);
    }

    /** Whether the remaining bytes include this ASCII character. */
    public boolean contains(char ascii) {
        return buffer.indexOf(at, end, (byte) ascii) >= 0;
    }

    /** Returns the remaining bytes as text, without copying them. */
    public CharSequence view() {
        return new View(buffer, at, remaining());
    }

    private record View(ByteBuf buffer, int start, int length) implements CharSequence {
        @Override
        public char charAt(int index) {
            return (char) buffer.getUnsignedByte(start + index);
        }

        @Override
        public CharSequence subSequence(int from, int to) {
            return new View(buffer, start + from, to - from);
        }

        @Override
        public String toString() {
            return buffer.toString(start, length, ISO_8859_1);
        }
    }
}
