package io.tidewire.replicator.mysql.sink.merge;

import static java.util.Objects.requireNonNull;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.replicator.model.api.TaskTables;
import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.change.FilterEffects;
import io.tidewire.replicator.model.change.LeftOut;
import io.tidewire.replicator.model.change.Recopy;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.rules.GhostTables;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.merge.layout.ColumnIds;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.state.ComparisonLog;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies what a DDL does to shards. A DDL that is applied again after a crash finds its work done. */
record ShardDdl(Session session, String task, TaskTables tables, Membership members, Forms forms) {
    private static final Logger LOG = LoggerFactory.getLogger(ShardDdl.class);

    /** Returns whether the statement is left for the task's other tables too. See {@link Sink#apply}. */
    boolean apply(Ddl ddl, Consumer<Recopy> requestCopy) {
        SourceStatement statement = ddl.statement();
        Router router = statement.router();
        if (statement.isOnDatabase()) {
            return applyToDatabase(ddl);
        }
        List<TableName> shards = statement.changedTables().stream()
                .filter(router::isShard)
                .distinct()
                .toList();
        boolean hasGhosts = ddl.original().changedTables().stream()
                .anyMatch(name -> router.shardOfGhost(name).isPresent());
        if (statement.kind() == StatementKind.DROP_TABLE) {
            drop(shards, statement);
            ddl.original().tables().stream()
                    .flatMap(name -> ghost(name).stream())
                    .forEach(members::forget);
            return statement.tables().stream().anyMatch(name -> tables.owns(name) && !router.isShard(name));
        }
        if (shards.isEmpty() && !hasGhosts) {
            if (statement.tables().stream().noneMatch(router::isShard) && !lacksDatabase(ddl)) {
                return true;
            }
            requestCopy.accept(
                    new Recopy(statement.changedTables(), "its DDL needs what the target has only as a merged table"));
            return false;
        }
        Optional<String> reason = shards.isEmpty() && statement.changedTables().size() == 1
                ? followGhost(ddl)
                : applyToShards(ddl, shards);
        reason.ifPresent(why -> {
            // Without an origin column the task stops here, where --ignore can still get it past a TRUNCATE.
            shards.stream()
                    .filter(name -> tables.follows(name) && !tables.isInFirstCopy())
                    .flatMap(name -> members.shard(name).stream())
                    .filter(shard -> !members.canRemoveRows(shard))
                    .forEach(shard -> members.removeRows(shard, why));
            requestCopy.accept(new Recopy(statement.changedTables(), why));
            ddl.original().changedTables().stream()
                    .flatMap(name -> ghost(name).stream())
                    .forEach(members::forget);
        });
        return false;
    }

    private boolean applyToDatabase(Ddl ddl) {
        SourceStatement statement = ddl.statement();
        if (statement.kind() == StatementKind.DROP_DATABASE
                || statement.classified().tokens().sees("CREATE", "OR")) {
            drop(
                    tables.ownedIn(statement.namedDatabase()).stream()
                            .filter(statement.router()::isShard)
                            .toList(),
                    statement);
        }
        return !statement.router().rules().merges().hasShardsIn(ddl.original().namedDatabase())
                || new Catalog(session).database(statement.namedDatabase()).isPresent();
    }

    private boolean lacksDatabase(Ddl ddl) {
        return IntStream.range(0, ddl.statement().changedTables().size())
                .anyMatch(i -> ddl.statement()
                                .router()
                                .rules()
                                .merges()
                                .hasShardsIn(ddl.original().tables().get(i).database())
                        && new Catalog(session)
                                .database(ddl.statement().tables().get(i).database())
                                .isEmpty());
    }

    private void drop(List<TableName> names, SourceStatement statement) {
        for (Member shard :
                names.stream().flatMap(name -> members.shard(name).stream()).toList()) {
            boolean keepsRows = Ddl.keepsDropped(statement, shard.name(), tables.coverage());
            if (!keepsRows && !members.canRemoveRows(shard) && tables.isPending(shard.name())) {
                continue; // The copy deals with all the pending shards together.
            }
            if (!keepsRows) {
                members.removeRows(shard, "the source has dropped it, and --ignore does not keep its rows");
            }
            LOG.info("The shard {} has left {}", shard.name(), shard.merged());
            members.leave(List.of(shard), keepsRows);
        }
    }

    /** Returns the reason if the statement's tables have to be copied instead. */
    private Optional<String> applyToShards(Ddl ddl, List<TableName> names) {
        SourceStatement statement = ddl.statement();
        Optional<Member> found = names.stream()
                .findFirst()
                .filter(name -> names.size() == 1 && tables.owns(name))
                .flatMap(members::shard);
        if (found.isEmpty() || statement.tables().stream().anyMatch(tables::isPending)) {
            boolean absent =
                    statement.kind() == StatementKind.DROP_VIEW || statement.kind() == StatementKind.DROP_SEQUENCE;
            return absent ? Optional.empty() : Optional.of("a DDL has made or changed a shard");
        }
        Member shard = found.get();
        if (shard.hasSeen(ddl)
                || statement.classified().tokens().sees("CREATE", "TABLE", "IF")
                || statement.kind() == StatementKind.DROP_VIEW) {
            return Optional.empty();
        }
        LOG.info("Applying at {} to a shard of {}: {}", ddl.id().place(), shard.merged(), ddl.original());
        return switch (statement.kind()) {
            case TRUNCATE_TABLE -> {
                members.removeRows(shard, "the source has truncated it, and --ignore does not keep its rows");
                yield Optional.empty();
            }
            case ALTER_TABLE, CHANGE_INDEX ->
                altered(members.formOf(shard), ddl)
                        .map(form -> members.change(
                                shard, form, ddl.id(), statement.settings().isStrict(), () -> {}))
                        .orElse(Optional.of("the target cannot do what this does to its rows: " + ddl.original()));
            case RENAME_TABLE -> swap(shard, ddl);
            default -> Optional.of("a DDL has replaced it");
        };
    }

    /** A cascading key sends the shard to a copy, which refuses it. */
    private Optional<Form> altered(Form before, Ddl ddl) {
        Set<String> words = ddl.original().words();
        boolean mayCascade = words.contains("references")
                && TableClauses.of(ddl.original().classified()).all().stream()
                        .flatMap(clause -> ForeignKey.parse(clause, "", name -> name).stream())
                        .anyMatch(ForeignKey::cascades);
        return mayCascade ? Optional.empty() : forms.after(before, ddl.original());
    }

    private Optional<Member> ghost(TableName onSource) {
        return members.find(onSource).filter(member -> member.role() == Member.Role.GHOST);
    }

    /** Keeps the definition of a shard's working copy. Where that cannot be done, the copy's swap will copy the shard. */
    private Optional<String> followGhost(Ddl ddl) {
        SourceStatement statement = ddl.original();
        Router router = statement.router();
        TableName name = statement.tables().get(0);
        Optional<Member> shard =
                members.shard(router.onTarget(router.shardOfGhost(name).orElseThrow()));
        Optional<Member> old = ghost(name);
        if (shard.isEmpty()
                || !GhostTables.isNewCopy(name)
                || old.filter(member -> member.hasSeen(ddl)).isPresent()) {
            return Optional.empty();
        }
        Optional<Form> form = switch (statement.kind()) {
            case CREATE_TABLE -> created(shard.get(), statement);
            case ALTER_TABLE, CHANGE_INDEX ->
                old.map(member -> member.history().ghostForm())
                        .filter(any -> !FilterEffects.needsCopy(statement))
                        .flatMap(before -> altered(before, ddl));
            default -> Optional.empty();
        };
        form.ifPresentOrElse(
                known -> members.put(List.of(new Member(
                        task,
                        name,
                        shard.get().merged(),
                        Member.Role.GHOST,
                        "",
                        new Member.History(false, List.of(), ddl.id(), known)))),
                () -> old.ifPresent(members::forget));
        return Optional.empty();
    }

    /** gh-ost uses LIKE, and pt-online-schema-change the text of SHOW CREATE TABLE. */
    private Optional<Form> created(Member shard, SourceStatement create) {
        Form own = members.formOf(shard);
        List<TableName> names = create.tables();
        if (names.size() > 1) {
            return Optional.of(own)
                    .filter(any -> create.router().onTarget(names.get(1)).equals(shard.name()));
        }
        if (!create.survivesUtf8()
                || !create.text().matches("(?s)CREATE TABLE [^(]*\\(\n  `.*\n\\) ENGINE=\\w+ .*DEFAULT CHARSET=.*")) {
            return Optional.empty();
        }
        Table table = LeftOut.strip(
                create.parser(),
                new Table(
                        new Entry(names.get(0), Entry.Kind.TABLE, "", ""),
                        List.of(),
                        List.of(),
                        create.inUtf8().text()));
        return Optional.of(table)
                .filter(any -> table.foreignKeys().stream().noneMatch(ForeignKey::cascades))
                .map(any -> ColumnIds.carry(own, forms.of(table.definition()), Map.of(), Set.of()));
    }

    /** The tool has copied the shard's rows, so the swap counts as an ALTER. A comparison then checks what the tool has done. */
    private Optional<String> swap(Member shard, Ddl ddl) {
        List<TableName> names = ddl.original().tables();
        Router router = ddl.original().router();
        TableName own = router.onSource(shard.name());
        Optional<Member> ghost = Optional.of(names)
                .filter(any -> names.size() == 4
                        && names.get(0).equals(own)
                        && names.get(3).equals(own)
                        && router.shardOfGhost(names.get(1)).isPresent()
                        && router.shardOfGhost(names.get(2)).equals(Optional.of(own)))
                .flatMap(any -> ghost(names.get(2)));
        if (ghost.isEmpty()) {
            return Optional.of("a RENAME has given its name to another table, or taken it away");
        }
        Optional<String> doubt = members.change(
                shard,
                requireNonNull(ghost.get().history().ghostForm()),
                ddl.id(),
                true,
                () -> new ComparisonLog(session, task).request("an online schema change has rebuilt the shard " + own));
        members.forget(ghost.get());
        return doubt;
    }
}
