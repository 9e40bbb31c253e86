package io.tidewire.replicator.mysql.source.filter;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.rules.Condition;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Family;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntBiFunction;
import java.util.regex.Pattern;

/** Compares numbers, dates and bytes, none of which has a collation. Values have the form that {@link Row} describes. */
final class Comparisons {
    private static final String MIDNIGHT = "0000-00-00 00:00:00.000000";
    private static final Pattern MOMENT =
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d( ([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?)?");

    private Comparisons() {}

    /** Whether the sign of a comparison satisfies an operator. */
    static IntPredicate accepting(String operator) {
        boolean below = operator.startsWith("<");
        boolean above = operator.startsWith(">");
        boolean equal = !operator.equals("<") && !operator.equals(">");
        return sign -> sign == 0 ? equal : sign < 0 ? below : above;
    }

    /** Empty unless the constants have the column's kind of value. */
    static Optional<Predicate<byte[]>> withConstants(Condition.Test test, Column column) {
        if (test.operator().equals("LIKE")) {
            return Optional.empty();
        }
        if (isExact(column)) {
            return compare(test, exact(test.left()), Comparisons::number, Comparator.naturalOrder());
        }
        if (column.family() == Family.FLOATING && !column.isScaled()) {
            boolean single = column.type().equals("float");
            // Adding 0 turns -0 into 0.
            return compare(
                    test,
                    value -> (single ? (float) Double.parseDouble(ascii(value)) : Double.parseDouble(ascii(value)))
                            + 0.0,
                    operand -> number(operand).map(BigDecimal::doubleValue),
                    Comparator.<Double>naturalOrder());
        }
        if (isDate(column)) {
            return compare(
                    test,
                    value -> moment(ascii(value)),
                    operand ->
                            text(operand).filter(text -> isMoment(text, column)).map(Comparisons::moment),
                    String::compareTo);
        }
        return column.family() == Family.BINARY
                ? compare(
                        test,
                        value -> value,
                        operand -> text(operand).map(text -> text.getBytes(UTF_8)),
                        Arrays::compareUnsigned)
                : Optional.empty();
    }

    /** The order of two columns' values. Empty unless they have one kind of value. */
    static Optional<ToIntBiFunction<byte[], byte[]>> between(
            Condition.Name leftName, Column left, Condition.Name rightName, Column right) {
        if (isExact(left) && isExact(right)) {
            return Optional.of((one, other) ->
                    exact(leftName).apply(one).compareTo(exact(rightName).apply(other)));
        }
        return isDate(left) && left.type().equals(right.type())
                ? Optional.of((one, other) -> moment(ascii(one)).compareTo(moment(ascii(other))))
                : Optional.empty();
    }

    private static <T> Optional<Predicate<byte[]>> compare(
            Condition.Test test,
            Function<byte[], T> read,
            Function<Condition.Operand, Optional<T>> constant,
            Comparator<T> order) {
        List<T> constants = test.right().stream()
                .flatMap(operand -> constant.apply(operand).stream())
                .sorted(order)
                .toList();
        if (constants.size() < test.right().size()) {
            return Optional.empty();
        }
        IntPredicate accepts = accepting(test.operator());
        return Optional.of(
                constants.size() > 1
                        ? value -> Collections.binarySearch(constants, read.apply(value), order) >= 0
                        : value -> accepts.test(order.compare(read.apply(value), constants.get(0))));
    }

    private static boolean isExact(Column column) {
        return column.family() == Family.INTEGER || column.family() == Family.DECIMAL;
    }

    private static boolean isDate(Column column) {
        return column.family() == Family.TEMPORAL && !column.type().equals("time");
    }

    private static Function<byte[], BigDecimal> exact(Condition.Name name) {
        Function<byte[], BigDecimal> whole = value -> new BigDecimal(ascii(value));
        return name.divisor() == 0
                ? whole
                : whole.andThen(number -> number.remainder(BigDecimal.valueOf(name.divisor())));
    }

    private static Optional<BigDecimal> number(Condition.Operand operand) {
        return operand instanceof Condition.Numeral number ? Optional.of(number.value()) : Optional.empty();
    }

    static Optional<String> text(Condition.Operand operand) {
        return operand instanceof Condition.Text text ? Optional.of(text.value()) : Optional.empty();
    }

    /** Servers differ in how they round a constant to a column's precision, so it may have no more than the column. */
    private static boolean isMoment(String text, Column column) {
        int longest = column.type().equals("date") ? 10 : column.scale() == 0 ? 19 : 20 + column.scale();
        try {
            return MOMENT.matcher(text).matches()
                    && text.length() <= longest
                    && java.time.LocalDate.parse(text.substring(0, 10)).getYear() > 0;
        } catch (java.time.format.DateTimeParseException noSuchDay) {
            return false;
        }
    }

    private static String moment(String text) {
        return text + MIDNIGHT.substring(text.length());
    }

    private static String ascii(byte[] value) {
        return new String(value, US_ASCII);
    }
}
