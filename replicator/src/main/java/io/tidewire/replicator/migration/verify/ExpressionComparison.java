package io.tidewire.replicator.migration.verify;

import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Expression;
import io.tidewire.replicator.model.schema.PrintedTable;
import io.tidewire.replicator.model.schema.PrintedView;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.translate.Expressions;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Compares what each kind of server prints in its own way: views, generated columns, partitions and the visibility of indexes.
 * Where two expressions differ in their words, the source is asked to print both, as it does for an EXPLAIN.
 */
final class ExpressionComparison {
    private static final Duration LONGEST_EXPLAIN = Duration.ofSeconds(1);
    private static final int REWRITTEN_QUERY = 1003;

    private final Servers servers;
    private final Flavor source;
    private final TargetDialect dialect;
    private final Collations sourceCollations;

    ExpressionComparison(Servers servers) {
        this.servers = servers;
        source = servers.source.server().flavor();
        dialect = TargetDialect.of(source, servers.target, servers.router.rules());
        sourceCollations = servers.source.parser().dialect().collations();
    }

    Optional<String> viewDifference(Entry entry, Entry targetEntry, TableMapping mapping) {
        SourceStatement printed = servers.onSource(catalog -> catalog.view(entry.name(), servers.source.parser()));
        PrintedView view = PrintedView.parse(
                printed.routed(servers.router.selection()).inUtf8().text());
        Catalog target = new Catalog(servers.target);
        String shown = PrintedView.parse(target.definition(targetEntry)).body();
        if (isAsCopied(mapping, view.body(), shown)) {
            return Optional.empty();
        }
        // MySQL and MariaDB print a view in the character set of the session that has defined it.
        String held = servers.target.flavor().has(Feature.BINLOG)
                ? PrintedView.parse(target.view(targetEntry.name(), servers.source.parser())
                                .inUtf8()
                                .text())
                        .body()
                : shown;
        Set<String> databases = servers.targetDatabases();
        boolean alike = withoutQualifiers(view.body(), databases).equals(withoutQualifiers(held, databases))
                || (servers.router.routes().isEmpty() && printAlike(entry.name().database(), view.body(), held));
        return alike
                ? Optional.empty()
                : Optional.of("the view is [" + Table.decode(view.body()) + "] on the source and [" + Table.decode(held)
                        + "] on the target");
    }

    private static boolean isAsCopied(TableMapping mapping, String sql, String held) {
        return mapping.has(TableMapping.Kind.AS_COPIED, Expression.fingerprint(sql, held));
    }

    /** Servers differ in whether they name the view's own database. */
    private static List<String> withoutQualifiers(String query, Set<String> databases) {
        List<String> words = new ArrayList<>();
        List<String> all = Expression.words(query);
        for (int i = 0; i < all.size(); i++) {
            if (databases.contains(all.get(i))
                    && i + 1 < all.size()
                    && all.get(i + 1).equals(".")
                    && (i == 0 || !all.get(i - 1).equals("."))) {
                i++;
            } else {
                words.add(all.get(i));
            }
        }
        return words;
    }

    List<String> differences(Table original, Table targetTable, TableMapping mapping) {
        PrintedTable mine = PrintedTable.parse(original.definition(), sourceCollations);
        PrintedTable theirs = PrintedTable.parse(targetTable.definition(), dialect.collations());
        List<String> differences = new ArrayList<>();
        for (PrintedTable.Field column : mine.columns()) {
            theirs.column(column.name())
                    .map(PrintedTable.Field::expression)
                    .filter(held -> !held.isEmpty() && !isAsCopied(mapping, column.expression(), held))
                    .filter(held ->
                            !computesAlike(original.name(), column.expression(), held, Expressions.Place.COLUMN))
                    .ifPresent(held -> differences.add(
                            differs("the expression of column " + column.name(), column.expression(), held)));
        }
        for (PrintedTable.Key index : mine.indexes()) {
            for (PrintedTable.Key held : theirs.indexes()) {
                if (held.name().equalsIgnoreCase(index.name())
                        && !mapping.has(TableMapping.Kind.OWN_INDEX, held.name())) {
                    compareIndexes(original.name(), index, held, mapping, differences);
                }
            }
        }
        if (!mapping.has(TableMapping.Kind.OTHER_PARTITIONS)
                && !isAsCopied(mapping, mine.partitioning(), theirs.partitioning())
                && !mine.partitions().equals(theirs.partitions())) {
            differences.add("the partitioning is [" + mine.partitions() + "] on the source and [" + theirs.partitions()
                    + "] on the target");
        }
        return differences;
    }

    private void compareIndexes(
            TableName table,
            PrintedTable.Key index,
            PrintedTable.Key held,
            TableMapping mapping,
            List<String> differences) {
        if (index.isVisible() != held.isVisible()) {
            differences.add("the index " + index.name() + " is invisible only on the "
                    + (index.isVisible() ? "target" : "source"));
        }
        if (index.columns().contains("")
                && !isAsCopied(mapping, index.parts(), held.parts())
                && !computesAlike(table, list(index), list(held), Expressions.Place.INDEX)) {
            differences.add(differs("the index " + index.name(), index.parts(), held.parts()));
        }
    }

    /** The expressions of a functional index, as a query would list them. */
    private static String list(PrintedTable.Key index) {
        Tokens parts = new Tokens(index.parts(), Syntax.DEFAULT);
        SqlEditor editor = new SqlEditor(index.parts(), parts.copy());
        return parts.group().items().stream()
                .filter(part -> part.sees("("))
                .map(part -> editor.text(TableClauses.passed(part, Tokens::skip)))
                .collect(joining(", "));
    }

    private static String differs(String subject, String sql, String held) {
        return subject + " is [" + Table.decode(sql) + "] on the source and [" + Table.decode(held) + "] on the target";
    }

    /** The target has the source's expression as it is, or as Tidewire rewrites it. */
    private boolean computesAlike(TableName table, String sql, String held, Expressions.Place place) {
        String rewritten = Expressions.rewrite(dialect, sourceCollations, sql, place);
        String rest = Table.encode(" FROM " + table.quoted() + " WHERE FALSE");
        return Stream.of(sql, rewritten).anyMatch(form -> Expression.alike(form, held))
                || Stream.of(sql, rewritten)
                        .distinct()
                        .anyMatch(
                                form -> printAlike(table.database(), "SELECT " + form + rest, "SELECT " + held + rest));
    }

    private boolean printAlike(String database, String query, String other) {
        Optional<List<String>> one = printed(database, query);
        return one.isPresent() && one.equals(printed(database, other));
    }

    /** Empty if the source cannot read the query. The names of results are left out, since servers make them up. */
    private Optional<List<String>> printed(String database, String query) {
        return servers.control.use(session -> {
            try {
                session.execute("USE " + Sql.name(database));
                session.query(source.rewritingExplain(Table.decode(query), LONGEST_EXPLAIN));
                return session.query("SHOW WARNINGS").stream()
                        .filter(row -> row.number(1) == REWRITTEN_QUERY)
                        .findFirst()
                        .map(row -> Expression.words(Table.encode(row.text(2))
                                .replaceAll(" AS `([^`]|``)*+`", "")
                                .replaceAll("count\\([01]\\)", "count(*)")
                                // MySQL and MariaDB spell out a bare condition in opposite orders.
                                .replaceAll("\\b0 (<>|=) ((?:`[^`]*`\\.?)++)", "$2 $1 0")));
            } catch (ServerError e) {
                return Optional.empty();
            }
        });
    }
}
