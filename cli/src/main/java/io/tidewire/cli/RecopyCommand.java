package io.tidewire.cli;

import static java.util.stream.Collectors.joining;

import io.tidewire.cli.settings.KafkaBindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.kafka.target.Cluster;
import io.tidewire.replicator.migration.KafkaTasks;
import io.tidewire.replicator.migration.RecopyOrder;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
        name = "recopy",
        description = "Have a task copy tables again, whether it runs now or later.",
        sortOptions = false)
final class RecopyCommand implements Subcommand {
    @Override
    public int run(Values values) {
        List<TableName> tables = values.get(Settings.TABLE);
        String task = values.get(Settings.TASK);
        boolean startsOver = tables.contains(RecopyRequest.EVERYTHING);
        String promise = "Task " + task + " will copy "
                + (startsOver
                        ? "everything"
                        : tables.stream().map(TableName::toString).collect(joining(", "))) + " again.";
        Optional<Cluster> kafka = KafkaBindings.cluster(values);
        if (kafka.isPresent()) {
            KafkaTasks.recopy(kafka.get(), task, tables);
            System.out.println(promise);
            return Main.DONE;
        }
        try (Session session = new Session("target", Settings.TARGET.bind(values))) {
            StoredTask stored = StoredTasks.require(session, task);
            if (startsOver) {
                RecopyOrder.startOver(session, task);
                System.out.println(promise);
                return Main.DONE;
            }
            RecopyOrder.give(session, stored, tables);
            for (TableName table : tables) {
                System.out.println("Task " + stored.name()
                        + (RecopyOrder.isKnown(session, stored, table)
                                ? " will copy " + table + " again."
                                : " has no " + table + " yet, and will copy it if the source has one."));
            }
        }
        return Main.DONE;
    }
}
