package io.tidewire.e2e.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Compares types, defaults, indexes and foreign keys between kinds of server. It allows the differences that
 * docs/translations.md lists and no others, and shares no code with the product.
 */
final class Definitions {
    private static final Pattern FOREIGN_KEY =
            Pattern.compile("FOREIGN KEY (\\(.*?\\)) REFERENCES (`(?:[^`]|``)*`\\.)?(`(?:[^`]|``)*`) ?(\\(.*?\\))(.*)");
    private static final Map<String, String> ADDRESSES =
            Map.of("uuid", "char(36)", "inet4", "varchar(15)", "inet6", "varchar(39)");
    private static final Map<String, String> WIDER =
            Map.of("tinytext", "text", "text", "mediumtext", "mediumtext", "longtext");
    private static final String EXPRESSION = "an expression";

    private record Field(String type, boolean nullable, String collation, String byDefault, String traits) {}

    private final ServerKind kind;
    private final Set<String> collations = new HashSet<>();
    private final Map<String, Field> fields = new TreeMap<>();
    private final Map<String, String> indexes = new TreeMap<>();
    private final Map<String, Long> indexBytes = new HashMap<>();
    private final List<String> foreignKeys = new ArrayList<>();

    private Definitions(Server server, String database) {
        kind = server.kind();
        try (Connection connection = server.connect();
                Statement sql = connection.createStatement()) {
            sql.execute("SET time_zone = '+00:00', sql_mode = ''");
            rows(sql, "SELECT collation_name FROM information_schema.collations")
                    .forEach(row -> collations.add(spelled(row.get(0))));
            for (List<String> table : rows(
                    sql,
                    "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema = '"
                            + database + "'")) {
                read(sql, database, table.get(0));
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static List<String> differences(Server source, Server target, String database) {
        Definitions original = new Definitions(source, database);
        Definitions copy = new Definitions(target, database);
        List<String> found = new ArrayList<>();
        original.fields.forEach((name, field) -> {
            if (!copy.holds(field, copy.fields.get(name), original.mayCollide(name))) {
                found.add("column " + name + " is " + field + " on the source, and " + copy.fields.get(name)
                        + " on the target");
            }
        });
        Stream.concat(original.indexes.keySet().stream(), copy.indexes.keySet().stream())
                .distinct()
                .forEach(name -> {
                    String index = original.indexes.get(name);
                    if (!Objects.equals(index, copy.indexes.get(name))
                            && (index == null || !copy.mayLack(index, original.indexBytes.get(name)))) {
                        found.add("index " + name + " is " + index + " on the source, and " + copy.indexes.get(name)
                                + " on the target");
                    }
                });
        if (!original.foreignKeys.stream()
                .sorted()
                .toList()
                .equals(copy.foreignKeys.stream().sorted().toList())) {
            found.add("the foreign keys are " + original.foreignKeys + " on the source, and " + copy.foreignKeys
                    + " on the target");
        }
        return found;
    }

    private void read(Statement sql, String database, String table) throws SQLException {
        String shown = rows(sql, "SHOW CREATE TABLE " + database + ".`" + table.replace("`", "``") + "`")
                .get(0)
                .get(1);
        String where = " WHERE table_schema = '" + database + "' AND table_name = '" + table.replace("'", "''") + "'";
        for (List<String> column : rows(
                sql,
                "SELECT column_name, column_type, is_nullable, collation_name, column_default, extra FROM information_schema.columns"
                        + where)) {
            String type = column.get(1).toLowerCase(Locale.ROOT).matches("(?s)(enum|set)\\(.*")
                    ? basicPlane(column.get(1).replace("\\", ""))
                    : column.get(1)
                            .replaceAll(" ?/\\*.*\\*/|(?<=int|year)\\(\\d+\\)", "")
                            .replaceFirst("^(bit.*|year) unsigned.*", "$1")
                            .replace("geomcollection", "geometrycollection");
            String extra = column.get(5).toLowerCase(Locale.ROOT);
            String traits = Stream.of("auto_increment", "on update", "virtual", "stored")
                    .filter(extra::contains)
                    .collect(joining(" "));
            // MySQL's information_schema has the default of a TIMESTAMP in the time zone of the session that set it.
            Matcher instant = Pattern.compile(
                            Pattern.quote("`" + column.get(0) + "` timestamp") + "[^'\\n]* DEFAULT '(.*?)'")
                    .matcher(shown);
            // MySQL 5.7's information_schema cuts a binary default at its first byte that is no UTF-8, where others
            // show a ?.
            boolean cut = type.contains("binary")
                    && "".equals(column.get(4))
                    && !Pattern.compile(Pattern.quote("`" + column.get(0) + "`") + "[^'\\n]* DEFAULT ''[ ,\\n]")
                            .matcher(shown)
                            .find();
            fields.put(
                    table + "." + column.get(0),
                    new Field(
                            type,
                            column.get(2).equals("YES") || traits.matches("virtual|stored"),
                            spelled(Objects.toString(column.get(3), "")).replace("binary", ""),
                            instant.find() ? "'" + instant.group(1) : byDefault(type, cut ? "?" : column.get(4), extra),
                            traits));
        }
        for (List<String> row : rows(sql, "SHOW INDEX FROM `" + database + "`.`" + table.replace("`", "``") + "`")) {
            // Name, non-unique, type, column and prefix. Up to 8.1, TiDB's information_schema has no prefixes.
            List<String> part = Stream.of(2, 1, 10, 4, 7).map(row::get).toList();
            String name = table + "." + part.get(0);
            String column = part.get(3) == null || part.get(3).equals("NULL") ? EXPRESSION : part.get(3);
            String kindOfIndex = part.get(2).matches("FULLTEXT|SPATIAL")
                    ? part.get(2)
                    : part.get(1).equals("0") ? "unique" : "plain";
            indexes.put(
                    name,
                    indexes.getOrDefault(name, kindOfIndex) + " " + column
                            + (part.get(4) == null ? "" : "(" + part.get(4) + ")"));
            String length = part.get(4) != null
                    ? part.get(4)
                    : fields.containsKey(table + "." + column)
                            ? fields.get(table + "." + column)
                                    .type()
                                    .replaceFirst("(?s)^(?:var)?char\\((\\d+)\\)$|.*", "0$1")
                            : "0";
            indexBytes.merge(name, 4 * Long.parseLong(length), Long::sum);
        }

        // Where no key is enforced, as on TiDB 6.5, each is marked so and is a finding.
        boolean inert = rows(sql, "SHOW GLOBAL VARIABLES LIKE 'tidb_enable_foreign_key'")
                .toString()
                .contains("OFF");
        FOREIGN_KEY
                .matcher(inert ? shown.replace(" /* FOREIGN KEY INVALID */", "") : shown)
                .results()
                .forEach(key -> foreignKeys.add((table + " " + key.group(1) + " to "
                                + Objects.toString(key.group(2), "`" + database + "`.") + key.group(3) + key.group(4)
                                + key.group(5).replaceAll(",$| ON (DELETE|UPDATE) (RESTRICT|NO ACTION)", ""))
                        .replace("`, `", "`,`")
                        .toLowerCase(Locale.ROOT)));
    }

    /** MariaDB quotes a string, MySQL shows bytes in hexadecimal up to the first zero, and both round a FLOAT. */
    private String byDefault(String type, String shown, String extra) {
        if (shown == null || (kind == ServerKind.MARIADB && shown.equals("NULL"))) {
            // MySQL shows no text for an expression that ALTER ... SET DEFAULT gave to a TEXT NOT NULL column.
            return extra.contains("default_generated") ? EXPRESSION : "none";
        }
        if (type.matches("(datetime|timestamp).*") && shown.matches("(?i)(current_timestamp|now)(\\(\\d?\\))?")) {
            return shown.replaceAll("\\D", "").equals(type.replaceAll("\\D", "")) ? "now" : EXPRESSION;
        }
        boolean quoted = kind == ServerKind.MARIADB && shown.matches("(?s)'.*'");
        boolean number = shown.matches("-?[\\d.]+(e[-+]?\\d+)?");
        if (kind == ServerKind.MARIADB
                ? !quoted && !number && !shown.matches("[bx]'.*'")
                : extra.contains("default_generated") && !shown.matches("\\d{4}-.*")) {
            return EXPRESSION;
        }
        if (number && type.matches("(\\w*int|decimal|float|double|year).*")) {
            return new BigDecimal(
                            shown,
                            type.startsWith("float")
                                    ? new MathContext(6, RoundingMode.HALF_EVEN)
                                    : MathContext.DECIMAL128)
                    .stripTrailingZeros()
                    .toString();
        }
        String value = quoted ? unescaped(shown.substring(1, shown.length() - 1)) : shown;
        if (type.contains("binary")) {
            String bytes = value.matches("0x\\p{XDigit}*|x'\\p{XDigit}*'")
                    ? new String(HexFormat.of().parseHex(value.substring(2).replace("'", "")), UTF_8)
                    : value;
            return "'" + bytes.replaceFirst("(?s)\0.*", "").replaceAll("[^\\p{ASCII}]+|\\?+", "?");
        }
        return "'" + (type.startsWith("bit") ? value.replaceFirst("b'0*", "") : basicPlane(value));
    }

    private static String unescaped(String text) {
        return Pattern.compile("''|\\\\.", Pattern.DOTALL)
                .matcher(text)
                .replaceAll(escape -> Matcher.quoteReplacement(Map.of("\\0", "\0", "\\n", "\n", "\\r", "\r")
                        .getOrDefault(escape.group(), escape.group().substring(1))));
    }

    /** Only a column of a unique or foreign key, or a list of labels, may fall back to a binary collation. */
    private boolean mayCollide(String field) {
        String table = field.substring(0, field.indexOf('.'));
        String column = field.substring(table.length() + 1);
        return fields.get(field).type().matches("(?s)(enum|set)\\(.*")
                || foreignKeys.stream().anyMatch(key -> key.contains("`" + column.toLowerCase(Locale.ROOT) + "`"))
                || indexes.entrySet().stream()
                        .anyMatch(index -> index.getKey().startsWith(table + ".")
                                && index.getValue().matches("unique.* " + Pattern.quote(column) + "([ (].*)?"));
    }

    private boolean holds(Field original, Field held, boolean mayCollide) {
        if (held == null
                || original.nullable() != held.nullable()
                || !original.traits().equals(held.traits())) {
            return false;
        }
        boolean tidb = kind == ServerKind.TIDB;
        boolean large = original.type().matches("\\w*(text|blob)|json");
        boolean mayLackDefault = tidb
                && (large
                        || original.byDefault().equals(EXPRESSION)
                        || (original.type().contains("binary")
                                && original.byDefault().contains("?")));
        boolean sameDefault = original.byDefault().equals(held.byDefault())
                // MySQL takes a default for these only as an expression, and the others print a constant one as a
                // constant.
                || (!held.byDefault().equals("none")
                        && !original.byDefault().equals("none")
                        && (original.byDefault().equals(EXPRESSION)
                                || (large && held.byDefault().equals(EXPRESSION))));
        return holdsType(original, held, mayCollide)
                && (sameDefault || (mayLackDefault && held.byDefault().equals("none")));
    }

    private boolean holdsType(Field original, Field held, boolean mayCollide) {
        if (kind == ServerKind.TIDB && original.type().matches("geom.*|(multi)?(point|linestring|polygon)|vector.*")) {
            return held.type().equals("longblob");
        }
        if (ADDRESSES.containsKey(original.type())) {
            return held.type().equals(ADDRESSES.get(original.type()));
        }
        if (original.type().equals("json") && kind == ServerKind.MARIADB) {
            return held.type().equals("longtext");
        }
        boolean tidb = kind == ServerKind.TIDB;
        String charset = original.collation().replaceFirst("_.*", "");
        boolean recoded =
                !charset.isEmpty() && ((tidb && charset.equals("latin1")) || !collations.contains(charset + "_bin"));
        boolean collationKept = !recoded && (charset.isEmpty() || collations.contains(original.collation()));
        boolean grows = recoded || (tidb && charset.startsWith("gb"));
        boolean tooLong = recoded
                && original.type().matches("varchar\\(\\d{5}\\)")
                && Integer.parseInt(original.type().replaceAll("\\D", "")) > 16383;
        // TiDB rounds a DOUBLE(M,0), but prints it as DOUBLE.
        String type =
                tidb ? original.type().replaceAll(" zerofill|(?<=float|double)\\(\\d+,0\\)", "") : original.type();
        return held.type().equals(tooLong ? "mediumtext" : grows ? WIDER.getOrDefault(type, type) : type)
                && (collationKept
                        ? held.collation().equals(original.collation())
                        : held.collation().matches("(utf8mb4|" + (recoded ? "" : charset) + ")_.*")
                                && (pads(held.collation()) == pads(original.collation()) || hasOnlyPaddingCollations())
                                && (held.collation().endsWith("_ci")
                                                == original.collation().endsWith("_ci")
                                        || (mayCollide && held.collation().endsWith("_bin"))));
    }

    /** As TiDB before 7.4. */
    private boolean hasOnlyPaddingCollations() {
        return collations.stream().allMatch(Definitions::pads);
    }

    private static boolean pads(String collation) {
        return !collation.matches(".*_(0900|nopad)_.*");
    }

    private boolean mayLack(String index, long bytesInUtf8) {
        return index.startsWith("plain")
                ? index.contains(EXPRESSION) || bytesInUtf8 > 3072
                : kind == ServerKind.TIDB && !index.startsWith("unique");
    }

    private static String spelled(String collation) {
        return collation.replaceFirst("^utf8_", "utf8mb3_");
    }

    /** MySQL and MariaDB show a character outside the basic plane as a question mark. */
    private static String basicPlane(String text) {
        return text.replaceAll("[^\\x{0}-\\x{FFFF}]", "?");
    }

    private static List<List<String>> rows(Statement sql, String query) throws SQLException {
        return Contents.query(sql, query, UTF_8);
    }
}
