package io.tidewire.replicator.migration.check;

import io.tidewire.replicator.migration.findings.Forecast;
import io.tidewire.replicator.migration.findings.Survey;
import io.tidewire.replicator.model.rules.Coverage;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Blockers;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.RowSearch;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.sink.design.TableDesign;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.sink.translate.CreateTranslation;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import io.tidewire.replicator.mysql.sink.translate.Translation;
import io.tidewire.replicator.mysql.source.ExactDefinition;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.stop.RetryException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the source's tables and views that the target cannot take. */
final class TableChecks {

    private final MysqlSource source;
    private final ReadSession from;
    private final Session to;
    private final CheckReport findings;
    private final TargetDialect dialect;
    private final @Nullable RowChecks rows;
    private final boolean mayRead;
    /** What has passed, and the definitions of the tables that a DBA has made for some of it. */
    private final List<Table> tables = new ArrayList<>();

    private final List<TableName> views = new ArrayList<>();
    private final Map<TableName, String> designs = new HashMap<>();
    private final Set<Entry.Kind> deniedKinds = EnumSet.noneOf(Entry.Kind.class);

    TableChecks(
            MysqlSource source,
            ReadSession from,
            Session to,
            CheckReport findings,
            boolean mayRead,
            @Nullable Duration budget) {
        this.mayRead = mayRead;
        this.source = source;
        this.from = from;
        this.to = to;
        this.findings = findings;
        dialect = TargetDialect.of(source.server().flavor(), to, source.router().rules());
        rows = to.flavor().has(Feature.ENTRY_SIZE_LIMIT)
                ? new RowChecks(source.router(), from, to, findings, budget)
                : null;
    }

    /** The tables that have passed. */
    List<Table> passed() {
        return tables;
    }

    /** Adds the findings of a first copy to a survey. */
    void forecast(Survey survey, Estimates estimates) {
        try {
            new Forecast(
                            survey,
                            source.parser(),
                            dialect,
                            new RowSearch(
                                    from,
                                    table -> findings.warn(
                                            "The search of " + table.name()
                                                    + " for keys that collide or lose their parent on the target ran out of time. The copy and tidewire cutover find them.")),
                            estimates)
                    .add(tables, designs, views);
        } catch (RetryException e) {
            if (!from.threw(e)) {
                throw e;
            }
            findings.warn("Some findings are missing. " + e.getMessage());
        }
    }

    /** {@code foreign} is the target's table or view of that name, if the task did not create it. */
    void check(Entry entry, Optional<Entry> foreign) {
        TargetLimits.checkMerge(entry, source.router());

        try {
            if (entry.kind() == Entry.Kind.VIEW) {
                from.use(session -> {
                    session.doing("reading " + entry.name());
                    return session.row("SHOW CREATE VIEW " + entry.name().quoted());
                });
                views.add(entry.name());
                return;
            }
            Table table = source.filtered(from.use(session -> {
                session.doing("reading " + entry.name());
                return new Catalog(session)
                        .whileUnchanged(entry, found -> ExactDefinition.of(source.server(), session, found));
            }));
            Table routed = source.parser().routed(table);
            TargetLimits.check(
                    routed,
                    source.router(),
                    new Coverage(source.router().selection(), source.router().rules()),
                    to.flavor());
            if (entry.kind() == Entry.Kind.TABLE) {
                checkDefinition(table, routed, foreign.filter(found -> found.kind() == Entry.Kind.TABLE));
            }
            if (rows != null) {
                rows.check(table);
            }
        } catch (RetryException e) {
            if (!from.threw(e) || !from.isLockConflict(e)) {
                throw e;
            }
            findings.warn(entry.name() + " was not checked, as other statements wait for a lock on it. "
                    + from.use(session -> new Blockers(session).describe(entry.name())));
        } catch (ServerError e) {
            // One missing privilege is one problem, however many tables it hides.
            boolean known = e.denied() && (!mayRead || !deniedKinds.add(entry.kind()));
            if (!known && !e.lacksTable()) {
                throw e;
            }
        }
    }

    private void checkDefinition(Table table, Table routed, Optional<Entry> made) {
        to.doing("trying the definition of " + table.name());
        Optional<Translation> translation = Optional.of(routed)
                .filter(any -> dialect.translates())
                .map(any -> CreateTranslation.ofPrinted(dialect, source.parser().definition(routed), true, List.of()));
        made.map(new Catalog(to)::table).ifPresent(own -> {
            new TableDesign(
                            dialect,
                            routed,
                            translation.map(found -> found.statements().get(0)).orElse(routed.definition()),
                            translation.map(Translation::mapping).orElse(TableMapping.NONE))
                    .mappingOf(own);
            designs.put(table.name(), own.definition());
        });
        tables.add(table);
    }
}
