package io.tidewire.replicator.mysql.sink.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * An empty table in the target's tidewire database, on which the target shows what a definition or an ALTER comes to. It is made
 * anew each time, so it needs no journal.
 */
public record ScratchTable(String task, DdlRunner runner, Translator translator) {
    /** A table as the target prints it, and how that differs from the source's. */
    public record Result(Table table, TableMapping mapping) {}

    public TableName name() {
        return new TableName(
                "tidewire",
                "scratch_"
                        + UUID.nameUUIDFromBytes(task.getBytes(UTF_8))
                                .toString()
                                .replace("-", ""));
    }

    /** {@code printed} is a CREATE TABLE for {@link #name}, in the form in which the source prints one. */
    public Result create(String printed) {
        SourceStatement statement = runner.parser().definition("", printed);
        Plan plan = translator.definition(statement, false, List.of());
        drop();
        return run(plan, statement, plan.mapping());
    }

    /** Empty if the target cannot do the same. {@code alter} and the definition of {@code before} have the {@link #name}. */
    public Optional<Result> alter(Result before, SourceStatement alter) {
        drop();
        runner.run(Step.borrowing(before.table().definition()), runner.parser().ours(""), marker());
        translator.targets().assume(new Catalog(runner.session()).table(entry()), before.mapping());
        try {
            Plan plan = translator.table(alter, List.of());
            if (plan.recopy() == null) {
                return Optional.of(run(plan, alter, plan.notes().isEmpty() ? before.mapping() : plan.mapping()))
                        .filter(after -> plan.columns().isEmpty()
                                || plan.columns().equals(after.table().columnNames()));
            }
        } catch (ServerError e) {
            if (!e.refusesSql()) {
                throw e;
            }
        }
        drop();
        return Optional.empty();
    }

    private Result run(Plan plan, SourceStatement statement, TableMapping mapping) {
        plan.steps().forEach(step -> runner.run(step, statement, marker()));
        Table table = new Catalog(runner.session()).table(entry());
        drop();
        return new Result(table, mapping);
    }

    private Entry entry() {
        return new Catalog(runner.session()).entry(name()).orElseThrow();
    }

    /** A job of an earlier run may still be at work on the table. */
    private void drop() {
        new DdlJobs(runner.session()).await(markerPrefix(), List.of(name()));
        if (new Catalog(runner.session()).entry(name()).isPresent()) {
            runner.run(Step.of("DROP TABLE " + name().quoted()), marker());
        }
    }

    private String marker() {
        return markerPrefix() + " " + UUID.randomUUID();
    }

    private String markerPrefix() {
        return "tidewire " + name().name();
    }
}
