package io.tidewire.proxy.wire;

/** The first byte of a client's command. Any that is not named here is answered by one packet. */
public final class Command {
    public static final int QUIT = 0x01;
    public static final int INIT_DB = 0x02;
    public static final int QUERY = 0x03;
    public static final int FIELD_LIST = 0x04;
    public static final int PROCESS_INFO = 0x0A;
    public static final int PING = 0x0E;
    public static final int CHANGE_USER = 0x11;
    public static final int BINLOG_DUMP = 0x12;
    public static final int PREPARE = 0x16;
    public static final int EXECUTE = 0x17;
    public static final int SEND_LONG_DATA = 0x18;
    public static final int CLOSE_STATEMENT = 0x19;
    public static final int RESET_STATEMENT = 0x1A;
    public static final int SET_OPTION = 0x1B;
    public static final int FETCH = 0x1C;
    public static final int BINLOG_DUMP_GTID = 0x1E;
    public static final int RESET_CONNECTION = 0x1F;
    public static final int BULK_EXECUTE = 0xFA;

    private Command() {}

    public static boolean isDump(int command) {
        return command == BINLOG_DUMP || command == BINLOG_DUMP_GTID;
    }

    public static boolean runsStatement(int command) {
        return command == QUERY || command == EXECUTE || command == BULK_EXECUTE;
    }
}
