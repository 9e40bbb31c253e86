package io.tidewire.replicator.migration.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.mysql.client.ReadSession;
import io.tidewire.replicator.mysql.client.ReadSessions;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceLoad;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.Snapshots;
import io.tidewire.replicator.support.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The connections of one comparison, and what it knows of the two servers. */
final class Servers implements SourceReader.Schemas, AutoCloseable {
    final MysqlSource source;
    final Router router;
    final ReadSession control;
    final Session target;
    final List<SessionPair> pairs;
    final Snapshots snapshots;
    final Estimates estimates;
    final SourceLimits limits;
    final SourceLoad load;
    private final ReadSessions sessions;
    private final Map<TableName, Optional<Table>> definitions = new HashMap<>();

    Servers(MysqlSource source, ServerUrl targetUrl, SourceLimits limits, int workers) {
        this.source = source;
        this.limits = limits;
        router = source.router();
        target = new Session("target", targetUrl);
        sessions = new ReadSessions(source.server().url(), Clock.SYSTEM);
        control = sessions.add();
        pairs = Stream.generate(() -> new SessionPair(sessions.add(), sessions.lifeline(), targetUrl))
                .limit(workers)
                .toList();
        snapshots = new Snapshots(source, sessions, control, Clock.SYSTEM);
        estimates = new Estimates(control);
        load = new SourceLoad(control, limits);
    }

    <T> T onSource(Function<Catalog, T> question) {
        return control.use(session -> question.apply(new Catalog(session)));
    }

    /** The target's databases, in lower case and with one char for each byte. */
    Set<String> targetDatabases() {
        return new Catalog(target)
                .databases().stream()
                        .map(database -> Table.encode(database.name()).toLowerCase(Locale.ROOT))
                        .collect(toSet());
    }

    /** Reads a source table's definition again. */
    Table define(Entry entry) {
        Table table = source.filtered(onSource(catalog -> catalog.whileUnchanged(entry, found -> found)));
        definitions.put(router.normal(entry.name()), Optional.of(table));
        return table;
    }

    @Override
    public Optional<Table> table(TableName name) {
        if (!definitions.containsKey(name)) {
            definitions.put(
                    name,
                    Optional.of(name)
                            .filter(router.selection()::has)
                            .flatMap(selected -> onSource(catalog -> catalog.entry(selected)))
                            .filter(entry -> entry.kind() != Entry.Kind.VIEW)
                            .map(this::define));
        }
        return requireNonNull(definitions.get(name));
    }

    @Override
    public List<ForeignKey> foreignKeys(TableName child) {
        return table(child)
                .filter(table -> table.definition().contains(" REFERENCES "))
                .map(Table::foreignKeys)
                .orElse(List.of());
    }

    /** Call it when a DDL may have come. */
    void forgetDefinitions() {
        definitions.clear();
    }

    @Override
    public void close() {
        sessions.close();
        pairs.forEach(SessionPair::closeTarget);
        target.close();
    }
}
