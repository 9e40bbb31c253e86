package io.tidewire.proxy.wire;

/** A peer broke the protocol. The message never quotes what it sent, which may be a password. */
public final class MalformedPacketException extends RuntimeException {
    public MalformedPacketException(String what) {
        super("it sent " + what, null, false, false);
    }
}
