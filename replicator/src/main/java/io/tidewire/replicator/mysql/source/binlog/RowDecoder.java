package io.tidewire.replicator.mysql.source.binlog;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.SchemaHistory;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.RowChange;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.source.filter.RowFilter;
import io.tidewire.replicator.mysql.source.filter.TextTests;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.support.EventBuffer;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decodes a transaction's events into row changes, using the schemas that were current at its binlog position. */
public final class RowDecoder implements ChangeSource.Decoder {
    private static final int MOST_MAPS = 20_000;

    /** A table map event and, from its first rows on, the reader for the schema that it has been checked against. */
    private final class Mapped {
        final Event event;
        final TableName name;
        final long version;
        /** The last {@link SchemaHistory#generation} at which the table still had that version. */
        long checked = schemas.generation();

        final Set<Ignore.Event> wanted = EnumSet.noneOf(Ignore.Event.class);

        @Nullable
        RowImages images;

        Optional<RowFilter> filter = Optional.empty();

        Mapped(Event event) {
            this.event = event;
            name = TableMap.name(event);
            version = schemas.versionOfSource(name);
            Stream.of(Ignore.Event.INSERT, Ignore.Event.UPDATE, Ignore.Event.DELETE)
                    .filter(kind -> schemas.wants(name, kind))
                    .forEach(wanted::add);
        }

        boolean isCurrent() {
            if (checked != schemas.generation() && version == schemas.versionOfSource(name)) {
                checked = schemas.generation();
            }
            return checked == schemas.generation();
        }

        /** Null if the table's schema is a guess, and the map does not describe it. */
        @Nullable
        RowImages images() {
            if (images == null) {
                Table stored = schemas.schemaOf(name);
                TableMap map = new TableMap(event);
                Table table = stored.isGuess()
                        ? new LoggedTable(map, flavor, collations).read(stored).orElse(null)
                        : stored;
                if (table == null) {
                    return null;
                }
                (stored.isGuess() ? Optional.<String>empty() : map.disagreement(flavor, collations, table))
                        .ifPresent(problem -> {
                            throw new TableStop(
                                    StopCode.TABLE_MAP_MISMATCH,
                                    router.onTarget(name),
                                    problem + " The source may have run a DDL that it did not log.");
                        });
                filter = RowFilter.of(router, table, texts);
                images = new RowImages(table, router.onTarget(name), map.types());
            }
            return images;
        }
    }

    private final Flavor flavor;
    private final Collations collations;
    private final Router router;
    private final SchemaHistory schemas;
    private final TextTests texts;

    /** By table id. Each statement logs its maps again, mostly unchanged. */
    private final Map<Long, Mapped> maps = new HashMap<>();

    private long statement;
    private Optional<Recopy> obstacle = Optional.empty();

    public RowDecoder(Flavor flavor, Collations collations, Router router, SchemaHistory schemas, TextTests texts) {
        this.texts = texts;
        this.flavor = flavor;
        this.collations = collations;
        this.router = router;
        this.schemas = schemas;
    }

    @Override
    public Optional<Recopy> decode(EventBuffer events, Consumer<RowChange> out) {
        if (maps.size() > MOST_MAPS) {
            maps.clear();
        }
        obstacle = Optional.empty();
        events.forEach((data, start, length) -> {
            if (obstacle.isEmpty()) {
                read(new Event(data, start, length), out);
            }
        });
        return obstacle;
    }

    private void read(Event event, Consumer<RowChange> out) {
        long id = TableMap.tableId(event);
        Mapped known = maps.get(id);
        if (event.type() == Event.TABLE_MAP) {
            statement++; // A statement logs all its maps before its first row.
            if (known == null || !known.isCurrent() || !known.event.hasBodyOf(event)) {
                maps.put(id, new Mapped(event.copy()));
            }
        } else if (requireNonNull(known).wanted.contains(RowsEvent.kind(event))) {
            RowImages images = known.images();
            if (images == null) {
                giveUp(new Recopy(
                        router.onTarget(known.name),
                        "the binlog does not describe its columns; keep binlog_row_metadata=FULL to avoid that"));
                return;
            }
            RowFilter filter = known.filter.orElse(null);
            RowsEvent.read(
                            event,
                            flavor,
                            images,
                            statement,
                            filter == null
                                    ? out
                                    : change -> filter.apply(change, out).ifPresent(this::giveUp))
                    .ifPresent(this::giveUp);
        }
    }

    private void giveUp(Recopy recopy) {
        obstacle = Optional.of(recopy);
    }
}
