package io.tidewire.replicator.migration.verify;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.DefaultValues;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.StringLiteral;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TypeMapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares two definitions of a table. Between servers of one kind and release, every clause counts. Otherwise it
 * compares what all kinds express alike: columns, defaults, indexes and foreign keys.
 */
final class DefinitionComparison {

    private final boolean sameRelease;
    private final boolean sameNames;
    private final Collations targetCollations;
    private final @Nullable TypeMapper typeMapper;

    DefinitionComparison(Flavor source, Session target, Rules rules) {
        // Under renames, merges and dropped columns the printed clauses differ, and are not compared.
        sameNames = rules.routes().isEmpty()
                && rules.merges().isEmpty()
                && rules.filters().dropped().isEmpty();
        sameRelease = source.isSameSeries(target.flavor());
        targetCollations = new Catalog(target).collations();
        typeMapper = source.isSameKind(target.flavor())
                ? null
                : new TypeMapper(target.flavor(), targetCollations, rules.collations());
    }

    /** The differences that {@code mapping} records are not reported, and a column may have its mapped type. */
    List<String> differences(Table original, Table targetTable, TableMapping mapping) {
        Table weakened = mapping.asHeld(original);
        Table expected = new Table(
                original.entry(),
                weakened.columns().stream()
                        .map(column -> expected(column, targetTable, mapping))
                        .toList(),
                weakened.indexes().stream()
                        .filter(index -> !mapping.has(TableMapping.Kind.INDEX_LEFT_OUT, index.name()))
                        .toList(),
                original.definition());
        Table held = new Table(
                targetTable.entry(),
                targetTable.columns(),
                targetTable.indexes().stream()
                        .filter(index -> !mapping.has(TableMapping.Kind.OWN_INDEX, index.name()))
                        .toList(),
                targetTable.definition());
        List<String> differences = differences(facts(expected, mapping), facts(held, mapping));
        return differences.isEmpty() && sameRelease && sameNames && !mapping.has(TableMapping.Kind.OWN_DESIGN)
                ? differences(clauses(original), clauses(targetTable))
                : differences;
    }

    private Column expected(Column column, Table targetTable, TableMapping mapping) {
        Optional<Column> held = targetTable.column(column.name());
        Optional<TableMapping.Original> original = mapping.original(column.name());
        boolean asDesigned = original.map(TableMapping.Original::whole)
                .filter(whole -> describe(whole).equals(describe(column)))
                .isPresent();
        if (asDesigned || typeMapper == null || held.map(this::describe).equals(Optional.of(describe(column)))) {
            return asDesigned ? held.orElse(column) : column;
        }
        TypeMapper.MappedType type = new TypeMapper.MappedType(column.type(), column.length(), column.collation());
        // Where no collation is on record, as in state format 5, a binary one passes too. It is a finding.
        String collation = original.map(TableMapping.Original::heldAs)
                .filter(recorded -> !recorded.isEmpty())
                .or(() -> held.map(Column::collation).filter(found -> isEarlierChoice(column.collation(), found)))
                .orElse("");
        TypeMapper.MappedType mapped = collation.isEmpty() ? typeMapper.of(type) : typeMapper.of(type, collation);
        return column.as(
                mapped.type(), mapped.type() + "(" + mapped.length() + ")", column.octets(), mapped.collation());
    }

    private boolean isEarlierChoice(String original, String held) {
        return !original.isEmpty()
                && !requireNonNull(typeMapper).collation(original).equals(original)
                && (held.endsWith("_bin")
                        || (original.equals("utf8mb4_uca1400_ai_ci") && held.equals("utf8mb4_0900_ai_ci")));
    }

    private static List<String> differences(Map<String, String> source, Map<String, String> target) {
        List<String> differences = new ArrayList<>();
        source.forEach((subject, fact) -> {
            String other = target.get(subject);
            if (other == null) {
                differences.add(subject + " is missing on the target");
            } else if (!other.equals(fact)) {
                differences.add(subject + " is [" + fact + "] on the source and [" + other + "] on the target");
            }
        });
        target.keySet().stream()
                .filter(subject -> !source.containsKey(subject))
                .forEach(subject -> differences.add(subject + " is only on the target"));
        return differences;
    }

    private Map<String, String> facts(Table table, TableMapping mapping) {
        Map<String, String> facts = new LinkedHashMap<>();
        Map<String, String> defaults = new HashMap<>();
        if (table.entry().kind() != Entry.Kind.SEQUENCE) {
            table.clauses()
                    .columns()
                    .forEach(clause -> defaults.put(
                            Table.decode(clause.name().value()),
                            (" " + DefaultValues.normalized(clause)).stripTrailing()));
        }
        for (Column column : table.columns()) {
            facts.put(
                    "column " + column.name(),
                    describe(column)
                            + (mapping.has(TableMapping.Kind.DEFAULT_LEFT_OUT, column.name())
                                    ? ""
                                    : defaults.getOrDefault(column.name(), "")));
        }
        facts.put(
                "the order of columns",
                table.columns().stream().map(Column::name).collect(joining(", ")));
        // Servers invent different names for indexes and foreign keys.
        for (Index index : table.indexes()) {
            String kind = !index.unique()
                    ? "an index"
                    : index.name().equals("PRIMARY") ? "the primary key" : "a unique index";
            String parts = IntStream.range(0, index.columns().size())
                    .mapToObj(i -> table.column(index.columns().get(i))
                                    .map(Column::name)
                                    .orElse("an expression")
                            + (index.prefixes().get(i) > 0
                                            && !mapping.has(
                                                    TableMapping.Kind.SHORTER_INDEX,
                                                    index.name().equals(TableMapping.FORMER_PRIMARY)
                                                            ? "PRIMARY"
                                                            : index.name())
                                    ? "(" + index.prefixes().get(i) + ")"
                                    : ""))
                    .collect(joining(", "));
            facts.merge(kind + " on (" + parts + ")", "there", (once, again) -> once + " and again");
        }
        // Two keys may join the same columns, and servers print them in different orders.
        table.foreignKeys().stream()
                .filter(key -> !mapping.has(TableMapping.Kind.FOREIGN_KEY_LEFT_OUT, key.name()))
                .sorted(comparing(ForeignKey::onDelete).thenComparing(ForeignKey::onUpdate))
                .forEach(key -> facts.merge(
                        "a foreign key from " + key.columns() + " to "
                                + key.parent().inLowerCase() + " " + key.parentColumns(),
                        "on delete " + key.onDelete() + ", on update " + key.onUpdate(),
                        (one, other) -> one + " and " + other));
        return facts;
    }

    private String describe(Column column) {
        String type = switch (column.family()) {
            case DECIMAL -> "decimal(" + column.precision() + "," + column.scale() + ")";
            case BIT -> "bit(" + column.precision() + ")";
            case TEMPORAL -> column.type() + "(" + column.scale() + ")";
            case ENUM, SET ->
                DefaultValues.basicPlane(column.declared().replace("\\", "")); // TiDB does not escape a backslash
            case TEXT, BINARY ->
                column.type().matches(".*(char|binary)") ? column.declared().split("[ /]", 2)[0] : column.type();
            default -> column.type().replace("geomcollection", "geometrycollection");
        };
        String collation = column.collation().equals("binary") ? "" : targetCollations.equivalent(column.collation());
        if (column.family() == Family.JSON && !sameRelease) {
            type = "longtext"; // as MariaDB has it
            collation = "utf8mb4_bin";
        }
        return type
                + (column.unsigned() && column.family() != Family.BIT && column.family() != Family.YEAR
                        ? " unsigned"
                        : "")
                + (collation.isEmpty() ? "" : " " + collation)
                + (column.generated()
                        ? column.virtual() ? " virtual" : " stored"
                        : column.nullable() ? "" : " not null")
                + (column.extra().contains("auto_increment") ? " auto_increment" : "")
                + (column.updatesItself() ? " on update" : "");
    }

    /** Each clause as printed, without AUTO_INCREMENT=n and without collations, which MySQL prints only as they were declared. */
    private static Map<String, String> clauses(Table table) {
        Map<String, String> clauses = new LinkedHashMap<>();
        TableClauses parsed = table.clauses();
        parsed.columns()
                .forEach(column -> clauses.put(
                        "column " + Table.decode(column.name().value()), print(table, column.definition())));
        parsed.others().forEach(clause -> clauses.put("[" + print(table, clause) + "]", ""));
        clauses.put("the default collation", table.entry().collation());
        return clauses;
    }

    private static String print(Table table, Tokens in) {
        StringJoiner text = new StringJoiner(" ");
        while (!in.atEnd()) {
            if (in.accept("AUTO_INCREMENT", "=")
                    || in.accept("CHARACTER", "SET")
                    || in.accept("COLLATE", "=")
                    || in.accept("COLLATE")) {
                in.next();
            } else if (StringLiteral.seesIntroducer(in)) {
                in.next(); // it follows the session that last altered the table
            } else {
                Token token = in.next();
                text.add(table.definition().substring(token.start(), token.end()));
            }
        }
        return Table.decode(text.toString());
    }
}
