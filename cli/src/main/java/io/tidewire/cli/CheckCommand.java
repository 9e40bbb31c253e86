package io.tidewire.cli;

import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.KafkaBindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.migration.Report;
import io.tidewire.replicator.migration.check.Check;
import io.tidewire.replicator.migration.check.CheckReport;
import io.tidewire.replicator.migration.check.KafkaCheck;
import io.tidewire.replicator.migration.findings.FindingText;
import io.tidewire.replicator.model.task.Finding;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
        name = "check",
        description = "List all that would stop a task, and how applications would behave differently on the target.",
        sortOptions = false)
final class CheckCommand implements Subcommand {
    /** The last line of the JSON form. */
    record Summary(boolean ready, long problems, long toAccept) {}

    @Override
    public boolean printsTaskName(Values values) {
        return values.get(Settings.JSON);
    }

    @Override
    public int run(Values values) {
        Optional<KafkaTarget> kafka = KafkaBindings.target(values);
        CheckReport checked = kafka.isPresent()
                ? KafkaCheck.run(
                        Settings.SOURCE.bind(values),
                        kafka.get(),
                        Bindings.selection(values),
                        Bindings.rules(values),
                        values.get(Settings.TASK),
                        Bindings.limits(values))
                : Check.run(
                        Settings.SOURCE.bind(values),
                        Settings.TARGET.bind(values),
                        Bindings.selection(values),
                        Bindings.rules(values),
                        values.get(Settings.TASK),
                        values.find(Settings.START_AT).isEmpty(),
                        Bindings.limits(values));
        List<Finding> findings = FindingText.accept(checked.all(), values.get(Settings.ACCEPT));
        Report report = Subcommand.report(values);
        report.add(findings, FindingText.lines(findings));
        FindingText.blocking(findings)
                .filter(any -> kafka.isEmpty())
                .ifPresent(sentence -> report.add(List.of(), List.of("Before the cut-over: " + sentence)));
        long problems = findings.stream()
                .filter(finding -> finding.level() == Finding.Level.PROBLEM)
                .count();
        report.add(
                List.of(new Summary(
                        problems == 0,
                        problems,
                        findings.stream().filter(Finding::blocks).count())),
                List.of(
                        problems == 0
                                ? "Ready: nothing was found that would stop the task."
                                : "Not ready: " + problems + (problems == 1 ? " problem." : " problems.")));
        return problems == 0 ? Main.DONE : Main.FINDING;
    }
}
