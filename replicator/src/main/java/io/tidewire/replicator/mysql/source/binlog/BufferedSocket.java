package io.tidewire.replicator.mysql.source.binlog;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import org.jspecify.annotations.Nullable;

/** A socket that reads ahead. TLS would otherwise make two system calls for each record. One thread reads it. */
final class BufferedSocket extends Socket {
    private static final int BUFFER_BYTES = 128 << 10;

    /** 16 KB of data, with the most that TLS may add. */
    private static final int LARGEST_TLS_RECORD = (16 << 10) + 2048 + 5;

    private static final class Input extends BufferedInputStream {
        Input(InputStream in) {
            super(in, BUFFER_BYTES);
        }

        int buffered() {
            return count - pos;
        }
    }

    private @Nullable Input input;

    @Override
    public InputStream getInputStream() throws IOException {
        if (input == null) {
            input = new Input(super.getInputStream());
        }
        return input;
    }

    /** Whether the next read may have to wait for the peer, with TLS or without. */
    boolean mayBlock() {
        return input == null || input.buffered() < LARGEST_TLS_RECORD;
    }
}
