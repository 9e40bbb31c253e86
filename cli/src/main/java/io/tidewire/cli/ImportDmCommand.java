package io.tidewire.cli;

import io.tidewire.cli.dm.DmImport;
import io.tidewire.cli.settings.ServerSettings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.UsageException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Not a {@link Subcommand}, because it writes a settings file and must not be steered by one. */
@Command(name = "import-dm", description = "Print the settings that take over a stopped DM task.", sortOptions = false)
final class ImportDmCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "TASK.yaml", description = "DM's task file.")
    private Path task = Path.of("");

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "SOURCE.yaml",
            description = "DM's file for each source of the task.")
    private List<Path> sources = new ArrayList<>();

    @Option(
            names = "--target-password-file",
            paramLabel = "FILE",
            description =
                    "Read the target's password from a file. TIDEWIRE_TARGET_PASSWORD can hold it too. Default: the plain password in the task file.")
    private @Nullable Path passwordFile;

    @Option(
            names = "--new-copy",
            description = "Do not read DM's checkpoint, and print settings that copy the tables again.")
    private boolean newCopy;

    @Override
    public Integer call() throws InterruptedException {
        if (Stream.concat(Stream.of(task), sources.stream())
                .anyMatch(file -> file.toString().matches("(?s)\\w+:/.*@.*"))) {
            throw new UsageException("import-dm takes DM's files, and no URL.");
        }
        DmImport result =
                newCopy ? DmImport.forNewCopy(task, sources) : DmImport.fromCheckpoint(task, sources, targetPassword());
        System.out.print(result.settings());
        if (result.decisions().isEmpty()) {
            return Main.DONE;
        }
        System.err.println("The settings are NOT READY. Decide these, which stand at the top of the file too:");
        result.decisions().forEach(decision -> System.err.println("- " + decision));
        return Main.FINDING;
    }

    private Optional<String> targetPassword() {
        return Optional.ofNullable(passwordFile)
                .map(ServerSettings::readPassword)
                .or(() -> Optional.ofNullable(System.getenv(Settings.TARGET.passwordVariable()))
                        .filter(value -> !value.isBlank()));
    }
}
