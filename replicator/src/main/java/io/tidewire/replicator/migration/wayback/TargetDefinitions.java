package io.tidewire.replicator.migration.wayback;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Family;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The target's tables as they were when a way back began, and their id counters as they are now. */
public final class TargetDefinitions {
    private static final Pattern COUNTER =
            Pattern.compile(" AUTO_INCREMENT=\\d+| /\\*T!\\[auto_rand_base] AUTO_RANDOM_BASE=\\d+ \\*/");

    private final Router router;
    private final Collations collations;
    private final Session from;
    private final Session to;
    private final List<Entry> entries;
    private final List<String> databases;
    private final Map<TableName, String> original;
    private final List<CatchUp.TablePair> tables = new ArrayList<>();
    private Map<TableName, String> latest;

    public TargetDefinitions(MysqlSource source, Session from, Session to) {
        this.from = from;
        this.to = to;
        router = source.router();
        collations = source.parser().dialect().collations();
        entries = new Catalog(from).selectedEntries(router);
        databases = Stream.concat(
                        new Catalog(from)
                                .selectedDatabases(router).stream().map(database -> router.onTarget(database.name())),
                        entries.stream()
                                .map(entry -> router.onTarget(entry.name()).database()))
                .distinct()
                .toList();
        original = read();
        latest = original;
    }

    private Map<TableName, String> read() {
        to.doing("reading its definitions");
        return databases.stream()
                .flatMap(database -> new Catalog(to).entries(database).stream())
                .filter(entry -> entry.kind() == Entry.Kind.TABLE)
                .collect(toMap(Entry::name, new Catalog(to)::definition));
    }

    /** The tables whose rows go back. It stops at one that the target lacks, or whose columns differ. */
    public List<CatchUp.TablePair> tables() {
        for (Entry entry : tables.isEmpty() ? entries : List.<Entry>of()) {
            if (entry.kind() == Entry.Kind.TABLE) {
                Table table = new Catalog(from).table(entry);
                tables.add(
                        new CatchUp.TablePair(
                                table,
                                new Catalog(to)
                                        .entry(router.onTarget(entry.name()))
                                        .map(new Catalog(to)::table)
                                        .filter(found -> found.columnNames().equals(table.columnNames()))
                                        .orElseThrow(
                                                () -> new StopException(
                                                        StopCode.TABLE_DIFFERS,
                                                        "The rows of " + entry.name()
                                                                + " cannot go back, as the target lacks the table or has other columns. Run the same DDL on both sides."))));
            }
        }
        return tables;
    }

    /** Reads the definitions again, and names a table that a DDL has changed. */
    public Optional<String> changed() {
        latest = read();
        return Stream.concat(original.keySet().stream(), latest.keySet().stream())
                .filter(name -> !withoutCounter(original.getOrDefault(name, ""))
                        .equals(withoutCounter(latest.getOrDefault(name, ""))))
                .map(name -> "a DDL has changed " + name + " on the target since the checks. Run this again.")
                .findFirst();
    }

    private static String withoutCounter(String definition) {
        return COUNTER.matcher(definition).replaceAll("");
    }

    /** The tables that a write to some can change: those, their children by foreign keys, and any that TiDB expires rows of. */
    public Predicate<CatchUp.TablePair> reachedFrom(Set<String> lowerCaseNames) {
        Set<String> reached = new HashSet<>(lowerCaseNames);
        tables.stream()
                .map(CatchUp.TablePair::onTarget)
                .filter(table -> table.definition().contains("/*T![ttl]"))
                .forEach(table -> reached.add(table.name().inLowerCase().name()));
        for (int known = -1; known < reached.size(); ) {
            known = reached.size();
            tables.stream()
                    .map(CatchUp.TablePair::onTarget)
                    .filter(table -> table.definition().contains(" REFERENCES ")
                            && table.foreignKeys().stream()
                                    .anyMatch(key -> key.cascades()
                                            && reached.contains(
                                                    key.parent().inLowerCase().name())))
                    .forEach(table -> reached.add(table.name().inLowerCase().name()));
        }
        // A write through a view names no table.
        boolean throughView = entries.stream()
                .anyMatch(entry -> entry.kind() == Entry.Kind.VIEW
                        && reached.contains(entry.name().inLowerCase().name()));
        return pair -> throughView
                || reached.contains(pair.onTarget().name().inLowerCase().name());
    }

    /** Rows alone do not raise a counter past the ids of deleted rows and of rollbacks. Call it after {@link #changed}. */
    public void raiseSourceCounters() {
        from.doing("raising its id counters");
        for (CatchUp.TablePair pair : tables) {
            Optional<Column> id = pair.source().columns().stream()
                    .filter(column -> column.extra().contains("auto_increment") && column.family() == Family.INTEGER)
                    .findFirst();
            BigInteger wanted =
                    counter(requireNonNull(latest.get(pair.onTarget().name())));
            if (id.isPresent()
                    && wanted.compareTo(id.get().largestInteger()) < 0
                    && wanted.compareTo(counter(
                                    new Catalog(from).definition(pair.source().entry())))
                            > 0) {
                from.executeAfresh("ALTER TABLE " + pair.source().name().quoted() + " AUTO_INCREMENT = " + wanted);
            }
        }
        entries.stream().filter(entry -> entry.kind() == Entry.Kind.SEQUENCE).forEach(entry -> {
            String held = router.onTarget(entry.name()).quoted();
            String next = to.flavor().has(Feature.SEQUENCE_TABLES)
                    ? to.row("SELECT next_not_cached_value FROM " + held).text(0)
                    : to.query("SHOW TABLE " + held + " NEXT_ROW_ID").stream()
                            .filter(row -> row.text(4).equals("SEQUENCE"))
                            .findFirst()
                            .orElseThrow()
                            .text(3);
            from.query("SELECT SETVAL(" + entry.name().quoted() + ", " + new BigInteger(next) + ")");
        });
    }

    private BigInteger counter(String definition) {
        return PrintedTable.parse(definition, collations)
                .option("AUTO_INCREMENT")
                .orElse(BigInteger.ONE);
    }
}
