package io.tidewire.replicator.engine.spool;

import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.Transaction;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** One file of a spool. */
final class Segment {
    final long number;
    final Path file;
    final Frames.Start start;
    /** The length of the file up to the end of its last complete frame. */
    volatile long size;

    Segment(long number, Path file, Frames.Start start, long size) {
        this.number = number;
        this.file = file;
        this.start = start;
        this.size = size;
    }

    /** Reads a file from its start. It uses a stream, because an interrupt would close a channel. */
    static final class Reader implements AutoCloseable {
        final Frames.Start start;
        long offset;
        private final InputStream in;
        private final Frames.NameCache repeats = new Frames.NameCache();

        Reader(Path file) throws IOException {
            in = new BufferedInputStream(new FileInputStream(file.toFile()), 1 << 16);
            try {
                byte[] magic = in.readNBytes(Frames.MAGIC.length);
                if (!Arrays.equals(magic, Frames.MAGIC) && !Arrays.equals(magic, Frames.MAGIC_1)) {
                    throw new IOException(file + " is not a spool file of this release");
                }
                offset = Frames.MAGIC.length;
                start = Frames.start(next(Files.size(file)).head());
            } catch (IOException e) {
                close();
                throw e;
            }
        }

        Transaction transaction(StatementParser parser, long end) throws IOException {
            return Frames.transaction(parser, next(end), repeats);
        }

        private Frames.Frame next(long end) throws IOException {
            Frames.Frame frame = Frames.read(in, end - offset);
            offset += frame.size();
            return frame;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
