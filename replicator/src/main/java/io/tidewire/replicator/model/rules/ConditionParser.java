package io.tidewire.replicator.model.rules;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the expression of a --where. */
final class ConditionParser {
    private static final int DEEPEST = 100;
    /** A server reads a longer number as a DOUBLE. */
    private static final int MOST_DIGITS = 65;

    private static final int MOST_DECIMALS = 30;
    private static final Pattern NOT_A_COLUMN = Pattern.compile(
            "AND|OR|XOR|NOT|IS|IN|LIKE|BETWEEN|NULL|SELECT|CASE|INTERVAL|BINARY|(CURRENT|UTC)_(DATE|TIME|TIMESTAMP|USER)|LOCALTIME(STAMP)?|\\d.*");
    private static final Map<String, String> MIRRORED = Map.of("<", ">", "<=", ">=", ">", "<", ">=", "<=");

    private final String text;
    private final Tokens in;

    private ConditionParser(String text) {
        this.text = text;
        in = new Tokens(text, Syntax.DEFAULT);
    }

    static Condition parse(String text) {
        // The lexer takes a quote that is never closed to the end of the text, and would then swallow this semicolon.
        List<Token> tokens = new Tokens(text + "\n;", Syntax.DEFAULT).toList();
        if (tokens.isEmpty() || !tokens.get(tokens.size() - 1).is(";")) {
            throw new IllegalArgumentException("a quote or a comment in the condition is not closed");
        }
        ConditionParser parser = new ConditionParser(text);
        Condition condition = parser.junction(false, 0);
        if (!parser.in.atEnd()) {
            throw parser.unexpected();
        }
        return condition;
    }

    private IllegalArgumentException unexpected() {
        return new IllegalArgumentException((in.atEnd()
                        ? "the condition ends too early"
                        : "Tidewire cannot evaluate the condition from its character "
                                + (in.peek().start() + 1) + " on")
                + ". A condition compares columns with numbers, strings or other columns, and may have IN, BETWEEN, LIKE, IS NULL,"
                + " %, AND, OR and NOT");
    }

    private void expect(String keyword) {
        if (!in.accept(keyword)) {
            throw unexpected();
        }
    }

    private Condition junction(boolean all, int depth) {
        List<Condition> parts = new ArrayList<>();
        do {
            parts.add(all ? negation(depth) : junction(true, depth));
        } while (in.accept(all ? "AND" : "OR"));
        return Condition.Junction.of(all, parts);
    }

    private Condition negation(int depth) {
        if (depth > DEEPEST) {
            throw new IllegalArgumentException("the condition is nested more than " + DEEPEST + " deep");
        }
        if (in.accept("NOT")) {
            return new Condition.Not(negation(depth + 1));
        }
        if (!in.accept("(")) {
            return test();
        }
        Condition inner = junction(false, depth + 1);
        expect(")");
        return inner;
    }

    private Condition test() {
        Condition.Operand left = operand();
        String operator = comparison();
        if (!operator.isEmpty()) {
            Condition.Operand right = operand();
            boolean differs = operator.equals("<>");
            String kept = differs ? "=" : operator;
            return not(
                    differs,
                    left instanceof Condition.Name name
                            ? new Condition.Test(name, kept, List.of(right))
                            : new Condition.Test(column(right), MIRRORED.getOrDefault(kept, kept), List.of(left)));
        }
        Condition.Name name = column(left);
        if (in.accept("IS")) {
            boolean negated = in.accept("NOT");
            expect("NULL");
            return not(negated, new Condition.Test(name, "IS NULL", List.of()));
        }
        return in.peek().is("NOT", "IN", "BETWEEN", "LIKE")
                ? not(in.accept("NOT"), predicate(name))
                : new Condition.Not(new Condition.Test(name, "=", List.of(new Condition.Numeral(BigDecimal.ZERO))));
    }

    private Condition predicate(Condition.Name name) {
        if (in.accept("LIKE")) {
            return new Condition.Test(name, "LIKE", List.of(constant()));
        }
        if (in.accept("BETWEEN")) {
            Condition low = new Condition.Test(name, ">=", List.of(operand()));
            expect("AND");
            return new Condition.Junction(true, List.of(low, new Condition.Test(name, "<=", List.of(operand()))));
        }
        expect("IN");
        expect("(");
        List<Condition.Operand> values = new ArrayList<>();
        do {
            values.add(constant());
        } while (in.accept(","));
        expect(")");
        return new Condition.Test(name, "IN", values);
    }

    private static Condition not(boolean negated, Condition condition) {
        return negated ? new Condition.Not(condition) : condition;
    }

    private static Condition.Name column(Condition.Operand operand) {
        if (operand instanceof Condition.Name name) {
            return name;
        }
        throw new IllegalArgumentException("each test in a condition needs a column");
    }

    private String comparison() {
        if (in.accept("<", ">") || in.accept("!", "=")) {
            return "<>";
        }
        return in.peek().is("<", ">") ? in.next().value() + (in.accept("=") ? "=" : "") : in.accept("=") ? "=" : "";
    }

    private Condition.Operand operand() {
        Token first = in.peek();
        boolean function = in.accept("MOD", "(");
        if (!in.peek().isName()
                || NOT_A_COLUMN.matcher(in.peek().keyword()).matches()
                || first.is("TRUE", "FALSE")
                || in.peek(1).is("(")) {
            if (function) {
                throw unexpected();
            }
            return constant();
        }
        String column = in.next().value();
        if (function) {
            expect(",");
        } else if (!in.accept("%") && !in.accept("MOD")) {
            return new Condition.Name(column, 0);
        }
        if (!in.peek().keyword().matches("[1-9]\\d{0,17}")) {
            throw unexpected();
        }
        Condition.Name remainder =
                new Condition.Name(column, Long.parseLong(in.next().value()));
        if (function) {
            expect(")");
        }
        return remainder;
    }

    private Condition.Operand constant() {
        if (in.peek().type() == Token.Type.STRING) {
            return new Condition.Text(in.next().value());
        }
        if (in.peek().is("TRUE", "FALSE")) {
            return new Condition.Numeral(in.next().is("TRUE") ? BigDecimal.ONE : BigDecimal.ZERO);
        }
        Matcher number = Pattern.compile("[-+]?(\\d{1," + MOST_DIGITS + "}(\\.\\d{1," + MOST_DECIMALS + "})?|\\.\\d{1,"
                        + MOST_DECIMALS + "})(?![\\w.$])")
                .matcher(text)
                .region(in.peek().start(), text.length());
        if (!number.lookingAt() || new BigDecimal(number.group()).precision() > MOST_DIGITS) {
            throw unexpected();
        }
        while (!in.atEnd() && in.peek().start() < number.end()) {
            in.next();
        }
        return new Condition.Numeral(new BigDecimal(number.group()));
    }
}
