package io.tidewire.replicator.model.schema;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column as information_schema describes it. Text that does not apply is empty.
 *
 * @param type the bare type, such as varchar
 * @param declared the whole type, such as int(10) unsigned
 * @param octets the most bytes that a string type holds
 * @param scale the digits after the point, of a number or a second
 * @param extra the EXTRA attributes, in lower case
 * @param expression what a generated column is computed from
 */
public record Column(
        String name,
        String type,
        Family family,
        String declared,
        boolean nullable,
        long octets,
        int precision,
        int scale,
        String charset,
        String collation,
        String extra,
        String expression) {
    /** A number that underflows to -0 in a FLOAT. MariaDB has no other way to accept or print that value. */
    public static final String UNDERFLOW = "-1e-300";

    private static final int SHOWN_BYTES = 200;
    private static final Pattern LENGTH = Pattern.compile("\\((\\d+)\\)");

    /** The same column in another type. {@code otherDeclared} counts only if the bare type differs. */
    public Column as(String otherType, String otherDeclared, long otherOctets, String otherCollation) {
        return new Column(
                name,
                otherType,
                Family.of(otherType),
                otherType.equals(type) ? declared : otherDeclared,
                nullable,
                otherOctets,
                precision,
                scale,
                Collations.charsetOf(otherCollation),
                otherCollation,
                extra,
                expression);
    }

    public Column named(String other) {
        return new Column(
                other,
                type,
                family,
                declared,
                nullable,
                octets,
                precision,
                scale,
                charset,
                collation,
                extra,
                expression);
    }

    /** The same column, not generated. */
    public Column plain() {
        return new Column(name, type, family, declared, nullable, octets, precision, scale, charset, collation, "", "");
    }

    /** The length of a CHAR or VARCHAR in characters. If the declared type does not show it, this is an upper bound. */
    public long length() {
        Matcher digits = LENGTH.matcher(declared);
        return !type.endsWith("char") ? 0 : digits.find() ? Long.parseLong(digits.group(1)) : octets;
    }

    /** Whether it is one of MariaDB's UUID, INET4 and INET6. */
    public boolean isAddress() {
        return type.matches("uuid|inet[46]");
    }

    public boolean unsigned() {
        return family != Family.ENUM && family != Family.SET && declared.contains("unsigned");
    }

    /** The largest value of an integer column. */
    public BigInteger largestInteger() {
        int bytes = List.of("tinyint", "smallint", "mediumint", "int").indexOf(type) + 1;
        return BigInteger.ONE
                .shiftLeft(8 * (bytes == 0 ? Long.BYTES : bytes) - (unsigned() ? 0 : 1))
                .subtract(BigInteger.ONE);
    }

    public boolean generated() {
        return !expression.isEmpty();
    }

    public boolean virtual() {
        return generated() && extra.contains("virtual");
    }

    /** Whether it has ON UPDATE CURRENT_TIMESTAMP. */
    public boolean updatesItself() {
        return extra.contains("on update");
    }

    /** The labels of an ENUM or SET. MySQL and MariaDB show a character outside the basic plane as ?. */
    public List<String> labels() {
        return new Tokens(declared, Syntax.DEFAULT)
                .toList().stream()
                        .filter(token -> token.type() == Token.Type.STRING)
                        .map(Token::value)
                        .toList();
    }

    /** Whether a value, in the form that {@link Row} describes, is the floating-point -0. */
    public boolean isNegativeZero(@Nullable Object value) {
        if (family != Family.FLOATING || !(value instanceof byte[] bytes) || bytes[0] != '-') {
            return false;
        }
        double number = Double.parseDouble(new String(bytes, US_ASCII));
        return type.equals("float") ? (float) number == 0 : number == 0;
    }

    /** Whether it is a FLOAT(M,D) or DOUBLE(M,D), which rounds what it is given. */
    public boolean isScaled() {
        return family == Family.FLOATING && declared.contains(",");
    }

    /** Rounds a FLOAT(M,D) or DOUBLE(M,D) value to what clients read, which is the value that TiDB stores. */
    public byte[] asShown(byte[] value) {
        double number = Double.parseDouble(new String(value, US_ASCII));
        return number == 0
                ? value
                : Double.toString(fitted(new BigDecimal(number)
                                .setScale(scale, RoundingMode.HALF_EVEN)
                                .doubleValue()))
                        .getBytes(US_ASCII);
    }

    /** Whether MySQL and MariaDB would round a value. An ALTER that adds a scale leaves the old digits in place. */
    public boolean wouldRound(byte[] value) {
        double number = fitted(Double.parseDouble(new String(value, US_ASCII)));
        double unit = Math.pow(10, scale);
        return fitted(Math.floor(number) + Math.rint((number - Math.floor(number)) * unit) / unit) != number;
    }

    private double fitted(double number) {
        return type.equals("float") ? (float) number : number;
    }

    /** Whether this value of an ENUM reads as the empty string. */
    public boolean hasEmptyLabel(byte[] value) {
        int index = Integer.parseInt(new String(value, US_ASCII));
        return mayHaveEmptyLabel() && (index == 0 || labels().get(index - 1).isEmpty());
    }

    public boolean mayHaveEmptyLabel() {
        return declared.contains("(''") || declared.contains(",''");
    }

    /** The column and a value for a message, such as id=7. The value is in the form of {@link Row}, and is shortened if long. */
    public String show(byte @Nullable [] value) {
        if (value == null) {
            return name + "=NULL";
        }
        byte[] head = Arrays.copyOf(value, Math.min(value.length, SHOWN_BYTES));
        String text = new String(head, UTF_8);
        boolean readable =
                family != Family.OPAQUE && text.chars().noneMatch(c -> Character.isISOControl(c) || c == 0xFFFD);
        boolean string = family == Family.TEXT || family == Family.BINARY || family == Family.TEMPORAL;
        return name + "=" + (!readable ? Sql.hex(head) : string ? Sql.text(text) : text)
                + (head.length < value.length ? "..." : "");
    }

    /** A value of a key column as a literal of MySQL or MariaDB, in ASCII. It has the form that {@link Row} describes. */
    public String literal(byte[] value) {
        return switch (family) {
            case INTEGER, DECIMAL, BIT, YEAR, ENUM -> new BigDecimal(new String(value, US_ASCII)).toPlainString();
            case TEMPORAL -> Sql.text(new String(value, US_ASCII));
            case TEXT -> "_" + charset + " " + Sql.hex(value);
            default -> Sql.hex(value);
        };
    }

    /** The expression that selects the exact value. A plain SELECT rounds a FLOAT, and prints labels and addresses as text. */
    public String exactly() {
        String quoted = Sql.name(name);
        return switch (family) {
            case FLOATING ->
                type.equals("float")
                        ? "IF(%1$s=0 AND ATAN2(%1$s,-1)<0,%2$s,%1$s*1e0)".formatted(quoted, UNDERFLOW)
                        : quoted + "*1e0";
            case BIT, ENUM, SET, YEAR -> "CAST(" + quoted + " AS UNSIGNED)";
            case INTEGER, DECIMAL -> declared.contains("zerofill") ? quoted + "+0" : quoted;
            case OPAQUE -> isAddress() ? "CAST(" + quoted + " AS BINARY)" : quoted;
            default -> quoted;
        };
    }
}
