package io.tidewire.replicator.mysql.client;

import com.mysql.cj.NativeSession;
import com.mysql.cj.protocol.a.NativeConstants;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.result.OkPacket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Statements that return no rows, as exactly the given bytes. This bypasses JDBC, which takes only strings, and so cannot carry text in
 * several character sets, which hides the warnings of all but the last statement, and which always waits for the answer.
 */
final class RawQuery {
    private static final int MORE_RESULTS = 0x0008;

    private RawQuery() {}

    static void write(NativeSession session, byte[] sql, int length) {
        NativePacketPayload packet = new NativePacketPayload(length + 3);
        packet.writeInteger(NativeConstants.IntegerDataType.INT1, NativeConstants.COM_QUERY);
        if (session.getServerSession().supportsQueryAttributes()) {
            packet.writeBytes(NativeConstants.StringLengthDataType.STRING_FIXED, new byte[] {0, 1}); // none
        }
        packet.writeBytes(NativeConstants.StringLengthDataType.STRING_FIXED, sql, 0, length);
        session.getProtocol().sendCommand(packet, true, 0);
    }

    /** Empty if the server sends rows. */
    static Optional<List<Session.Outcome>> read(NativeSession session) {
        List<Session.Outcome> outcomes = new ArrayList<>();
        while (true) {
            NativePacketPayload reply = session.getProtocol().checkErrorMessage();
            reply.setPosition(0);
            if (reply.getByteBuffer()[0] != 0) {
                return Optional.empty();
            }
            OkPacket ok = OkPacket.parse(reply, session.getServerSession());
            outcomes.add(new Session.Outcome(ok.getUpdateCount(), ok.getWarningCount()));
            if ((ok.getStatusFlags() & MORE_RESULTS) == 0) {
                return Optional.of(outcomes);
            }
        }
    }
}
