package io.tidewire.replicator.mysql.sink.translate;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.ColumnType;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One column of a CREATE or ALTER, taken apart so that it can be written again for the target. */
final class ColumnDefinition {

    final String name;
    boolean primary;
    boolean unique;
    boolean first;
    boolean generated;
    /** What the source generates the column from. */
    String expression = "";

    @Nullable
    String after;

    private final Draft draft;
    private final List<String> attributes = new ArrayList<>();
    private final List<String> checks = new ArrayList<>();
    private final String collation;
    private ColumnType type;
    private String sign = "";
    private String namedCharset;
    private String namedCollation = "";
    private boolean binary;
    private @Nullable Boolean nullable;
    private boolean updatesItself;
    private @Nullable Tokens defaultValue;

    ColumnDefinition(Draft draft, TableClauses.ColumnClause clause, String tableCollation) {
        this.draft = draft;
        name = draft.name(clause.name());
        Tokens in = clause.definition();
        type = ColumnType.parse(in);
        namedCharset = type.charset();
        if (type.type().equals("serial")) {
            type = new ColumnType("bigint", "BIGINT", List.of(), "");
            sign = " UNSIGNED";
            serial();
        } else if (type.type().equals("json") && !draft.source.has(Feature.NATIVE_JSON)) {
            type = new ColumnType("longtext", "LONGTEXT", List.of(), "");
            namedCollation = "utf8mb4_bin";
        }
        while (!in.atEnd()) {
            if (!readTypeAttribute(in) && !readConstraint(in)) {
                readOther(in);
            }
        }
        String chosen = draft.statement.collation(namedCharset, namedCollation, tableCollation);
        boolean toBinary = binary && namedCollation.isEmpty() && !chosen.equals("binary");
        collation = !type.hasCollation() ? "" : toBinary ? Collations.charsetOf(chosen) + "_bin" : chosen;
        type = type.sized(width());
    }

    private boolean readTypeAttribute(Tokens in) {
        if (in.acceptCharset()) {
            namedCharset = in.next().value();
        } else if (in.accept("COLLATE")) {
            namedCollation = in.next().value();
        } else if (in.peek().is("ASCII", "UNICODE", "BYTE")) {
            Token word = in.next();
            namedCharset = word.is("ASCII") ? "latin1" : word.is("BYTE") ? "binary" : "ucs2";
        } else if (in.accept("BINARY")) {
            binary = true;
        } else if (in.peek().is("UNSIGNED", "SIGNED", "ZEROFILL")) {

            sign += " " + in.next().keyword();
        } else {
            return false;
        }
        return true;
    }

    private boolean readConstraint(Tokens in) {
        if (in.accept("NOT", "NULL")) {
            nullable = false;
        } else if (in.accept("NULL")) {
            nullable = true;
        } else if (in.accept("SERIAL", "DEFAULT", "VALUE")) {
            serial();
        } else if (in.accept("UNIQUE")) {
            in.accept("KEY");
            unique = true;
        } else if (in.accept("PRIMARY", "KEY") || in.accept("KEY")) {
            primary = true;
        } else if (in.peek().is("CONSTRAINT", "CHECK")) {
            readCheck(in);
        } else if (in.accept("REFERENCES")) {
            if (draft.source.has(Feature.COLUMN_REFERENCES)) {
                draft.unsupported("a column's own REFERENCES");
            }
            while (!in.atEnd() && !in.peek().is("FIRST", "AFTER")) {
                in.skip(); // this source ignored it
            }
        } else {
            return false;
        }
        return true;
    }

    private void serial() {
        nullable = false;
        unique = true;
        attributes.add("AUTO_INCREMENT");
    }

    private void readCheck(Tokens in) {
        String checkName = in.accept("CONSTRAINT") && !in.peek().is("CHECK", "REFERENCES") ? draft.name(in.next()) : "";
        if (!in.accept("CHECK")) {
            return;
        }
        // MariaDB prints a JSON column with this check. As a table constraint, it would block renaming the column.
        boolean isJsonCheck = in.sees("(", "JSON_VALID", "(")
                && in.peek(4).is(")")
                && in.peek(5).is(")")
                && !draft.source.has(Feature.NATIVE_JSON);
        String condition = draft.takeExpression(in, Expressions.Place.COLUMN);
        boolean notEnforced = in.accept("NOT", "ENFORCED");
        in.accept("ENFORCED");
        if (!isJsonCheck) {
            Keys.check(draft, checkName, List.of(name), condition, notEnforced).ifPresent(checks::add);
        }
    }

    private void readOther(Tokens in) {
        if (in.accept("DEFAULT")) {
            defaultValue = in.copy();
            TableClauses.takeValue(in);
        } else if (in.accept("ON", "UPDATE")) {
            updatesItself = true;
            attributes.add("ON UPDATE " + draft.text(TableClauses.takeValue(in)));
        } else if (in.accept("GENERATED", "ALWAYS", "AS") || in.accept("AS")) {
            readGeneration(in);
        } else if (in.peek().is("SRID", "REF_SYSTEM_ID")
                && draft.dialect.typeMapper().isStoredAsBlob(type.type())) {
            in.next();
            in.accept("=");
            in.next();
        } else if (in.accept("COMPRESSED")) {
            if (in.accept("=")) {
                in.next();
            }
            draft.remark("column " + name + " is not COMPRESSED");
        } else if (in.sees("INVISIBLE") && !draft.target.has(Feature.INVISIBLE_COLUMNS)) {
            in.next();
            draft.remark("the INVISIBLE column " + name + " is visible, so SELECT * shows it");
        } else if (in.accept("COLUMN_FORMAT") || in.accept("STORAGE")) {
            in.next();
        } else if (in.accept("FIRST")) {
            first = true;
        } else if (in.accept("AFTER")) {
            after = draft.name(in.next());
        } else if (!in.accept("VISIBLE")) {
            attributes.add(draft.take(in));
        }
    }

    private void readGeneration(Tokens in) {
        expression = draft.take(in.copy());
        String rewritten = draft.takeExpression(in, Expressions.Place.COLUMN);
        boolean stored = in.accept("STORED") || in.accept("PERSISTENT");
        in.accept("VIRTUAL");
        generated = !draft.removeMark(TableMapping.Kind.PLAIN_COLUMN, name);
        if (generated) {
            attributes.add(0, "GENERATED ALWAYS AS " + rewritten + (stored ? " STORED" : " VIRTUAL"));
        } else {
            draft.marks.add(
                    TableMapping.Difference.ofColumn(TableMapping.Kind.PLAIN_COLUMN, name, Table.decode(expression)));
            draft.remark("column " + name + " is not generated, and holds the source's values");
        }
    }

    /** The collation on the target. One that this column has got for itself lasts for as long as the source's stays. */
    private String heldCollation() {
        Optional<String> own = draft.mark(TableMapping.Kind.COLLATION, name)
                .map(mark -> CollationRule.parse(mark.value()))
                .filter(rule -> rule.from().equals(collation))
                .map(CollationRule::to);
        if (own.isEmpty()) {
            draft.removeMark(TableMapping.Kind.COLLATION, name);
        }
        return own.orElse(collation.isEmpty() ? "" : draft.dialect.typeMapper().collation(collation));
    }

    private int width() {
        return draft.statement.dialect().collations().width(Collations.charsetOf(collation));
    }

    boolean numbersRows() {
        return Draft.has(attributes, "AUTO_INCREMENT");
    }

    boolean isUnsigned() {
        return sign.contains("UNSIGNED") || sign.contains("ZEROFILL");
    }

    ColumnType type() {
        return type;
    }

    /** The source's collation, or empty. */
    String collation() {
        return collation;
    }

    List<String> checks() {
        return checks;
    }

    /** The definition, and the default that fills old rows. */
    record Written(String sql, Defaults.Default fill) {}

    /**
     * The name and definition for the target, without keys, checks and position. Records a changed type in the mapping.
     *
     * @param firstTimestamp whether no TIMESTAMP column comes before this column
     */
    Written write(boolean firstTimestamp) {
        TypeMapper.MappedType original = new TypeMapper.MappedType(type.type(), type.length(), collation);
        TypeMapper.MappedType mapped = draft.dialect.typeMapper().of(original, heldCollation());
        draft.originals.remove(Draft.key(name));
        if (expression.isEmpty()) {
            draft.removeMark(TableMapping.Kind.PLAIN_COLUMN, name);
        }
        if (!mapped.equals(original)) {
            draft.originals.put(
                    Draft.key(name),
                    new TableMapping.Original(
                            type.type(), type.length() * width(), collation, mapped.collation(), null));
            draft.remark("column " + name + " is " + (type.type() + " " + collation).strip()
                    + " on the source, and held as " + (mapped.type() + " " + mapped.collation()).strip());
        }
        String typeSql = typeSql(mapped);
        List<String> parts = new ArrayList<>(List.of(Draft.quote(name), typeSql));
        parts.addAll(attributes);
        boolean implicit = type.type().equals("timestamp")
                && expression.isEmpty()
                && !draft.statement.settings().explicitTimestampDefaults();
        boolean notNull = nullable == null ? implicit : !nullable;
        if (notNull || (nullable != null && !generated)) {
            parts.add(notNull ? "NOT NULL" : "NULL");
        }
        Defaults defaults = new Defaults(draft, name, type, collation, typeSql);
        Defaults.Default value = defaults.of(defaultValue);
        if (implicit && notNull && defaultValue == null) {
            String now = "CURRENT_TIMESTAMP(" + type.number(0) + ")";
            value = firstTimestamp && !updatesItself
                    ? defaults.now(now)
                    : new Defaults.Default("DEFAULT '0000-00-00 00:00:00'", true);
            parts.add(firstTimestamp && !updatesItself ? "ON UPDATE " + now : "");
        } else if (notNull && defaultValue == null && type.family() == Family.OPAQUE) {
            // The source fills old rows with an all-zero address, but the mapped text column would get ''.
            value = new Defaults.Default("", false);
        }
        parts.add(value.clause());
        parts.removeIf(String::isEmpty);
        return new Written(String.join(" ", parts), value);
    }

    private String typeSql(TypeMapper.MappedType mapped) {
        String arguments = type.arguments().stream()
                .map(argument -> type.isListed() ? Defaults.label(draft, argument, collation) : draft.text(argument))
                .collect(joining(","));
        if (draft.dialect.typeMapper().isStoredAsBlob(type.type())) {
            return "LONGBLOB";
        }
        if (mapped.collation().isEmpty()) {
            return type.words() + (arguments.isEmpty() ? "" : "(" + arguments + ")") + sign;
        }
        String size = type.isListed()
                ? "(" + arguments + ")"
                : mapped.type().endsWith("char") ? "(" + mapped.length() + ")" : "";
        return mapped.type().toUpperCase(Locale.ROOT) + size + " "
                + draft.dialect.typeMapper().clauses(mapped.collation());
    }
}
