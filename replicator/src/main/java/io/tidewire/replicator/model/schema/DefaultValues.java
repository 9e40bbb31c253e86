package io.tidewire.replicator.model.schema;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Brings the defaults that different kinds of server print into one form. */
public final class DefaultValues {
    /** Functions that one kind of server prints under another name. */
    private static final Map<String, String> SYNONYMS = Map.ofEntries(
            Map.entry("now", "current_timestamp"),
            Map.entry("curdate", "current_date"),
            Map.entry("curtime", "current_time"),
            Map.entry("ucase", "upper"),
            Map.entry("lcase", "lower"));

    private static final MathContext PRINTED_FLOAT = new MathContext(6);

    /** The forms in which TiDB takes some defaults, each with what it stands for. */
    private static final Map<String, String> REWRITTEN = Map.of(
            "date_formatcurrent_timestamp,%Y-%m-%d %H:%i:%s",
            "current_timestamp", "json_object", "{}", "json_array", "[]");

    private DefaultValues() {}

    /** A column's default, normalized: servers differ in quotes, parentheses, introducers and padding. */
    public static String normalized(TableClauses.ColumnClause column) {
        StringBuilder text = new StringBuilder();
        Tokens in = column.atDefault();
        List<Token> tokens = column.defaultValue();
        if (tokens.isEmpty() || in.sees("NULL")) {
            return "";
        }
        while (!in.atEnd() && in.peek().end() <= tokens.get(tokens.size() - 1).end()) {
            Optional<String> literal = StringLiteral.bytesAt(in);
            if (literal.isPresent()) {
                text.append(literal.get());
            } else if (!in.next().is("(", ")")) {
                String word = in.peek(-1).value().toLowerCase(Locale.ROOT);
                text.append(SYNONYMS.getOrDefault(word, word));
            }
        }
        String value = basicPlane(Table.decode(text.toString())).replaceFirst("[\\x00 ]+$", "");
        // TiDB prints this without quotes even if it is a string, and MariaDB may print it without the column's
        // precision.
        value = REWRITTEN.getOrDefault(value, value);
        if (value.matches("(?i)current_timestamp\\d?")) {
            return column.type().is("date") ? "default current_date" : "default current_timestamp";
        }
        Family family = column.type().family();
        if ((family == Family.DECIMAL || family == Family.FLOATING || family == Family.INTEGER)
                && value.matches("-?\\d+(\\.\\d*)?(e[-+]?\\d+)?")) {
            value = new BigDecimal(value, column.type().is("float") ? PRINTED_FLOAT : MathContext.UNLIMITED)
                    .stripTrailingZeros()
                    .toPlainString();
        }
        return "default " + (family == Family.TEMPORAL ? value.replaceFirst("\\.0+$", "") : value);
    }

    /** Replaces characters outside the Basic Multilingual Plane with ?, as MySQL and MariaDB do in ENUM and SET labels. */
    public static String basicPlane(String text) {
        return text.replaceAll("[^\\x{0}-\\x{FFFF}]", "?");
    }
}
