package io.tidewire.replicator.mysql.source.binlog;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.network.Authenticator;
import com.github.shyiko.mysql.binlog.network.ClientCapabilities;
import com.github.shyiko.mysql.binlog.network.ServerException;
import com.github.shyiko.mysql.binlog.network.protocol.ErrorPacket;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.github.shyiko.mysql.binlog.network.protocol.PacketChannel;
import com.github.shyiko.mysql.binlog.network.protocol.command.ByteArrayCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.Command;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogGtidCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.QueryCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.SSLRequestCommand;
import io.tidewire.core.io.HostPort;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.Tls;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.client.TlsSockets;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Stopwatch;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A replica's connection to the source. The binlog library logs in and frames commands; its client class is not used,
 * because that drops events on errors and replays them on its own reconnects. Any thread may close it.
 */
final class BinlogConnection implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogConnection.class);
    static final Duration HEARTBEAT = Duration.ofSeconds(2);
    private static final int READ_TIMEOUT_MILLIS = 30_000;
    /** The size of the library's own buffer. A read of this size bypasses that buffer. */
    private static final int BUFFER_BYTES = 512 << 10;

    private static final byte COM_REGISTER_SLAVE = 0x15;
    private static final int ERROR_READING_BINLOG = 1236;

    private final BufferedSocket socket = new BufferedSocket();
    private final String peer;
    private final PacketChannel channel;
    private final Packets packets;
    private final Stopwatch sinceAsked = Clock.SYSTEM.stopwatch();
    private String phase = Session.LOGGING_IN;
    private int timeoutMillis = Session.LOGIN_TIMEOUT_MILLIS;

    /** Logs in, registers as a replica and asks for the binlog from a position. */
    BinlogConnection(SourceServer source, Position from, Runnable beforeWaiting) {
        // A source closes the connection of any other replica with the same server_id.
        long serverId = ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31);
        HostPort address = source.url().address();
        peer = "the source " + address;
        Stopwatch started = Clock.SYSTEM.stopwatch();
        try {
            socket.connect(new InetSocketAddress(address.host(), address.port()), timeoutMillis);
            socket.setSoTimeout(timeoutMillis);
            socket.setTcpNoDelay(true);
            channel = new PacketChannel(socket);
            logIn(source.url());
            phase = "registering as a replica";
            register(serverId);
            channel.write(dumpRequest(source.flavor(), serverId, from));
            packets = new Packets(channel.getInputStream(), BUFFER_BYTES, () -> {
                if (socket.mayBlock()) {
                    beforeWaiting.run();
                    sinceAsked.restart();
                }
            });
            phase = "reading the binlog";
            timeoutMillis = READ_TIMEOUT_MILLIS;
            socket.setSoTimeout(timeoutMillis);
        } catch (IOException e) {
            close();
            throw failure(e, started);
        }
    }

    private void logIn(ServerUrl url) throws IOException {
        GreetingPacket greeting = new GreetingPacket(checked(channel.read()));
        boolean offered = (greeting.getServerCapabilities() & ClientCapabilities.SSL) != 0;
        if (!offered && url.tls().mode().insists()) {
            throw new SSLException("the server does not offer it");
        }
        if (offered && url.tls().mode() != Tls.Mode.DISABLED) {
            SSLRequestCommand request = new SSLRequestCommand();
            request.setCollation(greeting.getServerCollation());
            channel.write(request);
            channel.upgradeToSSL(
                    plain -> new TlsSockets(url.tls()).over(plain, url.address().host()), null);
        }
        new Authenticator(greeting, channel, null, url.user(), url.password()).authenticate();
        channel.authenticationComplete();
    }

    private void register(long serverId) throws IOException {
        long nanos = HEARTBEAT.toNanos();
        run(new QueryCommand("SET @master_binlog_checksum='CRC32', @source_binlog_checksum='CRC32',"
                + " @master_heartbeat_period=" + nanos + ", @source_heartbeat_period=" + nanos
                + ", @mariadb_slave_capability=4, net_write_timeout=86400"));
        byte[] name = "tidewire".getBytes(US_ASCII);
        // The zeros that follow the host name are an empty user and password, a port, a rank and the source's id.
        ByteBuffer request = ByteBuffer.allocate(18 + name.length).order(ByteOrder.LITTLE_ENDIAN);
        request.put(COM_REGISTER_SLAVE)
                .putInt((int) serverId)
                .put((byte) name.length)
                .put(name);
        run(new ByteArrayCommand(request.array()));
    }

    /** MariaDB is asked for its ANNOTATE_ROWS events, which {@link ReplaceMarker} needs. */
    private Command dumpRequest(Flavor flavor, long serverId, Position from) throws IOException {
        String gtids = from.gtids();
        if (gtids == null) {
            // The request has 32 bits for the offset. Beyond them, the reader skips from the head of the file.
            return new DumpBinaryLogCommand(
                    serverId,
                    from.file(),
                    from.offset() >>> 32 == 0 ? from.offset() : 4,
                    flavor.has(Quirk.REPLACE_LOGGED_AS_PARTIAL_UPDATE));
        }
        if (flavor.has(Feature.GTID_DUMP_COMMAND)) {
            return new DumpBinaryLogGtidCommand(serverId, "", 4, new GtidSet(gtids));
        }
        run(new QueryCommand("SET @slave_connect_state=" + Sql.text(gtids) + ", @slave_gtid_strict_mode=1"));
        return new DumpBinaryLogCommand(serverId, "", 4, true);
    }

    private void run(Command command) throws IOException {
        channel.write(command);
        checked(channel.read());
    }

    private static byte[] checked(byte[] packet) throws IOException {
        if (packet.length > 0 && packet[0] == (byte) 0xFF) {
            throw refusal(Arrays.copyOfRange(packet, 1, packet.length));
        }
        return packet;
    }

    private static ServerException refusal(byte[] error) throws IOException {
        ErrorPacket packet = new ErrorPacket(error);
        return new ServerException(packet.getErrorMessage(), packet.getErrorCode(), packet.getSqlState());
    }

    /** The next event, with its checksum if it has one. Its bytes are valid until the next call. */
    Event next() {
        try {
            Bytes packet = packets.next();
            int marker = packet.u8();
            if (marker == 0xFF) {
                throw refusal(packet.bytes(packet.remaining()));
            }
            if (marker != 0) {
                throw new EOFException();
            }
            return new Event(packet.data(), packet.offset(), packet.remaining());
        } catch (IOException e) {
            throw failure(e, sinceAsked);
        }
    }

    private RuntimeException failure(IOException error, Stopwatch started) {
        if (!(error instanceof ServerException refusal)) {
            long elapsed = started.elapsed().toMillis();
            return new RetryException(LinkFailure.describe(peer, phase, error, elapsed, timeoutMillis), error);
        }
        int code = refusal.getErrorCode();
        if (!phase.equals(Session.LOGGING_IN) && (code == 1045 || code == 1227)) {
            return new StopException(
                    StopCode.ACCESS_DENIED,
                    "The account may not read the binlog of " + peer + ". Grant it the REPLICATION SLAVE privilege.",
                    error);
        }
        if (code == ERROR_READING_BINLOG) {
            return new StopException(
                    StopCode.BINLOG_PURGED,
                    peer + " cannot send its binlog from here, which was likely purged. It says: "
                            + String.valueOf(error.getMessage()).replaceFirst("[.\\s]*$", "."),
                    error);
        }
        return ServerError.of(peer, phase, code, error);
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            LOG.debug("Closing the connection to {} failed", peer, e);
        }
    }
}
