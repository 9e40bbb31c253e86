package io.tidewire.e2e.support;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes random tables, and runs random transactions and DDL on them. The same seed gives the same statements. */
public final class RandomWorkload {
    /** Duplicate keys, which small ranges of values are meant to bring about. */
    private static final int DUPLICATE_KEY = 1062;

    private static final String[] LETTERS = {"a", "A", "á", "b", " ", "\\'", "\\\\", "\\0", "?", "ß", "%"};

    private record Type(String sql, boolean canBeKey, Supplier<String> value) {}

    private record Field(String name, Type type, boolean nullable) {}

    private record Shape(String name, List<Field> fields, int fixed) {}

    private final Random random;
    private Statement sql;
    private final boolean sameKind;
    private final List<Shape> tables = new ArrayList<>();
    private int names;
    private Predicate<String> isPinned = name -> false;
    private boolean fullImages;

    /** Between kinds of server, it keeps to what all of them can hold. */
    public RandomWorkload(long seed, Statement sql, boolean sameKind) {
        random = new Random(seed);
        this.sql = sql;
        this.sameKind = sameKind;
    }

    /** From now on, row images are full, and these tables and columns are neither renamed nor dropped. */
    public void pin(Set<String> tablesAndColumns) {
        isPinned = tablesAndColumns::contains;
        fullImages = true;
    }

    /** Goes on over a new connection. */
    public void use(Statement other) {
        sql = other;
    }

    public void run(int steps) throws SQLException {
        for (int step = 0; step < steps; step++) {
            if (tables.size() < 4) {
                create();
            } else if (random.nextInt(15) == 0) {
                alter(pick(tables));
            } else {
                transaction();
            }
        }
    }

    private void create() throws SQLException {
        List<Field> fields = new ArrayList<>();
        int keyed = random.nextInt(3);
        int fixed = keyed + random.nextInt(2);
        for (int count = fixed + 2 + random.nextInt(8); fields.size() < count; ) {
            Type type = type();
            if (type.canBeKey() || fields.size() >= fixed) {
                fields.add(new Field("c" + names++, type, fields.size() >= keyed && random.nextBoolean()));
            }
        }
        List<String> clauses =
                new ArrayList<>(fields.stream().map(RandomWorkload::define).toList());
        if (keyed > 0) {
            clauses.add(pick("PRIMARY KEY", "PRIMARY KEY", "UNIQUE KEY")
                    + fields.stream().limit(keyed).map(Field::name).collect(joining(",", "(", ")")));
        }
        if (fixed > keyed) {
            clauses.add(pick("UNIQUE KEY", "KEY") + "(" + fields.get(keyed).name() + ")");
        }
        Shape table = new Shape("t" + names++, fields, Math.max(fixed, 1));
        execute("CREATE TABLE " + table.name() + " (" + String.join(", ", clauses) + ")");
        tables.add(table);
    }

    private static String define(Field field) {
        return field.name() + " " + field.type().sql() + (field.nullable() ? " NULL" : " NOT NULL");
    }

    private void alter(Shape table) throws SQLException {
        List<Field> fields = table.fields();
        int place = table.fixed() + random.nextInt(fields.size() - table.fixed() + 1);
        String alter = "ALTER TABLE " + table.name();
        int choice = random.nextInt(place < fields.size() ? 8 : 5);
        boolean pinned = choice < 3
                ? choice > 0 && isPinned.test(table.name())
                : choice > 4 && isPinned.test(fields.get(place).name());
        switch (pinned ? 3 : choice) {
            case 0 -> execute("TRUNCATE TABLE " + table.name());
            case 1 -> {
                execute("DROP TABLE " + table.name());
                tables.remove(table);
            }
            case 2 -> {
                Shape renamed = new Shape("t" + names++, fields, table.fixed());
                execute("RENAME TABLE " + table.name() + " TO " + renamed.name());
                tables.set(tables.indexOf(table), renamed);
            }
            case 3, 4 -> {
                fields.add(place, new Field("c" + names++, type(), true));
                execute(alter + " ADD " + define(fields.get(place)) + " AFTER "
                        + fields.get(place - 1).name());
            }
            case 5 -> execute(alter + " DROP " + fields.remove(place).name());
            default -> {
                Field old = fields.get(place);
                fields.set(place, new Field("c" + names++, old.type(), old.nullable()));
                boolean lacksRename = sql.getConnection()
                        .getMetaData()
                        .getDatabaseProductVersion()
                        .startsWith("5.7");
                execute(alter
                        + (lacksRename
                                ? " CHANGE " + old.name() + " " + define(fields.get(place))
                                : " RENAME COLUMN " + old.name() + " TO "
                                        + fields.get(place).name()));
            }
        }
    }

    private void transaction() throws SQLException {
        execute("SET binlog_row_image = "
                + (sameKind && !fullImages ? pick("FULL", "FULL", "MINIMAL", "NOBLOB") : "FULL") + ", time_zone = '"
                + pick("+00:00", "-03:30", "+09:00") + "'");
        execute("BEGIN");
        execute("SAVEPOINT s");
        for (int i = random.nextInt(8); i >= 0; i--) {
            Shape table = pick(tables);
            Field field = pick(table.fields());
            String some = " WHERE CRC32(CAST(" + pick(table.fields()).name() + " AS BINARY)) % 3 <> "
                    + random.nextInt(3) + " LIMIT " + (1 + random.nextInt(3));
            String rows = Stream.generate(
                            () -> table.fields().stream().map(this::value).collect(joining(",", "(", ")")))
                    .limit(1 + random.nextInt(4))
                    .collect(joining(","));
            execute(
                    switch (random.nextInt(12)) {
                        case 0, 1, 2 -> "INSERT INTO " + table.name() + " VALUES " + rows;
                        case 3 -> "REPLACE INTO " + table.name() + " VALUES " + rows;
                        case 4 -> "INSERT INTO " + table.name() + " SELECT * FROM " + table.name() + some;
                        case 5, 6, 7, 8 ->
                            "UPDATE " + table.name() + " SET " + field.name() + " = " + value(field) + some;
                        case 9, 10 -> "DELETE FROM " + table.name() + some;
                        default -> pick("SAVEPOINT s", "ROLLBACK TO s");
                    });
        }
        execute(random.nextInt(10) == 0 ? "ROLLBACK" : "COMMIT");
    }

    private void execute(String statement) throws SQLException {
        try {
            sql.execute(statement);
        } catch (SQLException e) {
            if (e.getErrorCode() != DUPLICATE_KEY) {
                throw new SQLException(e.getMessage() + " in " + statement, e);
            }
        }
    }

    private String value(Field field) {
        return field.nullable() && random.nextInt(5) == 0
                ? "NULL"
                : field.type().value().get();
    }

    private Type type() {
        int digits = random.nextInt(7);
        int bits = 1 + random.nextInt(64);
        int precision = 1 + random.nextInt(65);
        int scale = random.nextInt(Math.min(precision, 30) + 1);
        String collation = sameKind
                ? pick(
                        "utf8mb4_general_ci",
                        "utf8mb4_bin",
                        "utf8mb3_unicode_ci",
                        "latin1_swedish_ci",
                        "utf16_general_ci")
                : pick("utf8mb4_general_ci", "utf8mb4_bin", "utf8mb4_unicode_ci");
        return switch (random.nextInt(16)) {
            case 0, 1 -> integer();
            case 2 ->
                new Type(
                        "DECIMAL(" + precision + "," + scale + ")",
                        true,
                        () -> pick("", "-") + "0" + digits(random.nextInt(precision - scale + 1)) + "."
                                + digits(scale));
            case 3 ->
                new Type(
                        "FLOAT", true, () -> pick("", "-") + (1 + random.nextDouble()) + "e" + random.nextInt(-30, 30));
            case 4 ->
                digits > 3
                        ? new Type(
                                pick("DOUBLE(15,", "FLOAT(15,") + 2 * (digits - 3) + ")",
                                false,
                                () -> pick("", "-") + (1 + random.nextDouble()) + "e" + random.nextInt(6))
                        : new Type("DOUBLE", true, () -> (1 + random.nextDouble()) + "e" + random.nextInt(-300, 300));
            case 5 ->
                new Type("BIT(" + bits + ")", true, () -> Long.toUnsignedString(random.nextLong() >>> (64 - bits)));
            case 6 -> new Type("YEAR", true, () -> pick("0", "1901", "2000", "2155"));
            case 7 -> new Type("DATE", true, () -> "'" + day(0, 10000) + "'");
            case 8 ->
                new Type("TIME(" + digits + ")", true, () -> "'" + pick("", "-") + clock(pick(1, 838), digits) + "'");
            case 9 ->
                new Type("DATETIME(" + digits + ")", true, () -> "'" + day(1, 10000) + " " + clock(24, digits) + "'");
            case 10 ->
                new Type(
                        "TIMESTAMP(" + digits + ")", true, () -> "'" + day(1971, 2038) + " " + clock(24, digits) + "'");
            case 11 ->
                new Type(
                        pick("CHAR(3)", "CHAR(100)", "VARCHAR(3)", "VARCHAR(300)") + " COLLATE " + collation,
                        true,
                        this::text);
            case 12 -> new Type(pick("BINARY(3)", "VARBINARY(3)", "VARBINARY(300)"), true, this::bytes);
            case 13 ->
                random.nextBoolean()
                        ? new Type(pick("TINYTEXT", "TEXT", "MEDIUMTEXT") + " COLLATE " + collation, false, this::text)
                        : new Type(pick("TINYBLOB", "BLOB", "LONGBLOB"), false, this::bytes);
            case 14 -> new Type(pick("ENUM", "SET") + "('3','2','1')", true, () -> pick("1", "2", "3"));
            default -> new Type("JSON", false, () -> json(2));
        };
    }

    private Type integer() {
        int size = random.nextInt(5);
        int spare = 64 - new int[] {8, 16, 24, 32, 64}[size];
        boolean unsigned = random.nextBoolean();
        return new Type(
                List.of("TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT").get(size) + (unsigned ? " UNSIGNED" : ""),
                true,
                () -> {
                    long bits = pick(
                            random.nextLong(), -1L, Long.MIN_VALUE, Long.MAX_VALUE, (long) random.nextInt(6) << spare);
                    return unsigned ? Long.toUnsignedString(bits >>> spare) : Long.toString(bits >> spare);
                });
    }

    private String json(int depth) {
        Supplier<String> member = () -> depth > 0 && random.nextInt(3) == 0
                ? json(depth - 1)
                : pick(
                        text(),
                        "NULL",
                        "TRUE",
                        String.valueOf(random.nextLong() >> random.nextInt(64)),
                        (1 + random.nextDouble()) + "e0",
                        "1.50");
        return random.nextBoolean()
                ? Stream.generate(member).limit(random.nextInt(4)).collect(joining(",", "JSON_ARRAY(", ")"))
                : Stream.of("'k'", "'é'", "'aa'")
                        .skip(random.nextInt(4))
                        .map(key -> key + "," + member.get())
                        .collect(joining(",", "JSON_OBJECT(", ")"));
    }

    private String text() {
        return Stream.generate(() -> pick(LETTERS)).limit(random.nextInt(4)).collect(joining("", "'", "'"));
    }

    private String bytes() {
        return Stream.generate(() -> pick("00", "20", "27", "5C", "41", "61", "FF", "E2"))
                .limit(random.nextInt(4))
                .collect(joining("", "x'", "'"));
    }

    private String day(int fromYear, int toYear) {
        return String.format(
                Locale.ROOT,
                "%04d-%02d-%02d",
                random.nextInt(fromYear, toYear),
                random.nextInt(1, 13),
                random.nextInt(1, 29));
    }

    private String clock(int hours, int digits) {
        return random.nextInt(hours) + ":" + pick(0, random.nextInt(60)) + ":" + pick(0, random.nextInt(60)) + "."
                + digits(digits) + "0";
    }

    private String digits(int count) {
        return Stream.generate(() -> pick("0", "0", "9", "1", "5")).limit(count).collect(joining());
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
