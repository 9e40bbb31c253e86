package io.tidewire.proxy.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tidewire.proxy.client.RefusedException;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.Response;
import io.tidewire.proxy.wire.ResultCapture;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the values of a session's variables with one query, and writes the statements that set them on another server. */
public final class SessionValues {
    private static final List<String> ALWAYS =
            List.of("character_set_client", "character_set_results", "character_set_connection", "autocommit");
    private static final List<String> HEAD =
            List.of("ROW_COUNT()", "FOUND_ROWS()", "LAST_INSERT_ID()", "DATABASE()", "@@SESSION.collation_connection");

    private final List<String> variables = new ArrayList<>(ALWAYS);
    private final List<String> defaults = new ArrayList<>();
    private final List<String> userVariables;
    private final Greeting from;
    private List<@Nullable String> row = List.of();
    private List<ResultCapture.Kind> kinds = List.of();

    public SessionValues(CarriedState state, Greeting from) {
        this.from = from;
        userVariables = List.copyOf(state.userVariables);
        state.variables.forEach((name, setting) -> {
            if (!name.startsWith("#") && !ALWAYS.contains(name) && !name.equals("collation_connection")) {
                (setting.isDefault() ? defaults : variables).add(name);
            }
        });
    }

    /** The LIMIT overrides sql_select_limit. */
    public String query() {
        return Stream.of(
                        HEAD.stream(),
                        variables.stream().map(name -> spelled(name, from)),
                        userVariables.stream()
                                .map("%1$s, HEX(CAST(%1$s AS BINARY)), CHARSET(%1$s), COLLATION(%1$s)"::formatted))
                .flatMap(columns -> columns)
                .collect(joining(", ", "SELECT ", " LIMIT 1"));
    }

    private static String spelled(String variable, Greeting server) {
        return "@@SESSION."
                + (server.hasOnlyTxVariables()
                        ? variable.replaceFirst("^transaction_(isolation|read_only)$", "tx_$1")
                        : variable);
    }

    /** Takes the answer to {@link #query}. */
    public void read(Response response, ResultCapture result) {
        byte[] error = response.error();
        if (error != null) {
            throw new RefusedException("reading its variables", error, query());
        } else if (!result.isWhole()) {
            throw new RefusedException("its user variables are too large to carry");
        }
        row = result.rows().get(0);
        kinds = result.kinds();
    }

    public LastStatement lastStatement() {
        return new LastStatement(Long.parseLong(text(0)), Long.parseLong(text(1)));
    }

    String database() {
        return text(3);
    }

    private String text(int column) {
        return requireNonNullElse(row.get(column), "");
    }

    /** Sets the session variables. Statements are parsed under them, so this comes before any is prepared. */
    String setVariables(Greeting to) {
        StringJoiner assignments = new StringJoiner(", ", "SET ", "");
        for (int i = 0; i < variables.size(); i++) {
            assignments.add(
                    spelled(variables.get(i), to) + " = " + literal(variables.get(i), row.get(HEAD.size() + i), to));
        }
        defaults.forEach(name -> assignments.add(spelled(name, to) + " = DEFAULT"));
        return assignments.toString();
    }

    private static String literal(String variable, @Nullable String value, Greeting to) {
        if (value == null || (value.isEmpty() && variable.equals("character_set_results"))) {
            return "NULL";
        }
        String text = variable.equals("sql_mode") && to.isMysql8OrLater()
                ? value.replaceAll("NO_AUTO_CREATE_USER,?", "")
                : variable.startsWith("character_set_") ? portable(value) : value;
        if (text.matches("-?\\d+(\\.\\d+)?")) {
            return text;
        }
        return text.matches("[\\w ,.:+/=-]*")
                ? "'" + text + "'"
                : "CONVERT(x'" + HexFormat.of().formatHex(text.getBytes(ISO_8859_1)) + "' USING utf8mb4)";
    }

    /** Older servers do not know the name utf8mb3. */
    private static String portable(String charsetOrCollation) {
        return charsetOrCollation.replace("utf8mb3", "utf8").replaceAll("\\W", "");
    }

    /** Sets the user variables and LAST_INSERT_ID(). */
    List<String> setValues() {
        List<String> statements = new ArrayList<>(List.of("DO LAST_INSERT_ID(" + new BigInteger(text(2)) + ")"));
        for (int i = 0; i < userVariables.size(); i++) {
            if (row.get(columnOf(i)) != null) {
                statements.add("SET " + userVariables.get(i) + " = " + userValue(columnOf(i)));
            }
        }
        return statements;
    }

    private int columnOf(int userVariable) {
        return HEAD.size() + variables.size() + 4 * userVariable;
    }

    private String userValue(int column) {
        String bytes = "x'" + text(column + 1).replaceAll("\\W", "") + "'";
        return switch (kinds.get(column)) {
            case EXACT_NUMBER -> new BigDecimal(text(column)).toPlainString();
            case FLOAT, DOUBLE ->
                Double.toString(Double.parseDouble(text(column))).replaceFirst("^[^E]*$", "$0E0");
            case OTHER ->
                text(column + 2).equals("binary")
                        ? "CAST(" + bytes + " AS BINARY)"
                        : "CONVERT(" + bytes + " USING " + portable(text(column + 2)) + ")";
        };
    }

    /** Sets the collations. A server that lacks one refuses that statement, and keeps the character set's default. */
    List<String> setCollations() {
        List<String> statements = new ArrayList<>(List.of("SET collation_connection = '" + portable(text(4)) + "'"));
        for (int i = 0; i < userVariables.size(); i++) {
            int column = columnOf(i);
            if (row.get(column) != null
                    && kinds.get(column) == ResultCapture.Kind.OTHER
                    && !text(column + 2).equals("binary")) {
                statements.add(
                        "SET %1$s = %1$s COLLATE %2$s".formatted(userVariables.get(i), portable(text(column + 3))));
            }
        }
        return statements;
    }
}
