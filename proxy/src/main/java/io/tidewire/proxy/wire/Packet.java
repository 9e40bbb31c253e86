package io.tidewire.proxy.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Objects;

/** A view of the current packet of a {@link PacketScanner}. It is valid only during the call that receives it. */
public final class Packet {
    public static final int HEADER = 4;

    /** A frame of this length is continued by the next frame. */
    public static final int MAX_FRAME_LENGTH = 0xFFFFFF;

    private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    private int start;
    private int length;
    private int visible;

    void moveTo(ByteBuf in, int header, int frameLength, int visibleLength) {
        buffer = in;
        start = header + HEADER;
        length = frameLength;
        visible = visibleLength;
    }

    /** The payload length of the packet's first frame. */
    public int length() {
        return length;
    }

    public int sequence() {
        return buffer.getUnsignedByte(start - 1);
    }

    /** The first byte of the payload, or -1 if there is none. */
    public int type() {
        return visible == 0 ? -1 : buffer.getByte(start) & 0xFF;
    }

    /** Whether {@link #payloadReader} covers the entire payload. */
    public boolean isWhole() {
        return visible == length && length < MAX_FRAME_LENGTH;
    }

    /** Returns a reader over as much of the payload as the handler asked for. */
    public PayloadReader payloadReader() {
        return new PayloadReader(buffer, start, start + visible);
    }

    /** Overwrites four of the payload bytes that the handler asked for, before the packet is forwarded. */
    public void setInt(int offset, int value) {
        buffer.setIntLE(start + Objects.checkFromIndexSize(offset, Integer.BYTES, visible), value);
    }

    /** A whole packet with a payload of less than 16 MB. */
    public static ByteBuf frame(int sequence, byte[] payload) {
        return Unpooled.buffer(HEADER + payload.length)
                .writeMediumLE(payload.length)
                .writeByte(sequence)
                .writeBytes(payload);
    }
}
