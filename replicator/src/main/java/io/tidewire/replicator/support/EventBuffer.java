package io.tidewire.replicator.support;

import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The table map and row events of one transaction, each after its 4-byte length. Past a few megabytes they spill to a temporary
 * file, which only this user can read and which is deleted on close. Not thread-safe.
 */
public final class EventBuffer implements AutoCloseable {
    /** 4 MB, and up to 12 MB in a heap that has room. */
    public static final int MEMORY_LIMIT =
            (int) Math.max(4 << 20, Math.min(12 << 20, Runtime.getRuntime().maxMemory() / 64));

    private static final int CHUNK = 1 << 16;

    private static final int FIRST_SIZE = 1024;

    private byte[] memory = new byte[0];
    private @Nullable FileChannel file;
    private long size;

    public EventBuffer() {}

    /** Wraps bytes that {@link #read} returned, without copying them. */
    public EventBuffer(byte[] bytes) {
        memory = bytes;
        size = bytes.length;
    }

    public long size() {
        return size;
    }

    /** Whether the events have not spilled to a file, and so stay readable after {@link #close}. */
    public boolean isInMemory() {
        return file == null;
    }

    /** Takes one event. */
    public interface Visitor {
        void visit(byte[] data, int start, int length);
    }

    public void add(byte[] data, int start, int length) {
        append(ByteBuffer.allocate(4).putInt(length).array(), 0, 4);
        append(data, start, length);
    }

    /** Appends bytes that {@link #read} returned. */
    public void append(byte[] bytes, int length) {
        append(bytes, 0, length);
    }

    private void append(byte[] bytes, int start, int length) {
        try {
            if (file == null && size + length > MEMORY_LIMIT) {
                file = FileChannel.open(
                        Files.createTempFile("tidewire-", ".events"),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
                write(file, ByteBuffer.wrap(memory, 0, (int) size), 0);
                memory = new byte[0];
            }
            if (file != null) {
                write(file, ByteBuffer.wrap(bytes, start, length).slice(), size);
            } else {
                if (size + length > memory.length) {
                    memory = Arrays.copyOf(memory, (int)
                            Math.min(MEMORY_LIMIT, Math.max(FIRST_SIZE, 2 * size + length)));
                }
                System.arraycopy(bytes, start, memory, (int) size, length);
            }
            size += length;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static void write(FileChannel file, ByteBuffer bytes, long offset) throws IOException {
        while (bytes.hasRemaining()) {
            file.write(bytes, offset + bytes.position());
        }
    }

    /** Discards everything that was added after the buffer had this size. */
    public void truncate(long earlierSize) {
        size = earlierSize;
    }

    public byte[] read(long offset, int length) {
        if (file == null) {
            return Arrays.copyOfRange(memory, (int) offset, (int) offset + length);
        }
        try {
            ByteBuffer bytes = ByteBuffer.allocate(length);
            while (bytes.hasRemaining()) {
                if (file.read(bytes, offset + bytes.position()) < 0) {
                    throw new EOFException();
                }
            }
            return bytes.array();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    public void writeTo(OutputStream out) throws IOException {
        if (file == null) {
            out.write(memory, 0, (int) size);
            return;
        }
        for (long at = 0; at < size; at += CHUNK) {
            out.write(read(at, (int) Math.min(CHUNK, size - at)));
        }
    }

    public void forEach(Visitor visitor) {
        for (long at = 0; at < size; ) {
            int length = file == null
                    ? ByteBuffer.wrap(memory).getInt((int) at)
                    : ByteBuffer.wrap(read(at, 4)).getInt();
            visitor.visit(file == null ? memory : read(at + 4, length), file == null ? (int) at + 4 : 0, length);
            at += 4L + length;
        }
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static StopException failure(IOException error) {
        return new StopException(
                StopCode.LOCAL_DISK,
                "a large transaction, or the rows of a copy, cannot be held in " + System.getProperty("java.io.tmpdir")
                        + " (" + error
                        + "). Free some space, or name another folder with JAVA_OPTS=-Djava.io.tmpdir=FOLDER.",
                error);
    }
}
