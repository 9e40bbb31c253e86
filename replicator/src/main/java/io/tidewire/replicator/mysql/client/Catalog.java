package io.tidewire.replicator.mysql.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.SourceSettings;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads what databases and tables a server has now. */
public record Catalog(Session session) {
    /** XAER_RMERR, with which MySQL 8 answers an account that lacks XA_RECOVER_ADMIN. */
    private static final int XA_RECOVER_DENIED = 1401;

    private static final String ENTRIES = "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, ENGINE, TABLE_COLLATION"
            + " FROM information_schema.TABLES WHERE TABLE_SCHEMA = ?";
    private static final String COLUMNS =
            "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, IS_NULLABLE, CHARACTER_OCTET_LENGTH,"
                    + " NUMERIC_PRECISION, COALESCE(DATETIME_PRECISION, NUMERIC_SCALE), CHARACTER_SET_NAME,"
                    + " COLLATION_NAME, EXTRA, GENERATION_EXPRESSION, TABLE_NAME FROM information_schema.COLUMNS"
                    + " WHERE TABLE_SCHEMA = ?";
    private static final String INDEX_PARTS =
            "SELECT INDEX_NAME Key_name, NON_UNIQUE Non_unique, INDEX_TYPE Index_type,"
                    + " COLUMN_NAME Column_name, SUB_PART Sub_part, TABLE_NAME `Table` FROM information_schema.STATISTICS"
                    + " WHERE TABLE_SCHEMA = ?";
    private static final String TRIGGERS =
            "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ?";

    public Collations collations() {
        Map<Integer, String> names = new HashMap<>();
        Map<String, String> defaults = new HashMap<>();
        Map<String, Integer> widths = new HashMap<>();
        session.query(session.flavor().collationsQuery())
                .forEach(row -> names.put((int) row.number(0), Collations.canonical(row.text(1))));
        for (ResultRow row : session.query(
                "SELECT CHARACTER_SET_NAME, DEFAULT_COLLATE_NAME, MAXLEN FROM information_schema.CHARACTER_SETS")) {
            defaults.put(Collations.canonical(row.text(0)), Collations.canonical(row.text(1)));
            widths.put(Collations.canonical(row.text(0)), (int) row.number(2));
        }
        return new Collations(names, defaults, widths);
    }

    public List<Database> databases() {
        return session
                .query("SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME"
                        + " FROM information_schema.SCHEMATA")
                .stream()
                .map(row ->
                        new Database(row.text(0), Collations.canonical(row.text(1)), Collations.canonical(row.text(2))))
                .sorted(Comparator.comparing(Database::name))
                .toList();
    }

    public List<Database> selectedDatabases(Router router) {
        return databases().stream()
                .filter(database -> router.selection().hasDatabase(router.normal(database.name())))
                .toList();
    }

    /** The selected tables, views and sequences. */
    public List<Entry> selectedEntries(Router router) {
        return selectedDatabases(router).stream()
                .flatMap(database -> entries(database.name()).stream())
                .filter(entry -> router.selection().has(router.normal(entry.name())))
                .toList();
    }

    /** Where the server's binlog ends now. */
    public Position binlogEnd() {
        Flavor flavor = session.flavor();
        ResultRow status = session.row(flavor.binlogStatusQuery());
        return new Position(
                flavor.identity(),
                status.text(0),
                status.number(1),
                flavor.loggedGtids(session, status).orElse(null));
    }

    /** The database that the server resolves this name to. Its letter case may differ. */
    public Optional<Database> database(String name) {
        return databases().stream()
                .filter(database -> same(database.name(), name))
                .findFirst();
    }

    public List<Entry> entries(String database) {
        return entries(session.query(ENTRIES, database)).stream()
                .filter(entry -> same(entry.name().database(), database))
                .toList();
    }

    /** The table or view that the server resolves this name to. Its letter case may differ. */
    public Optional<Entry> entry(TableName name) {
        return entries(session.query(ENTRIES + " AND TABLE_NAME = ?", name.database(), name.name())).stream()
                .filter(entry -> same(entry.name().database(), name.database())
                        && same(entry.name().name(), name.name()))
                .findFirst();
    }

    /** information_schema ignores case and accents where the server's file names do not. */
    private boolean same(String stored, String wanted) {
        return session.flavor().foldsCase() ? stored.equalsIgnoreCase(wanted) : stored.equals(wanted);
    }

    private static List<Entry> entries(List<ResultRow> rows) {
        return rows.stream()
                .map(row -> new Entry(
                        new TableName(row.text(0), row.text(1)),
                        switch (row.text(2)) {
                            case "VIEW", "SYSTEM VIEW" -> Entry.Kind.VIEW;
                            case "SEQUENCE" -> Entry.Kind.SEQUENCE;
                            case "SYSTEM VERSIONED" -> Entry.Kind.VERSIONED;
                            default -> Entry.Kind.TABLE;
                        },
                        row.text(3).toLowerCase(Locale.ROOT),
                        Collations.canonical(row.text(4))))
                .sorted(Comparator.comparing(Entry::name))
                .toList();
    }

    /** What SHOW CREATE prints, one char for each byte. */
    public String definition(Entry entry) {
        String show = entry.kind() == Entry.Kind.SEQUENCE ? "SHOW CREATE SEQUENCE " : "SHOW CREATE TABLE ";
        ResultRow shown = entry.kind() == Entry.Kind.VIEW
                ? showView(entry.name())
                : session.row(show + entry.name().quoted());
        return new String(shown.bytes(1), ISO_8859_1);
    }

    /** A view as SHOW CREATE VIEW prints it, with the character set of the session that defined it. */
    public SourceStatement view(TableName name, StatementParser parser) {
        ResultRow shown = showView(name);
        SourceSettings settings =
                SourceSettings.ofCopy(Collations.canonical(shown.text(2)), Collations.canonical(shown.text(3)));
        return parser.parse(name.database(), new String(shown.bytes(1), ISO_8859_1), settings);
    }

    /** A server leaves the session's default database out of the names in a view. */
    private ResultRow showView(TableName name) {
        session.execute("USE information_schema");
        return session.row("SHOW CREATE VIEW " + name.quoted());
    }

    /** Whether the server has an account. False too if this session may not look. */
    public boolean hasAccount(String user, String host) {
        try {
            return !session.query("SELECT 1 FROM mysql.user WHERE User = ? AND Host = ?", user, host)
                    .isEmpty();
        } catch (ServerError e) {
            if (e.denied()) {
                return false;
            }
            throw e;
        }
    }

    public Table table(Entry entry) {
        return new Table(entry, columns(entry.name()), indexes(entry.name()), definition(entry));
    }

    /** Reading a definition takes several queries, so a transaction holds a metadata lock that blocks DDL meanwhile. */
    public <T> T whileUnchanged(Entry entry, Function<Table, T> work) {
        session.execute("BEGIN");
        try {
            session.query("SELECT * FROM " + entry.name().quoted() + " LIMIT 0");
            return work.apply(table(entry));
        } finally {
            session.execute("ROLLBACK");
        }
    }

    /**
     * Like {@link #table}, with fewer queries, for those of some names in one database that are plain tables without triggers. It
     * may leave out any of them.
     */
    public List<Table> tablesWithoutTriggers(String database, List<String> names) {
        String among = " IN (" + String.join(",", Collections.nCopies(names.size(), "?")) + ")";
        Object[] values = Stream.concat(Stream.of(database), names.stream()).toArray();
        if (!session.query(TRIGGERS + " AND EVENT_OBJECT_TABLE" + among, values).isEmpty()) {
            return List.of();
        }
        String ofTables = " AND TABLE_NAME" + among;
        List<Entry> entries = entries(session.query(ENTRIES + ofTables, values));
        if (!entries.stream().allMatch(entry -> entry.name().database().equals(database))) {
            return List.of(); // The rows of two databases whose names differ in case would mix.
        }
        Map<String, List<ResultRow>> columns =
                session.query(COLUMNS + ofTables + " ORDER BY ORDINAL_POSITION", values).stream()
                        .collect(groupingBy(row -> row.text(11)));
        boolean oneByOne = session.flavor().has(Quirk.STATISTICS_LACK_PREFIXES);
        Map<String, List<Map<String, String>>> parts = oneByOne
                ? Map.of()
                : session.queryByName(INDEX_PARTS + ofTables + " ORDER BY SEQ_IN_INDEX", values).stream()
                        .collect(groupingBy(part -> requireNonNull(part.get("Table"))));
        return entries.stream()
                .filter(entry -> entry.kind() == Entry.Kind.TABLE
                        && names.contains(entry.name().name())
                        && columns.containsKey(entry.name().name()))
                .map(entry -> new Table(
                        entry,
                        columns(requireNonNull(columns.get(entry.name().name()))),
                        oneByOne
                                ? indexes(entry.name())
                                : indexes(parts.getOrDefault(entry.name().name(), List.of())),
                        definition(entry)))
                .toList();
    }

    public List<Column> columns(TableName name) {
        return columns(
                session.query(COLUMNS + " AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION", name.database(), name.name()));
    }

    private static List<Column> columns(List<ResultRow> rows) {
        return rows.stream()
                .map(row -> new Column(
                        row.text(0),
                        row.text(1),
                        Family.of(row.text(1)),
                        row.text(2),
                        row.text(3).equals("YES"),
                        row.number(4),
                        (int) row.number(5),
                        (int) row.number(6),
                        Collations.canonical(row.text(7)),
                        Collations.canonical(row.text(8)),
                        row.text(9).toLowerCase(Locale.ROOT),
                        row.text(10)))
                .toList();
    }

    public List<Index> indexes(TableName name) {
        return indexes(indexParts(name));
    }

    private static List<Index> indexes(List<Map<String, String>> parts) {
        Map<String, Index> indexes = new TreeMap<>();
        for (Map<String, String> part : parts) {
            UnaryOperator<String> cell = column -> requireNonNull(part.get(column));
            Index index = indexes.computeIfAbsent(
                    cell.apply("Key_name"),
                    key -> new Index(
                            key,
                            cell.apply("Non_unique").equals("0"),
                            new ArrayList<>(),
                            new ArrayList<>(),
                            cell.apply("Index_type")));
            // For an expression, TiDB has the text NULL as the column's name.
            index.columns().add(part.getOrDefault("Expression", "").isEmpty() ? cell.apply("Column_name") : "");
            index.prefixes().add(Long.parseLong("0" + cell.apply("Sub_part")));
        }
        return List.copyOf(indexes.values());
    }

    private List<Map<String, String>> indexParts(TableName name) {
        if (!session.flavor().has(Quirk.STATISTICS_LACK_PREFIXES)) {
            return session.queryByName(
                    INDEX_PARTS + " AND TABLE_NAME = ? ORDER BY SEQ_IN_INDEX", name.database(), name.name());
        }
        try {
            return session.queryByName("SHOW INDEX FROM " + name.quoted());
        } catch (ServerError e) {
            if (e.lacksTable()) {
                return List.of();
            }
            throw e;
        }
    }

    public boolean hasRows(TableName name) {
        return !session.query("SELECT 1 FROM " + name.quoted() + " LIMIT 1").isEmpty();
    }

    public List<String> triggers(TableName name) {
        return session.query(TRIGGERS + " AND EVENT_OBJECT_TABLE = ?", name.database(), name.name()).stream()
                .map(row -> row.text(0))
                .toList();
    }

    /**
     * A table's foreign keys, or none if it does not exist. TiDB's information_schema has wrong parents, so this parses SHOW
     * CREATE.
     */
    public List<ForeignKey> foreignKeys(TableName name) {
        try {
            return entry(name)
                    .filter(entry -> entry.kind() == Entry.Kind.TABLE)
                    .map(entry -> new Table(entry, List.of(), List.of(), definition(entry)).foreignKeys())
                    .orElse(List.of());
        } catch (ServerError e) {
            if (e.lacksTable()) {
                return List.of();
            }
            throw e;
        }
    }

    /** The XA transactions that are prepared, as the binlog names them. Empty if the account may not list them. */
    public Optional<Set<String>> preparedXids() {
        try {
            return Optional.of(session.query("XA RECOVER").stream()
                    .map(row -> {
                        byte[] data = row.bytes(3);
                        int split = (int) row.number(1);
                        return Sql.hex(Arrays.copyOf(data, split)) + ","
                                + Sql.hex(Arrays.copyOfRange(data, split, data.length)) + "," + row.number(0);
                    })
                    .collect(Collectors.toSet()));
        } catch (ServerError e) {
            if (e.code() != XA_RECOVER_DENIED && !e.denied()) {
                throw e;
            }
            return Optional.empty();
        }
    }
}
