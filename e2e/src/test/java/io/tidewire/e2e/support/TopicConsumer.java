package io.tidewire.e2e.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tidewire.testkit.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.apache.commons.lang.StringUtils;

/** Applies messages to a database, by what docs/kafka.md says of them. It fails at a row that it has already, or lacks. */
public final class TopicConsumer {
    private final Statement sql;
    private final Map<String, Set<String>> generated = new HashMap<>();

    private TopicConsumer(Statement sql) {
        this.sql = sql;
    }

    public static void apply(List<Topic.Message> messages, Server target) throws SQLException {
        try (Connection connection = target.connect();
                Statement sql = connection.createStatement()) {
            sql.setEscapeProcessing(false);
            sql.execute(
                    "SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', foreign_key_checks = 0, autocommit = 0");
            TopicConsumer consumer = new TopicConsumer(sql);
            // A TRUNCATE is in each partition, with one id.
            for (Topic.Message message : messages.stream()
                    .filter(one ->
                            one.partition() == 0 || !one.json().path("isDdl").asBoolean())
                    .toList()) {
                try {
                    consumer.apply(message);
                } catch (SQLException | AssertionError e) {
                    throw new AssertionError(
                            StringUtils.abbreviate(e.getMessage(), 300) + " at "
                                    + StringUtils.abbreviate(message.toString(), 500),
                            e);
                }
            }
            sql.execute("COMMIT");
        }
    }

    private static String quoted(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    private void apply(Topic.Message message) throws SQLException {
        JsonNode json = message.json();
        if (json.path("isDdl").asBoolean()) {
            if (!message.field("table").isEmpty()) {
                sql.execute("USE " + quoted(message.field("database")));
            }
            sql.execute(message.field("sql"));
            generated.clear();
            return;
        }
        String table = quoted(message.field("database")) + "." + quoted(message.field("table"));
        if (!generated.containsKey(table)) {
            generated.put(
                    table,
                    Contents.query(sql, "SHOW COLUMNS FROM " + table, UTF_8).stream()
                            .filter(column -> column.get(5).matches(".*(VIRTUAL|STORED).*"))
                            .map(column -> column.get(0))
                            .collect(toSet()));
        }
        for (int i = 0; i < json.path("data").size(); i++) {
            ObjectNode row = json.path("data").get(i).deepCopy();
            List<String> columns = row.propertyStream()
                    .map(Map.Entry::getKey)
                    .filter(name -> !generated.get(table).contains(name))
                    .toList();
            String values = columns.stream()
                    .map(name -> quoted(name) + " = " + literal(json, name, row.get(name)))
                    .collect(joining(", "));
            if (json.path("old").has(i)) {
                row.setAll((ObjectNode) json.path("old").get(i));
            }
            String where = json.path("pkNames").isNull()
                    ? columns.stream()
                            .map(name -> exactly(json, name, row.get(name)))
                            .collect(joining(" AND "))
                    : json.path("pkNames")
                            .valueStream()
                            .map(JsonNode::asText)
                            .map(name -> isFloat(json, name)
                                    ? exactly(json, name, row.get(name))
                                    : quoted(name) + " = " + literal(json, name, row.get(name)))
                            .collect(joining(" AND "));
            assertThat(sql.executeUpdate(
                            switch (message.field("type")) {
                                case "INSERT" -> "INSERT INTO " + table + " SET " + values;
                                case "UPDATE" -> "UPDATE " + table + " SET " + values + " WHERE " + where + " LIMIT 1";
                                default -> "DELETE FROM " + table + " WHERE " + where + " LIMIT 1";
                            }))
                    .as("the rows found")
                    .isEqualTo(1);
        }
    }

    private static String typeOf(JsonNode message, String column) {
        return message.path("mysqlType").path(column).asText().split("[( ]")[0];
    }

    private static boolean isFloat(JsonNode message, String column) {
        return typeOf(message, column).equals("float");
    }

    private static String literal(JsonNode message, String column, JsonNode value) {
        String type = typeOf(message, column);
        if (value.isNull()) {
            return "NULL";
        }
        if (type.equals("float")) {
            return value.asText().equals("-0.0") ? "-1e-300" : exponent((double) Float.parseFloat(value.asText()));
        }
        if (type.matches("bit|enum|set|decimal|double|(tiny|small|medium|big)?int")) {
            return type.equals("double") ? exponent(Double.parseDouble(value.asText())) : value.asText();
        }
        if (type.equals("json")) {
            try (JsonParser in = new JsonFactory().createParser(value.asText())) {
                in.nextToken();
                return "JSON_EXTRACT(JSON_ARRAY(" + built(in) + "), '$[0]')";
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        boolean bytes = message.path("sqlType").path(column).asInt() == Types.BLOB;
        return (bytes ? "_binary" : "_utf8mb4") + " X'"
                + HexFormat.of().formatHex(value.asText().getBytes(bytes ? ISO_8859_1 : UTF_8)) + "'";
    }

    /** A JSON value as an expression, since MySQL rounds some numbers when it reads JSON text. A fraction without an exponent stays a DECIMAL. */
    private static String built(JsonParser in) throws IOException {
        JsonToken token = in.currentToken();
        String text = in.getText();
        if (token.isStructStart()) {
            StringJoiner parts =
                    new StringJoiner(",", token == JsonToken.START_ARRAY ? "JSON_ARRAY(" : "JSON_OBJECT(", ")");
            while (!in.nextToken().isStructEnd()) {
                parts.add(built(in));
            }
            return parts.toString();
        }
        if (token == JsonToken.VALUE_STRING || token == JsonToken.FIELD_NAME) {
            return "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
        }
        return token.isNumeric() ? text : "CAST('" + text + "' AS JSON)";
    }

    private static String exponent(double number) {
        return String.valueOf(number).replaceFirst("^[^E]*$", "$0e0");
    }

    private static String exactly(JsonNode message, String column, JsonNode value) {
        String type = typeOf(message, column);
        String name = quoted(column);
        if (type.matches("float|double") && value.asText().matches("-?0\\.0")) {
            return name + " = 0 AND ATAN2(" + name + ", -1) " + (value.asText().startsWith("-") ? "<" : ">") + " 0";
        }
        return (type.matches(".*(char|text)|json")
                        ? "CAST(CONVERT(" + name + " USING utf8mb4) AS BINARY)"
                        : type.matches("float|double")
                                ? name + " * 1e0"
                                : type.matches("enum|set|bit") ? "CAST(" + name + " AS UNSIGNED)" : name)
                + " <=> "
                + (type.equals("json") && !value.isNull()
                        ? "X'" + HexFormat.of().formatHex(value.asText().getBytes(UTF_8)) + "'"
                        : literal(message, column, value));
    }
}
