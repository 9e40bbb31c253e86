package io.tidewire.replicator.engine.spool;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.SourceSettings;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Merge;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.support.EventBuffer;
import io.tidewire.replicator.support.Records;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * The format of a spool file: a line that names the format, and then frames. A frame is a head after its 4-byte length, a body
 * after its 8-byte length, and the CRC32 of both. The first frame says where the file starts; each other is a transaction.
 */
final class Frames {
    static final byte[] MAGIC = "tidewire spool 6\n".getBytes(US_ASCII);

    /** Format 1 has the same frames, without {@link Start#omissions}. Its update events never have the flag for values that both images share. */
    static final byte[] MAGIC_1 = "tidewire spool 1\n".getBytes(US_ASCII);

    private static final int CHUNK = 1 << 16;
    private static final int OVERHEAD = 4 + 8 + 4;

    /** The position before a file's first transaction, the selection whose rows the file has, and the rules by which some are left out. */
    record Start(Position position, Selection selection, String omissions) {
        Start(Position position, Router router) {
            this(position, router.selection(), omissionsOf(router));
        }

        private static String omissionsOf(Router router) {
            return Stream.concat(
                            router.filters().dropped().stream(),
                            router.rules().merges().rules().stream().map(Merge::from))
                    .map(Object::toString)
                    .sorted()
                    .collect(joining("\n"));
        }

        /** Whether the file has all that a task needs, and no value that the task has to keep off the disk. */
        boolean serves(Router router) {
            return router.selection().isWithin(selection) && omissions.equals(omissionsOf(router));
        }
    }

    /** A frame that was read. {@code size} includes its length fields and checksum. The caller closes {@code body}. */
    record Frame(ByteBuffer head, EventBuffer body, long size) {}

    /** Interns the names that a file's frames repeat. Otherwise the garbage collector would copy each duplicate in a batch. */
    static final class NameCache {
        private final Map<String, String> texts = new HashMap<>();
        private final Map<TableName, TableName> tables = new HashMap<>();

        private String of(String text) {
            return texts.computeIfAbsent(text, same -> same);
        }

        private TableName of(TableName table) {
            return tables.computeIfAbsent(table, same -> same);
        }
    }

    private Frames() {}

    static long write(OutputStream file, byte[] head, EventBuffer body) throws IOException {
        CheckedOutputStream checked = new CheckedOutputStream(file, new CRC32());
        checked.write(ByteBuffer.allocate(4 + head.length + 8)
                .putInt(head.length)
                .put(head)
                .putLong(body.size())
                .array());
        body.writeTo(checked);
        file.write(ByteBuffer.allocate(4)
                .putInt((int) checked.getChecksum().getValue())
                .array());
        return OVERHEAD + head.length + body.size();
    }

    /** Reads a frame, which must end within {@code remaining} bytes. */
    static Frame read(InputStream file, long remaining) throws IOException {
        CheckedInputStream checked = new CheckedInputStream(file, new CRC32());
        DataInputStream in = new DataInputStream(checked);
        int headLength = (int) within(next(in, 4).getInt(), remaining - OVERHEAD);
        ByteBuffer head = next(in, headLength + 8);
        long length = within(head.getLong(headLength), remaining - OVERHEAD - headLength);
        EventBuffer body = length > EventBuffer.MEMORY_LIMIT
                ? new EventBuffer()
                : new EventBuffer(next(in, (int) length).array());
        try {
            while (body.size() < length) {
                int count = (int) Math.min(CHUNK, length - body.size());
                body.append(next(in, count).array(), count);
            }
            int sum = (int) checked.getChecksum().getValue();
            if (next(in, 4).getInt() != sum) {
                throw new IOException("a frame fails its checksum");
            }
        } catch (IOException e) {
            body.close();
            throw e;
        }
        return new Frame(head.limit(headLength), body, OVERHEAD + headLength + length);
    }

    private static ByteBuffer next(DataInputStream in, int count) throws IOException {
        byte[] bytes = new byte[count];
        in.readFully(bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static long within(long length, long most) throws IOException {
        if (length < 0 || length > most) {
            throw new IOException("a frame runs past the end of its file");
        }
        return length;
    }

    static byte[] head(Start start) {
        Position position = start.position();
        Fields out = new Fields().text(position.server()).text(position.file()).number(position.offset());
        out.flag(position.gtids() != null).text(requireNonNullElse(position.gtids(), ""));
        return out.text(start.selection().includeLines())
                .text(start.selection().excludeLines())
                .text(start.omissions())
                .bytes();
    }

    static Start start(ByteBuffer in) {
        String server = text(in);
        String file = text(in);
        long offset = in.getLong();
        boolean hasGtids = in.get() != 0;
        String gtids = text(in);
        return new Start(
                new Position(server, file, offset, hasGtids ? gtids : null),
                Selection.ofLines(text(in), text(in)),
                in.hasRemaining() ? text(in) : "");
    }

    static byte[] head(Transaction transaction) {
        Fields out =
                new Fields().text(transaction.where()).text(transaction.gtid()).text(transaction.server());
        out.text(transaction.endFile()).number(transaction.endOffset()).number(transaction.epochSeconds());
        out.number(transaction.statements().size());
        for (SourceStatement statement : transaction.statements()) {
            out.text(statement.database()).text(statement.withoutSecrets()).text(Records.print(statement.settings()));
        }
        out.number(transaction.tables().size());
        transaction.tables().forEach(table -> out.text(table.database()).text(table.name()));
        return out.text(transaction.ending().name()).text(transaction.xid()).bytes();
    }

    static Transaction transaction(StatementParser parser, Frame frame, NameCache repeats) {
        ByteBuffer in = frame.head();
        return new Transaction(
                text(in),
                text(in),
                repeats.of(text(in)),
                repeats.of(text(in)),
                in.getLong(),
                in.getLong(),
                list(in, () -> parser.parse(text(in), text(in), Records.parse(text(in), SourceSettings.class))),
                frame.body(),
                Set.copyOf(list(in, () -> repeats.of(new TableName(text(in), text(in))))),
                Transaction.Ending.valueOf(text(in)),
                repeats.of(text(in)));
    }

    private static <T> List<T> list(ByteBuffer in, Supplier<T> element) {
        List<T> list = new ArrayList<>();
        for (long left = in.getLong(); left > 0; left--) {
            list.add(element.get());
        }
        return list;
    }

    private static String text(ByteBuffer in) {
        int length = in.getInt();
        in.position(in.position() + length);
        return new String(in.array(), in.arrayOffset() + in.position() - length, length, UTF_8);
    }

    private static final class Fields {
        private ByteBuffer out = ByteBuffer.allocate(256);

        private ByteBuffer ensureCapacity(int bytes) {
            if (out.remaining() < bytes) {
                out = ByteBuffer.allocate(2 * out.capacity() + bytes).put(out.flip());
            }
            return out;
        }

        Fields flag(boolean value) {
            ensureCapacity(1).put((byte) (value ? 1 : 0));
            return this;
        }

        Fields number(long value) {
            ensureCapacity(8).putLong(value);
            return this;
        }

        Fields text(String value) {
            byte[] bytes = value.getBytes(UTF_8);
            ensureCapacity(4 + bytes.length).putInt(bytes.length).put(bytes);
            return this;
        }

        byte[] bytes() {
            return Arrays.copyOf(out.array(), out.position());
        }
    }
}
