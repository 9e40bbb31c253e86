package io.tidewire.replicator.migration.findings;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Expression;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Partitioning;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.translate.Expressions;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Compares a table as the source prints it with the table that the target has, or is going to have. */
final class TableFindings {
    private final Flavor from;
    private final Flavor to;
    private final UnaryOperator<String> rewrite;
    private final TableName name;
    private final String alter;
    private final PrintedTable source;
    private final PrintedTable target;
    private final List<Finding> found = new ArrayList<>();

    /** {@code name} is the source's name for the table. */
    TableFindings(
            TargetDialect dialect,
            StatementParser parser,
            TableName name,
            TableName onTarget,
            PrintedTable source,
            PrintedTable target) {
        from = dialect.source();
        to = dialect.target();
        rewrite = sql -> Expressions.rewrite(dialect, parser.dialect().collations(), sql, Expressions.Place.COLUMN);
        this.name = name;
        this.source = source;
        this.target = target;
        alter = "ALTER TABLE " + onTarget.quoted();
    }

    /** Call it once. */
    List<Finding> find() {
        for (PrintedTable.Field column : source.columns()) {
            target.column(column.name()).ifPresent(held -> {
                compareCollations(column, held);
                compareTypes(column, held);
                compareDefaults(column, held);
            });
        }
        source.indexes().forEach(this::compareIndex);
        compareChecks();
        compareForeignKeys();
        partitionDifference().ifPresent(detail -> found.add(Consequence.PARTITIONS.of(name, detail, "")));
        return found;
    }

    private Optional<String> partitionDifference() {
        Partitioning was = source.partitions();
        Partitioning now = target.partitions();
        Predicate<PrintedTable> hasSubpartitions =
                table -> new Tokens(table.partitioning(), Syntax.DEFAULT).has("SUBPARTITION", "BY");
        if (!was.equals(now)) {
            return was.method().isEmpty()
                    ? Optional.of("the target's table has no partition for values beyond its last")
                            .filter(any -> !now.takesAnyRow())
                    : Optional.of("it is partitioned by " + was.method() + ", and the target's table "
                            + (now.method().isEmpty() ? "is not" : "differently"));
        }
        if (hasSubpartitions.test(source)
                && !(hasSubpartitions.test(target) && to.has(Feature.LINEAR_AND_SUBPARTITIONS))) {
            return Optional.of("the target's table has no subpartitions");
        }
        return Optional.of("the target hashes a KEY in another way")
                .filter(any -> was.method().endsWith("key") && !to.has(Feature.LINEAR_AND_SUBPARTITIONS));
    }

    private void add(Consequence kind, String part, String detail, String cure) {
        found.add(kind.of(name + "." + part, detail, cure));
    }

    private void compareCollations(PrintedTable.Field column, PrintedTable.Field held) {
        String was = column.collation();
        String now = held.collation();
        if (was.isEmpty() || now.isEmpty() || was.equals(now)) {
            return;
        }
        String change = was + " is " + now + " on the target";
        if (Collations.ignoresCase(was) != Collations.ignoresCase(now)) {
            add(
                    Consequence.LETTER_CASE,
                    column.name(),
                    change,
                    Collations.ignoresCase(was)
                            ? "Make keys that differ only in an accent or an emoji distinct on the source. Then run tidewire recopy --table "
                                    + Remedies.quoted(name)
                                    + ", together with the tables that foreign keys join to this column."
                            : "");
        } else if (!hasSameRules(was, now)) {
            add(Consequence.COLLATION, column.name(), change + ", " + difference(was, now), "");
        } else if (!Collations.charsetOf(was).matches("ascii|utf8mb3|" + Collations.charsetOf(now))) {
            add(Consequence.CHARSET, column.name(), change, "");
        }
    }

    private static boolean hasSameRules(String was, String now) {
        UnaryOperator<String> rules =
                collation -> collation.substring(Collations.charsetOf(collation).length());
        return Collations.pads(was) == Collations.pads(now)
                && ((was.endsWith("_bin") && now.endsWith("_bin"))
                        || (was.matches("(ascii|utf|ucs).*") && rules.apply(was).equals(rules.apply(now))));
    }

    private static String difference(String was, String now) {
        if (Collations.pads(was) != Collations.pads(now)) {
            return Collations.pads(was) ? "where trailing spaces count" : "which ignores trailing spaces";
        }
        if (now.endsWith("_bin")) {
            return "which sorts by code point";
        }
        if (was.endsWith("_as_ci") || !was.matches(".*_(unicode|uca1400|0900)_.*")) {
            return "which ignores all accents, as in ä = a, and has no rules for one language";
        }
        return now.endsWith("_unicode_ci") ? "where all emoji are equal" : "which follows another version of Unicode";
    }

    private void compareTypes(PrintedTable.Field column, PrintedTable.Field held) {
        String type = column.type().type();
        Family family = column.type().family();
        if (held.type().family() != family && (family == Family.OPAQUE || family == Family.JSON)) {
            add(
                    held.type().family() == Family.BINARY ? Consequence.SPATIAL : Consequence.TYPE,
                    column.name(),
                    type + " is " + held.type().type() + " on the target",
                    "");
        } else if (family == Family.JSON && to.has(Quirk.OWN_JSON_KEY_ORDER)) {
            add(Consequence.JSON_ORDER, column.name(), "the values are the same", "");
        }
        if (column.has("INVISIBLE") && !held.has("INVISIBLE")) {
            add(Consequence.INVISIBLE, column.name(), "it is INVISIBLE on the source", "");
        }
        if (column.has("ZEROFILL") && !(held.has("ZEROFILL") && to.has(Feature.ZEROFILL))) {
            add(Consequence.ZEROFILL, column.name(), "it is ZEROFILL on the source", "");
        }
        if (column.has("NOT", "NULL")
                && !held.has("NOT", "NULL")
                && held.expression().isEmpty()) {
            add(Consequence.CHECK, column.name(), "it takes NULL on the target", "");
        }
    }

    private void compareDefaults(PrintedTable.Field column, PrintedTable.Field held) {
        if (!column.expression().isEmpty()) {
            if (held.expression().isEmpty()) {
                add(
                        Consequence.GENERATED,
                        column.name(),
                        "the source computes " + Table.decode(column.expression()),
                        "");
            } else if (to.has(Quirk.COMPUTES_DIFFERENTLY)) {
                inspectExpression(column);
            }
        } else if (held.isAutoRandom()) {
            add(Consequence.RANDOM_IDS, column.name(), "it is AUTO_RANDOM on the target", "");
        } else if (column.has("AUTO_INCREMENT") && !held.has("AUTO_INCREMENT")) {
            add(Consequence.DEFAULT, column.name(), "it is AUTO_INCREMENT only on the source", "");
        } else if (column.has("ON", "UPDATE") != held.has("ON", "UPDATE")) {
            add(Consequence.DEFAULT, column.name(), "it has ON UPDATE CURRENT_TIMESTAMP on one side only", "");
        } else if (differInDefault(column, held)) {
            boolean literal = !column.defaultSql().matches("(?s)|.*\\(.*")
                    && !column.type().type().matches("\\w*(text|blob|binary)|json");
            add(
                    Consequence.DEFAULT,
                    column.name(),
                    "its default is " + shown(column) + " on the source, and " + shown(held) + " on the target",
                    literal ? alter + " ALTER " + Sql.name(column.name()) + " SET DEFAULT " + shown(column) + ";" : "");
        }
    }

    /** Looks for what TiDB is known to compute differently, although no row so far may have shown it. */
    private void inspectExpression(PrintedTable.Field column) {
        List<Token> tokens = new Tokens(column.expression(), Syntax.DEFAULT).toList();
        boolean printsJson = IntStream.range(2, tokens.size())
                .anyMatch(i -> tokens.get(i).type() == Token.Type.QUOTED_NAME
                        && tokens.get(i - 2).keyword().matches("MD5|SHA\\d?|CRC32|CONCAT|CAST|CONVERT")
                        && source.column(Table.decode(tokens.get(i).value()))
                                .filter(input -> input.type().is("json"))
                                .isPresent());
        if (printsJson) {
            add(
                    Consequence.COMPUTED,
                    column.name(),
                    "it uses the text of a JSON column, whose keys the target prints in another order",
                    "");
        } else if (column.type().family() == Family.FLOATING && tokens.stream().anyMatch(token -> token.is("/"))) {
            add(
                    Consequence.COMPUTED,
                    column.name(),
                    "the target keeps fewer digits of a division of exact numbers",
                    "");
        } else if (!from.has(Feature.NATIVE_JSON)
                && column.type().family() == Family.TEXT
                && tokens.stream().anyMatch(token -> token.is("JSON_VALUE"))) {
            add(Consequence.JSON_NUMBERS, column.name(), "the source's JSON_VALUE keeps a number's spelling", "");
        }
    }

    private static boolean differInDefault(PrintedTable.Field column, PrintedTable.Field held) {
        UnaryOperator<String> digits = sql -> sql.replaceAll("[^1-9]", "");
        return !column.defaultValue().equals(held.defaultValue())
                || (held.defaultSql().matches("(?i)current_timestamp.*")
                        && !digits.apply(column.defaultSql()).equals(digits.apply(held.defaultSql())));
    }

    private static String shown(PrintedTable.Field column) {
        return column.defaultSql().isEmpty() ? "none" : Table.decode(column.defaultSql());
    }

    private void compareIndex(PrintedTable.Key index) {
        Optional<PrintedTable.Key> held = target.indexes().stream()
                .filter(other -> other.name().equalsIgnoreCase(index.name()))
                .findFirst();
        String parts = Table.decode(index.parts());
        if (index.isUnique()) {
            if (target.indexes().stream().noneMatch(other -> other.implies(index))) {
                add(Consequence.UNIQUE_KEY, index.name(), "the target has no unique key on " + parts, "");
            }
        } else if (index.kind().equals("FULLTEXT")) {
            if (target.keys("FULLTEXT").stream()
                    .noneMatch(other -> other.columns().equals(index.columns()))) {
                add(Consequence.FULLTEXT, index.name(), "the target has no FULLTEXT index on " + parts, "");
            }
        } else if (held.isEmpty()) {
            add(Consequence.INDEX, index.name(), "the target has no such index on " + parts, "");
        } else if (new Tokens(index.parts(), Syntax.DEFAULT).group().has("DESC")
                && !to.has(Feature.DESCENDING_INDEXES)) {
            add(Consequence.INDEX, index.name(), "it is ascending on the target", "");
        }
    }

    /** Servers make up different names for checks and print their conditions differently, so the rest are matched by number. */
    private void compareChecks() {
        List<PrintedTable.Key> spare = new ArrayList<>(to.has(Feature.CHECK_CONSTRAINTS) ? target.checks() : List.of());
        List<PrintedTable.Key> lost = new ArrayList<>();
        for (PrintedTable.Key check : source.checks()) {
            spare.stream()
                    .filter(other -> other.name().equalsIgnoreCase(check.name())
                            || Expression.alike(check.parts(), other.parts()))
                    .findFirst()
                    .ifPresentOrElse(spare::remove, () -> lost.add(check));
        }
        String setting = to.has(Feature.CHECK_CONSTRAINTS) ? "" : "SET GLOBAL tidb_enable_check_constraint = ON; ";
        for (PrintedTable.Key check : lost.size() > spare.size() ? lost : List.<PrintedTable.Key>of()) {

            add(
                    Consequence.CHECK,
                    check.name(),
                    "the target does not check " + Table.decode(check.parts()),
                    setting + alter + " ADD "
                            + (check.columns().isEmpty() && from.has(Quirk.CHECK_NAMES_SHARED_BY_DATABASE)
                                    ? "CONSTRAINT " + Sql.name(check.name()) + " "
                                    : "")
                            + "CHECK " + Table.decode(rewrite.apply(check.parts())) + ";");
        }
    }

    private void compareForeignKeys() {
        for (PrintedTable.Key key : source.keys("FOREIGN")) {
            if (!to.has(Feature.FOREIGN_KEYS)) {
                add(
                        Consequence.FOREIGN_KEY,
                        key.name(),
                        "tidb_enable_foreign_key is off",
                        "Turn it on, which takes TiDB 6.6 or later, and run tidewire recopy --table "
                                + Remedies.quoted(name) + ".");
            } else if (target.keys("FOREIGN").stream()
                    .noneMatch(other -> other.columns().equals(key.columns()))) {
                add(
                        Consequence.FOREIGN_KEY,
                        key.name(),
                        "the target has no foreign key on " + Table.decode(key.parts()),
                        "");
            }
        }
    }
}
