package io.tidewire.cli;

import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.migration.findings.Rehearsal;
import io.tidewire.replicator.model.task.RehearsedShape;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.state.RehearsalStore;
import io.tidewire.replicator.mysql.sink.state.StoredTasks;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "rehearsal",
        description =
                "Show the errors, the differing results and the latency of the traffic that proxies have mirrored.",
        sortOptions = false)
final class RehearsalCommand implements Subcommand {
    @Override
    public boolean printsTaskName(Values values) {
        return values.get(Settings.JSON);
    }

    @Override
    public int run(Values values) {
        try (Session session = new Session("target", Settings.TARGET.bind(values))) {
            RehearsalStore store = new RehearsalStore(
                    session,
                    StoredTasks.require(session, values.get(Settings.TASK)).name());
            List<RehearsedShape> shapes = store.read();
            if (values.get(Settings.RESET)) {
                if (!shapes.isEmpty()) {
                    store.clear();
                }
                Subcommand.report(values).note("The rehearsal starts again.");
                return Main.DONE;
            }
            Subcommand.report(values).add(shapes, Rehearsal.lines(shapes));
            return shapes.stream()
                            .flatMap(shape -> Rehearsal.findings(shape).stream())
                            .anyMatch(finding -> finding.acceptedBy(values.get(Settings.ACCEPT))
                                    .blocks())
                    ? Main.FINDING
                    : Main.DONE;
        }
    }
}
