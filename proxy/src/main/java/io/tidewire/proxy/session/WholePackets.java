package io.tidewire.proxy.session;

import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.Packet;
import io.tidewire.proxy.wire.PacketScanner;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Takes a leg's packets whole and passes none, as a login needs: the two legs count their packets apart. */
final class WholePackets implements PacketScanner.Handler {
    /** Twice the 64 KB that MySQL allows for a client's attributes. */
    static final int LONGEST = 128 << 10;

    private final Leg leg;
    private final BooleanSupplier ready;
    private final Consumer<byte[]> consumer;
    private byte[] payload = new byte[0];

    /** A packet that comes before it is ready waits. */
    WholePackets(Leg leg, BooleanSupplier ready, Consumer<byte[]> consumer) {
        this.leg = leg;
        this.ready = ready;
        this.consumer = consumer;
    }

    @Override
    public int wanted(int length) {
        if (length > LONGEST && ready.getAsBoolean()) {
            throw new MalformedPacketException("a login packet of " + length + " bytes, above the limit of " + LONGEST
                    + ", or no MySQL packet at all");
        }
        return ready.getAsBoolean() ? length : 0;
    }

    @Override
    public PacketScanner.Verdict begin(Packet packet) {
        if (!ready.getAsBoolean()) {
            return PacketScanner.Verdict.WAIT;
        }
        payload = packet.fields().rest();
        return PacketScanner.Verdict.DROP;
    }

    @Override
    public int renumber(int sequence) {
        leg.sequence = sequence + 1;
        return sequence;
    }

    @Override
    public void end() {
        byte[] whole = payload;
        payload = new byte[0];
        consumer.accept(whole);
    }
}
