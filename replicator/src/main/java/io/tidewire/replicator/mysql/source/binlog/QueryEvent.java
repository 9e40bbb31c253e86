package io.tidewire.replicator.mysql.source.binlog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.change.SourceSettings;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;

/** Reads a query event: the statement, and the settings of the session that ran it. */
final class QueryEvent {
    private static final long NO_CHECK_CONSTRAINT_CHECKS = 1L << 15;
    private static final long EXPLICIT_TIMESTAMP_DEFAULTS = 1L << 24;
    private static final long NO_FOREIGN_KEY_CHECKS = 1L << 26;
    private static final long IF_EXISTS = 1L << 28;
    private static final int TOO_MANY_DATABASES = 254;
    private static final int LOAD_FIELDS = 13;
    private static final int FIRST_OF_MARIADB = 128;
    private static final byte[] BEGIN = "BEGIN".getBytes(ISO_8859_1);

    private final Flavor flavor;
    private final Collations collations;
    private final Map<String, String> others = new HashMap<>();
    private long flags;
    private long sqlMode;
    private String charset = "utf8mb4";
    private String connectionCollation = "utf8mb4_general_ci";
    private String serverCollation = "utf8mb4_general_ci";
    private String utf8mb4Collation = "";
    private String zone = "";
    private long micros;
    private boolean explicitDefaults;

    private QueryEvent(Flavor flavor, Collations collations) {
        this.flavor = flavor;
        this.collations = collations;
        explicitDefaults = flavor.variable("explicit_defaults_for_timestamp").equals("ON");
    }

    /** Whether it is the BEGIN that MySQL logs for each transaction, which is not worth parsing. */
    static boolean isBegin(Event event) {
        Bytes body = event.body();
        body.skip(8);
        int databaseLength = body.u8();
        body.skip(2);
        body.skip(body.u16() + databaseLength + 1L);
        return event.type() == Event.QUERY
                && body.remaining() == BEGIN.length
                && Arrays.equals(body.bytes(BEGIN.length), BEGIN);
    }

    static SourceStatement parse(Flavor flavor, StatementParser parser, Event event, EventGroup group) {
        Bytes body = event.body();
        body.skip(8); // thread id and duration
        int databaseLength = body.u8();
        int error = body.u16();
        int statusLength = body.u16();
        body.skip(event.type() == Event.EXECUTE_LOAD_QUERY ? LOAD_FIELDS : 0);
        QueryEvent query = new QueryEvent(flavor, parser.dialect().collations());
        for (Bytes status = body.slice(statusLength); status.remaining() > 0; ) {
            query.readVariable(status);
        }
        String database = body.utf8(databaseLength);
        body.skip(1);
        byte[] bytes = event.type() == Event.COMPRESSED_QUERY ? body.inflate() : body.bytes(body.remaining());
        String text = new String(bytes, ISO_8859_1);
        SourceStatement statement = parser.parse(database, text, query.settings(event));
        if (!query.charset.startsWith("utf8") && isWrittenByServer(statement, event, group)) {
            query.charset = "utf8mb4";
            query.connectionCollation = "utf8mb4_general_ci";
            statement = parser.parse(database, text, query.settings(event));
        }
        if (error != 0
                && !group.withoutEffect
                && statement.changesSelection()
                && statement.kind() != StatementKind.DROP_TABLE) {
            throw new StopException(
                    StopCode.UNKNOWN_STATEMENT,
                    "the source logged a statement that failed part-way with error " + error
                            + ", so its effect cannot be known: " + statement + ".");
        }
        return statement;
    }

    /** For a table created from a SELECT or LIKE a temporary table, the server logs its own UTF-8 under the client's charset. */
    private static boolean isWrittenByServer(SourceStatement statement, Event event, EventGroup group) {
        return statement.kind() == StatementKind.CREATE_TABLE
                && (group.begun
                        || event.usesTemporaryTable()
                        || statement.classified().body().has("START", "TRANSACTION"));
    }

    private SourceSettings settings(Event event) {
        if (flavor.has(Feature.EXTENDED_QUERY_EVENTS)) {
            others.put("check_constraint_checks", (flags & NO_CHECK_CONSTRAINT_CHECKS) == 0 ? "1" : "0");
            others.put("sql_if_exists", (flags & IF_EXISTS) == 0 ? "0" : "1");
            if (flavor.has(Feature.TIMESTAMP_DEFAULTS_IN_FLAGS)) {
                explicitDefaults = (flags & EXPLICIT_TIMESTAMP_DEFAULTS) != 0;
            }
        }
        return new SourceSettings(
                sqlMode,
                charset,
                connectionCollation,
                serverCollation,
                utf8mb4Collation,
                zone,
                event.epochSeconds() * 1_000_000 + micros,
                (flags & NO_FOREIGN_KEY_CHECKS) == 0,
                explicitDefaults,
                others);
    }

    private void readVariable(Bytes in) {

        int code = in.u8();
        if (code >= FIRST_OF_MARIADB && !flavor.has(Feature.EXTENDED_QUERY_EVENTS)) {
            // MySQL's forks give these codes other meanings: in Percona XtraDB Cluster, 128 has one byte.
            in.skip(in.remaining());
            return;
        }
        switch (code) {
            case 0 -> flags = in.little(4);
            case 1 -> sqlMode = in.little(8);
            case 3 -> {
                others.put("auto_increment_increment", String.valueOf(in.u16()));
                others.put("auto_increment_offset", String.valueOf(in.u16()));
            }
            case 4 -> {
                charset = Collations.charsetOf(collations.name(in.u16()));
                connectionCollation = collations.name(in.u16());
                serverCollation = collations.name(in.u16());
            }
            case 5 -> zone = in.utf8(in.u8());
            case 6 -> in.skip(in.u8()); // catalog
            case 7 -> others.put("lc_time_names", String.valueOf(in.u16()));
            case 8 -> in.skip(2); // the database's collation
            case 9, 17, 129 -> in.skip(8); // tables of a multi-table update; the XID of a DDL
            case 10 -> in.skip(4); // the event's size on the first source
            case 11 -> { // the invoker's user and host
                in.skip(in.u8());
                in.skip(in.u8());
            }
            case 12 -> skipDatabases(in);
            case 13, 128 -> micros = in.little(3);
            case 16 -> explicitDefaults = in.u8() != 0;
            case 18 -> utf8mb4Collation = collations.name(in.u16());
            case 19, 20 -> in.skip(1); // sql_require_primary_key, default_table_encryption
            case 130 -> in.skip((in.u8() & (4 | 8)) != 0 ? 8 : 0); // the phase of a two-phase ALTER
            case 131 -> readCollationDefaults(in);
            // An unknown variable has an unknown length. Servers write new variables last, and a replica skips the rest
            // too.
            default -> in.skip(in.remaining());
        }
    }

    private static void skipDatabases(Bytes in) {
        int left = in.u8();
        while (left > 0 && left != TOO_MANY_DATABASES) {
            left -= in.u8() == 0 ? 1 : 0;
        }
    }

    /** MariaDB's character_set_collations. */
    private void readCollationDefaults(Bytes in) {
        StringJoiner pairs = new StringJoiner(",");
        for (int left = in.u8(); left > 0; left--) {
            String of = Collations.charsetOf(collations.name(in.u16()));
            String collation = collations.name(in.u16());
            pairs.add(of + "=" + collation);
            utf8mb4Collation = of.equals("utf8mb4") ? collation : utf8mb4Collation;
        }
        others.put("character_set_collations", Sql.text(pairs.toString()));
    }
}
