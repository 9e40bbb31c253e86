package io.tidewire.proxy.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Reads and rewrites the commands on prepared statements. */
public final class StatementCommands {
    /** The command, the statement's id, the cursor flags and the iteration count. */
    private static final int EXECUTE_HEAD = 10;

    private static final int CURSOR_FLAGS = 5;

    private StatementCommands() {}

    private static int typesFlagAt(int parameters) {
        return EXECUTE_HEAD + (parameters + 7) / 8;
    }

    /** The parameter types in a COM_STMT_EXECUTE, or null if it relies on those of an earlier one. */
    public static byte @Nullable [] types(PayloadReader execute, int parameters) {
        return parameters > 0
                        && execute.remaining() > typesFlagAt(parameters) + 2 * parameters
                        && execute.skip(typesFlagAt(parameters)).u8() == 1
                ? execute.bytes(2L * parameters)
                : null;
    }

    /** A COM_STMT_EXECUTE that has the given types, unless it has its own. */
    public static byte[] withTypes(byte[] execute, byte[] types) {
        int flag = typesFlagAt(types.length / 2);
        return types.length == 0 || execute.length <= flag || execute[flag] != 0
                ? execute
                : ByteBuffer.allocate(execute.length + types.length)
                        .put(execute, 0, flag)
                        .put((byte) 1)
                        .put(types)
                        .put(execute, flag + 1, execute.length - flag - 1)
                        .array();
    }

    public static byte[] withId(byte[] command, int id) {
        return ByteBuffer.wrap(command.clone())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(1, id)
                .array();
    }

    public static byte[] withoutCursor(byte[] execute) {
        return ByteBuffer.wrap(execute.clone()).put(CURSOR_FLAGS, (byte) 0).array();
    }

    public static byte[] close(int id) {
        return withId(new byte[] {Command.COM_STMT_CLOSE, 0, 0, 0, 0}, id);
    }
}
