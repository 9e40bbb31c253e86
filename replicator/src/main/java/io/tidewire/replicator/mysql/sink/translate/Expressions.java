package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites an expression of a definition into functions that the target takes there, and that give the source's results. */
public final class Expressions {
    /** The most that TiDB's regular expressions count. */
    private static final int LONGEST_REPEAT = 1_000;

    /** Where an expression stands. A check counts as a column. */
    public enum Place {
        COLUMN,
        INDEX,
        VIEW
    }

    private final Flavor source;
    private final Flavor target;
    private final TypeMapper types;
    private final Collations sourceCollations;
    private final Function<List<Token>, String> text;
    private final Place place;

    /** {@code text} gives the SQL of some tokens. */
    Expressions(TargetDialect dialect, Collations sourceCollations, Function<List<Token>, String> text, Place place) {
        source = dialect.source();
        target = dialect.target();
        types = dialect.typeMapper();
        this.sourceCollations = sourceCollations;
        this.text = text;
        this.place = place;
    }

    /** For SQL as the source prints it. */
    public static String rewrite(TargetDialect dialect, Collations sourceCollations, String sql, Place place) {
        Tokens in = new Tokens(sql, Syntax.DEFAULT);
        return new Expressions(dialect, sourceCollations, new SqlEditor(sql, in.copy())::text, place).rewrite(in);
    }

    /** Whether a statement that defines a view has anything to rewrite. */
    public static boolean changesView(TargetDialect dialect, SourceStatement view) {
        SqlEditor editor = new SqlEditor(view);
        return !new Expressions(dialect, view.dialect().collations(), editor::text, Place.VIEW)
                .rewrite(view.classified().tokens())
                .equals(editor.render());
    }

    /** Consumes the rest of the cursor. */
    String rewrite(Tokens in) {
        StringBuilder out = new StringBuilder();
        List<Token> plain = new ArrayList<>();
        while (!in.atEnd()) {
            Tokens ahead = in.copy();
            Token name = ahead.next();
            Optional<String> call = ahead.sees("(") ? call(name.keyword(), ahead) : Optional.empty();
            if (call.isPresent()) {
                out.append(text.apply(plain))
                        .append(!plain.isEmpty() && plain.get(plain.size() - 1).isName() ? " " : "")
                        .append(call.get());
                plain.clear();
                in.next();
                in.skip();
                out.append(in.peek().isName() ? " " : "");
            } else {
                plain.add(in.next());
            }
        }
        return out + text.apply(plain);
    }

    /** See {@link Quirk#CAST_TO_TEXT_DIFFERS}. The cursor is at the arguments. */
    private Optional<String> cast(Tokens at, String separator) {
        Tokens in = at.group();
        Tokens value = in.copy();
        if (!in.seek(separator) || !in.peek().is("CHAR", "BINARY") || in.has("ARRAY")) {
            return Optional.empty();
        }
        String operand = rewrite(value.until(separator));
        boolean binary = in.next().is("BINARY");
        String length = in.sees("(") ? text.apply(TableClauses.passed(in, Tokens::skip)) : "";
        String charset = in.acceptCharset() ? Collations.canonical(in.next().value()) : binary ? "binary" : "utf8mb4";
        if (place == Place.VIEW) {
            return Optional.of(
                            "CONVERT(" + operand + " USING " + (charset.equals("binary") ? charset : "utf8mb4") + ")")
                    .filter(any -> length.isEmpty());
        }
        return sourceCollations
                .defaultOf(charset)
                .filter(collation -> Collations.ignoresCase(collation) && !at.sees("COLLATE"))
                .map(types::collation)
                .map(collation -> "CAST(" + operand + " AS CHAR" + length + " CHARSET "
                        + Collations.charsetOf(target.collationName(collation)) + ") COLLATE "
                        + target.collationName(collation));
    }

    private Optional<String> call(String function, Tokens at) {
        if (function.matches("CAST|CONVERT") && target.has(Quirk.CAST_TO_TEXT_DIFFERS)) {
            return cast(at, function.equals("CAST") ? "AS" : ",");
        }
        if (function.equals("JSON_VALUE") && !source.isSameKind(target)) {
            return jsonValue(at.group().items());
        }
        boolean refused = (place != Place.VIEW && function.equals("NULLIF"))
                || (place == Place.INDEX && function.matches("IF|IFNULL|COALESCE|ISNULL"));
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
        String path = text.apply(rest.until("RETURNING").toList());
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
        String returning = rest.seek("RETURNING") ? text.apply(rest.toList()) : "CHAR(512)";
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
