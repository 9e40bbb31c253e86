package io.tidewire.replicator.model.rules;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Sql;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;

/** The expression of a --where. It has only forms that Tidewire can evaluate exactly as the source does. */
public sealed interface Condition {
    /** The condition as SQL, written anew from its parts, so that nothing else of the user's text reaches a server. */
    String sql();

    /** The names of the columns that it reads. */
    Stream<String> columns();

    /** One side of a comparison. */
    sealed interface Operand {
        String sql();
    }

    /** A column, or with a {@code divisor} other than 0 the remainder of its division. */
    record Name(String column, long divisor) implements Operand {
        @Override
        public String sql() {
            return Sql.name(column) + (divisor == 0 ? "" : " % " + divisor);
        }
    }

    /** A number without an exponent. */
    record Numeral(BigDecimal value) implements Operand {
        @Override
        public String sql() {
            return value.toPlainString();
        }
    }

    /** A string, which may stand for a date. */
    record Text(String value) implements Operand {
        @Override
        public String sql() {
            return Sql.text(value);
        }
    }

    /** A test of one column. {@code operator} is =, &lt;, &lt;=, &gt;, &gt;=, LIKE, IN or IS NULL. */
    record Test(Name left, String operator, List<Operand> right) implements Condition {
        @Override
        public String sql() {
            return left.sql() + " " + rest();
        }

        /** All that follows the column. */
        public String rest() {
            String list = right.stream().map(Operand::sql).collect(joining(", "));
            return (operator + " " + (operator.equals("IN") ? "(" + list + ")" : list)).strip();
        }

        @Override
        public Stream<String> columns() {
            return Stream.concat(Stream.of(left), right.stream())
                    .filter(Name.class::isInstance)
                    .map(name -> ((Name) name).column());
        }
    }

    /** The negation, which leaves NULL as it is. */
    record Not(Condition inner) implements Condition {
        @Override
        public String sql() {
            return "(NOT (" + inner.sql() + "))";
        }

        @Override
        public Stream<String> columns() {
            return inner.columns();
        }
    }

    /** Conditions joined by AND if {@code all} is set, and otherwise by OR. */
    record Junction(boolean all, List<Condition> parts) implements Condition {
        static Condition of(boolean all, List<Condition> parts) {
            return parts.size() == 1 ? parts.get(0) : new Junction(all, parts);
        }

        @Override
        public String sql() {
            return parts.stream().map(Condition::sql).collect(joining(all ? " AND " : " OR ", "(", ")"));
        }

        @Override
        public Stream<String> columns() {
            return parts.stream().flatMap(Condition::columns);
        }
    }
}
