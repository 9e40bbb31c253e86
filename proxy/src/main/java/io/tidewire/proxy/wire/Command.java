package io.tidewire.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** The first byte of a client's command. The response to any command that is not listed here is a single packet. */
public final class Command {
    public static final int COM_QUIT = 0x01;
    public static final int COM_INIT_DB = 0x02;
    public static final int COM_QUERY = 0x03;
    public static final int COM_FIELD_LIST = 0x04;
    public static final int COM_PROCESS_INFO = 0x0A;
    public static final int COM_PING = 0x0E;
    public static final int COM_CHANGE_USER = 0x11;
    public static final int COM_BINLOG_DUMP = 0x12;
    public static final int COM_STMT_PREPARE = 0x16;
    public static final int COM_STMT_EXECUTE = 0x17;
    public static final int COM_STMT_SEND_LONG_DATA = 0x18;
    public static final int COM_STMT_CLOSE = 0x19;
    public static final int COM_STMT_RESET = 0x1A;
    public static final int COM_SET_OPTION = 0x1B;
    public static final int COM_STMT_FETCH = 0x1C;
    public static final int COM_BINLOG_DUMP_GTID = 0x1E;
    public static final int COM_RESET_CONNECTION = 0x1F;
    public static final int COM_STMT_BULK_EXECUTE = 0xFA;

    private Command() {}

    public static boolean isBinlogDump(int command) {
        return command == COM_BINLOG_DUMP || command == COM_BINLOG_DUMP_GTID;
    }

    public static boolean runsStatement(int command) {
        return command == COM_QUERY || command == COM_STMT_EXECUTE || command == COM_STMT_BULK_EXECUTE;
    }

    /** The payload of a command whose argument is undecoded text. */
    public static byte[] payload(int command, String argument) {
        return ((char) command + argument).getBytes(ISO_8859_1);
    }

    /** Whether the command's first four bytes are the id of a prepared statement. */
    public static boolean namesStatement(int command) {
        return (command >= COM_STMT_EXECUTE && command <= COM_STMT_RESET) || command == COM_STMT_FETCH;
    }
}
