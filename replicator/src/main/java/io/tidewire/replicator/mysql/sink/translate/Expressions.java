package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites the expression of a generated column, a functional index or a check into functions that the target takes there. */
public final class Expressions {
    /** The most that TiDB's regular expressions count. */
    private static final int LONGEST_REPEAT = 1_000;

    private final Flavor source;
    private final Flavor target;
    private final Function<List<Token>, String> text;
    private final boolean inIndex;

    /** {@code text} gives the SQL of some tokens. */
    public Expressions(Flavor source, Flavor target, Function<List<Token>, String> text, boolean inIndex) {
        this.source = source;
        this.target = target;
        this.text = text;
        this.inIndex = inIndex;
    }

    /** Consumes the rest of the cursor. */
    public String rewrite(Tokens in) {
        StringBuilder out = new StringBuilder();
        List<Token> plain = new ArrayList<>();
        while (!in.atEnd()) {
            Tokens ahead = in.copy();
            Token name = ahead.next();
            Optional<String> call = ahead.sees("(") ? call(name.keyword(), ahead) : Optional.empty();
            if (call.isPresent()) {
                out.append(text.apply(plain)).append(call.get());
                plain.clear();
                in.next();
                in.skip();
            } else {
                plain.add(in.next());
            }
        }
        return out + text.apply(plain);
    }

    private Optional<String> call(String function, Tokens at) {
        if (function.equals("JSON_VALUE") && !source.isSameKind(target)) {
            return jsonValue(at.group().items());
        }
        boolean refused = function.equals("NULLIF") || (inIndex && function.matches("IF|IFNULL|COALESCE|ISNULL"));
        if (!refused || !target.has(Quirk.FEW_FUNCTIONS_IN_DEFINITIONS)) {
            return Optional.empty();
        }
        List<String> of = at.group().items().stream()
                .map(argument -> "(" + rewrite(argument) + ")")
                .toList();
        String last = of.get(of.size() - 1);
        return Optional.of(
                switch (function) {
                    case "NULLIF" -> cases(List.of(of.get(0) + " = " + last + " THEN NULL"), of.get(0));
                    case "IF" -> cases(List.of(of.get(0) + " THEN " + of.get(1)), last);
                    case "ISNULL" -> "(" + last + " IS NULL)";
                    default ->
                        cases(
                                of.stream()
                                        .map(value -> value + " IS NOT NULL THEN " + value)
                                        .toList(),
                                "NULL");
                });
    }

    private static String cases(List<String> branches, String otherwise) {
        return "(CASE WHEN " + String.join(" WHEN ", branches) + " ELSE " + otherwise + " END)";
    }

    /** Empty for a form that is left to the target, such as one with ON ERROR, or one that returns a date. */
    private Optional<String> jsonValue(List<Tokens> arguments) {
        if (arguments.size() != 2 || arguments.get(1).has("ON")) {
            return Optional.empty();
        }
        Tokens rest = arguments.get(1);
        String path = text.apply(TableClauses.passed(rest, in -> {
            while (!in.atEnd() && !in.sees("RETURNING")) {
                in.skip();
            }
        }));
        String value = "JSON_EXTRACT(" + rewrite(arguments.get(0)) + ", " + path + ")";
        String type = "JSON_TYPE(" + value + ")";
        String unquoted = "JSON_UNQUOTE(" + value + ")";
        if (!source.has(Feature.NATIVE_JSON)) {
            // MariaDB's gives only scalars, and a boolean as a digit.
            return Optional.of(cases(
                    List.of(
                            type + " IN ('NULL', 'OBJECT', 'ARRAY') THEN NULL",
                            type + " = 'BOOLEAN' THEN " + cases(List.of(unquoted + " = 'true' THEN '1'"), "'0'")),
                    unquoted));
        }
        String returning = rest.accept("RETURNING") ? text.apply(rest.toList()) : "CHAR(512)";
        Matcher length = Pattern.compile("(?i)CHAR ?\\((\\d+)\\).*").matcher(returning);
        if (length.matches()) {
            // MySQL's gives NULL for a value that is too long.
            int most = Integer.parseInt(length.group(1));
            return Optional.of(cases(
                    List.of(type + " = 'NULL'"
                            + (most < LONGEST_REPEAT ? " OR " + unquoted + " REGEXP '(?s)^.{" + (most + 1) + "}'" : "")
                            + " THEN NULL"),
                    "CAST(" + unquoted + " AS CHAR(" + most + ")) COLLATE utf8mb4_bin"));
        }
        if (!returning.matches("(?i)(UN)?SIGNED.*|DECIMAL.*|DOUBLE")) {
            return Optional.empty();
        }
        String sign = returning.matches("(?i)UNSIGNED.*") ? "" : "-?";
        String fraction = returning.matches("(?i)(UN)?SIGNED.*") ? "" : "([.][0-9]+)?";
        return Optional.of(cases(
                List.of(
                        type + " IN ('DOUBLE', 'BOOLEAN') THEN CAST(" + value + " AS " + returning + ")",
                        unquoted + " REGEXP '^" + sign + "[0-9]+" + fraction + "$' THEN CAST(" + unquoted + " AS "
                                + returning + ")"),
                "NULL"));
    }
}
