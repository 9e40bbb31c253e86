package io.tidewire.replicator.mysql.sink.translate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.ColumnType;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.StringLiteral;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.stop.StopCode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a column's default for the target, or leaves the default out and records that in the mapping. */
final class Defaults {
    private static final Pattern CONSTANT = Pattern.compile("(?i)[-+]? ?[\\d.]+(e[-+]?\\d+)?|TRUE|FALSE");
    private static final Pattern BITS = Pattern.compile("(?i)b'([01]*)'|0b([01]+)");
    private static final Pattern NOW =
            Pattern.compile("(?i)(CURRENT_TIMESTAMP|NOW|LOCALTIME|LOCALTIMESTAMP) ?(\\( ?\\d? ?\\))?");

    /** TiDB takes no literal as the default of a TEXT or JSON column, but these functions. */
    private static final Map<String, String> EMPTY_JSON = Map.of("{}", "JSON_OBJECT()", "[]", "JSON_ARRAY()");

    /**
     * A translated default.
     *
     * @param clause DEFAULT and its value, or empty
     * @param fillsLikeSource whether adding the column should give old rows the same value on both servers
     * @param test a condition that shows whether the old rows got that value, or empty
     */
    record Default(String clause, boolean fillsLikeSource, String test) {
        Default(String clause, boolean fillsLikeSource) {
            this(clause, fillsLikeSource, "");
        }
    }

    private final Draft draft;
    private final String column;
    private final ColumnType type;
    private final Constants constants;
    private final String collation;
    private final String targetType;

    /** {@code type} and {@code collation} are the source's. {@code targetType} is SQL for the target. */
    Defaults(Draft draft, String column, ColumnType type, String collation, String targetType) {
        constants = new Constants(type, collation);
        this.draft = draft;
        this.column = column;
        this.type = type;
        this.collation = collation;
        this.targetType = targetType;
    }

    /** Translates the default that starts at the cursor {@code at}, which is null if the column has no default. */
    Default of(@Nullable Tokens at) {
        draft.removeMark(TableMapping.Kind.DEFAULT_LEFT_OUT, column);
        if (at == null || isIgnored(at)) {
            return new Default("", true);
        }
        Tokens in = at.sees("(") ? at.copy().group() : at.copy();
        while (in.sees("(")
                && in.copy().group().toList().size() + 2 == in.toList().size()) {
            in = in.group();
        }
        List<Token> tokens = at.sees("(") ? in.toList() : TableClauses.takeValue(in.copy());
        String text = draft.text(tokens);
        Tokens rest = in.copy();
        Optional<String> bytes = StringLiteral.bytesAt(rest);
        if (bytes.isPresent()
                && rest.peek(-1).end() == tokens.get(tokens.size() - 1).end()) {
            boolean quoted = tokens.stream().noneMatch(token -> token.keyword().matches("X|0X.*"));
            // A TIMESTAMP's text may have been moved into another time zone.
            String value = type.family() == Family.TEMPORAL && tokens.size() == 1 && quoted
                    ? new Tokens(text, Syntax.DEFAULT).next().value()
                    : collation.isEmpty() ? bytes.get() : inUtf8(draft, tokens, bytes.get(), collation);
            return constant(new Constants.Given(quoted ? Constants.Form.STRING : Constants.Form.HEX, value), text);
        }
        if (text.equalsIgnoreCase("NULL")) {
            return new Default("DEFAULT NULL", true);
        }
        if (NOW.matcher(text).matches() && type.type().matches("datetime|timestamp")) {
            return now(text);
        }
        if (text.matches("(?i)(CURRENT_TIMESTAMP|NOW) ?(\\( ?\\))?")
                && !draft.target.has(Feature.ANY_DEFAULT)
                && type.type().matches("date|(var)?char")) {
            return expression(type.is("date") ? "CURRENT_DATE" : "DATE_FORMAT(NOW(), '%Y-%m-%d %H:%i:%s')");
        }
        Matcher bits = BITS.matcher(text);
        if (bits.matches()) {
            return constant(
                    new Constants.Given(Constants.Form.BITS, requireNonNullElse(bits.group(1), bits.group(2))), text);
        }
        if (text.startsWith("'") && tokens.size() == 1) { // a number that was moved into another time zone
            return constant(
                    new Constants.Given(
                            Constants.Form.STRING,
                            new Tokens(text, Syntax.DEFAULT).next().value()),
                    text);
        }
        if (!CONSTANT.matcher(text).matches()) {
            return expression(text);
        }
        String number =
                text.equalsIgnoreCase("TRUE") ? "1" : text.equalsIgnoreCase("FALSE") ? "0" : text.replace(" ", "");
        return constant(new Constants.Given(Constants.Form.NUMBER, number), text);
    }

    private boolean isIgnored(Tokens at) {
        return draft.source.has(Quirk.DROPS_LITERAL_BLOB_DEFAULT)
                && type.type().matches("\\w*(text|blob)|json")
                && !at.sees("(");
    }

    /** DEFAULT CURRENT_TIMESTAMP. Old rows have to get the time at which the source's session ran the statement. */
    Default now(String written) {
        long scale = type.number(0);
        String digits = written.replaceAll("\\D", "");
        if (Long.parseLong("0" + digits) != scale
                && (!digits.isEmpty() || !draft.source.has(Quirk.NOW_TAKES_COLUMN_PRECISION))) {
            return draft.target.has(Feature.ANY_DEFAULT)
                    ? expression(written)
                    : clockInOtherDigits(digits.isEmpty() || digits.equals("0"));
        }
        BigDecimal time = BigDecimal.valueOf(draft.statement.settings().epochMicros(), 6)
                .setScale((int) scale, RoundingMode.DOWN);
        return new Default(
                "DEFAULT CURRENT_TIMESTAMP" + (scale == 0 ? "" : "(" + scale + ")"),
                true,
                Sql.name(column) + " = FROM_UNIXTIME(" + time.toPlainString() + ")");
    }

    /** TiDB's CURRENT_TIMESTAMP has to have its column's digits. It formats whole seconds, but for a TIMESTAMP only once. */
    private Default clockInOtherDigits(boolean wholeSeconds) {
        return wholeSeconds && type.is("datetime")
                ? expression("DATE_FORMAT(NOW(), '%Y-%m-%d %H:%i:%s')")
                : new Default("DEFAULT CURRENT_TIMESTAMP(" + type.number(0) + ")", false);
    }

    private boolean isLarge() {
        return targetType.matches("(?is)(\\w*(text|blob)|json)\\b.*");
    }

    private Default constant(Constants.Given given, String written) {
        Optional<String> known = constants.valueOf(given);
        if (known.isEmpty()) {
            draft.uncertainDefault(column);
        }
        Family family = type.family();
        String value = known.orElse(given.text());
        boolean binary = family == Family.BINARY || collation.equals("binary");
        String stored = known.isPresent() ? "x" + HexFormat.of().formatHex(value.getBytes(ISO_8859_1)) : "";
        if (draft.target.has(Quirk.DEFAULT_KEPT_AS_TEXT)
                && binary
                && !Table.encode(Table.decode(value)).equals(value)) {
            return leaveOut(stored, draft.target + " keeps a default as UTF-8 text");
        }
        if (!draft.target.has(Feature.ANY_DEFAULT) && isLarge()) {
            if (!binary && EMPTY_JSON.containsKey(value)) {
                return new Default("DEFAULT (" + EMPTY_JSON.get(value) + ")", false);
            }
            return leaveOut(stored, draft.target + " allows no default for this type");
        }
        String text = known.isEmpty()
                ? written
                : switch (family) {
                    case INTEGER, DECIMAL, FLOATING -> value;
                    case BIT -> "b'" + new BigInteger(value).toString(2) + "'";
                    default ->
                        binary && !value.matches("[ -~]*") ? Sql.hex(value.getBytes(ISO_8859_1)) : quote(draft, value);
                };
        return new Default(
                "DEFAULT " + (isLarge() ? "(" + text + ")" : text),
                known.isPresent(),
                known.map(certain -> constants.test(column, certain)).orElse(""));
    }

    private Default expression(String text) {
        String clause = "DEFAULT (" + text + ")";
        if (!draft.target.has(Feature.ANY_DEFAULT) && type.is("timestamp")) {
            return leaveOut("", draft.target + " would compute it only once");
        }
        if (!draft.target.has(Feature.ANY_DEFAULT)
                && draft.dialect
                        .trials()
                        .run(draft.statement, List.of("c " + targetType + " " + clause))
                        .refusal()
                        .isPresent()) {
            return leaveOut("", draft.target + " refuses its expression");
        }
        return new Default(clause, false);
    }

    private Default leaveOut(String stored, String reason) {
        draft.marks.add(TableMapping.Difference.ofColumn(TableMapping.Kind.DEFAULT_LEFT_OUT, column, stored));
        draft.remark("the default of column " + column + " is left out, as " + reason);
        return new Default("", false);
    }

    /** A label of an ENUM or SET. A hexadecimal label is in the column's own character set. */
    static String label(Draft draft, List<Token> tokens, String collation) {
        String text = draft.text(tokens);
        if (collation.equals("binary") || (tokens.size() == 1 && tokens.get(0).type() == Token.Type.STRING)) {
            return text;
        }
        return StringLiteral.bytesAt(new Tokens(text, Syntax.DEFAULT))
                .map(bytes -> quote(draft, inUtf8(draft, tokens, bytes, collation)))
                .orElse(text);
    }

    private static String inUtf8(Draft draft, List<Token> literal, String bytes, String collation) {
        Token first = literal.get(0);
        if (first.type() == Token.Type.STRING || collation.equals("binary")) {
            return bytes;
        }
        String charset = first.keyword().startsWith("_") && !first.is("_binary")
                ? Collations.canonical(first.value().substring(1))
                : Collations.charsetOf(collation);
        return new String(
                draft.statement
                        .dialect()
                        .toUtf8(charset)
                        .apply(bytes.getBytes(ISO_8859_1))
                        .orElseThrow(() -> new TableStop(
                                StopCode.VALUE_UNSUPPORTED,
                                draft.table,
                                "a default or label is not valid text in " + charset + ".")),
                ISO_8859_1);
    }

    private static String quote(Draft draft, String bytes) {
        return draft.statement.settings().noBackslashEscapes() ? "'" + bytes.replace("'", "''") + "'" : Sql.text(bytes);
    }
}
