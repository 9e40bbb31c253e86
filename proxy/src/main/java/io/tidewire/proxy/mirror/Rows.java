package io.tidewire.proxy.mirror;

import io.tidewire.proxy.wire.ResultCapture;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values of a result, in a form that is the same on every kind of server. */
record Rows(int columns, List<List<String>> values) {
    /** Sums of floating-point numbers depend on the order in which they are added. */
    private static final MathContext DOUBLE_DIGITS = new MathContext(12);

    private static final MathContext FLOAT_DIGITS = new MathContext(6);

    static Rows of(ResultCapture result) {
        List<ResultCapture.Kind> kinds = result.kinds();
        return new Rows(
                kinds.size(),
                result.rows().stream()
                        .map(row -> IntStream.range(0, kinds.size())
                                .mapToObj(i -> canonical(row.get(i), kinds.get(i)))
                                .toList())
                        .toList());
    }

    private static String canonical(@Nullable String value, ResultCapture.Kind kind) {
        if (value == null) {
            return "";
        }
        return "="
                + switch (kind) {
                    case FLOAT, DOUBLE ->
                        new BigDecimal(value)
                                .round(kind == ResultCapture.Kind.FLOAT ? FLOAT_DIGITS : DOUBLE_DIGITS)
                                .stripTrailingZeros()
                                .toPlainString();
                    case EXACT_NUMBER, OTHER -> value;
                };
    }

    private static <T> Map<T, Long> counted(Stream<T> items) {
        return items.collect(Collectors.groupingBy(item -> item, Collectors.counting()));
    }

    /** How the target's rows differ from these, without any value. Empty if they do not. */
    Optional<String> difference(Rows target, boolean ordered) {
        if (equals(target)) {
            return Optional.empty();
        } else if (columns != target.columns) {
            return Optional.of("the source gives " + columns + " columns, and the target " + target.columns);
        } else if (values.size() != target.values.size()) {
            return Optional.of("the source gives " + (values.size() > target.values.size() ? "more" : "fewer")
                    + " rows than the target");
        } else if (counted(values.stream()).equals(counted(target.values.stream()))) {
            return Optional.of("the rows come in another order").filter(any -> ordered);
        }
        return Optional.of(IntStream.range(0, columns)
                .filter(i -> !counted(values.stream().map(row -> row.get(i)))
                        .equals(counted(target.values.stream().map(row -> row.get(i)))))
                .mapToObj(i -> "column " + (i + 1) + " has other values")
                .findFirst()
                .orElse("the rows differ"));
    }
}
