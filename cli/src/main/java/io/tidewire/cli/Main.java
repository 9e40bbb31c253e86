package io.tidewire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.cli.settings.Flags;
import io.tidewire.cli.settings.UsageException;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Optional;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** The tidewire command. Results go to standard output and logs to standard error, both in UTF-8. */
@CommandLine.Command(
        name = "tidewire",
        description = "Moves MySQL and MariaDB to TiDB, exactly once and byte for byte.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        subcommands = {
            CheckCommand.class,
            ReplicateCommand.class,
            StatusCommand.class,
            VerifyCommand.class,
            AccountsCommand.class,
            ImportDmCommand.class,
            RehearsalCommand.class,
            SwitchCommand.class,
            CutoverCommand.class,
            ReopenCommand.class,
            RecopyCommand.class,
            SkipDdlCommand.class,
            ReplaceDdlCommand.class,
            ProxyCommand.class,
            DeadlockCommand.class,
            Main.Completion.class
        },
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:done, or equal",
            "1:tables differ, a check or rehearsal has findings, or a switch was refused",
            "2:could not do the job"
        })
public final class Main {
    static final int DONE = 0;
    static final int FINDING = 1;
    static final int FAILED = 2;

    private Main() {}

    public static void main(String[] arguments) throws InterruptedException, IOException {
        System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8));
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> System.exit(report(error)));
        Optional<Invocation> invocation = Invocation.parse(arguments, System.getenv());
        System.exit(
                invocation.isPresent()
                        ? invocation.get().command().runAll(invocation.get().tasks())
                        : commandLine().execute(arguments));
    }

    public static CommandLine commandLine() {
        return Flags.addTo(new CommandLine(new Main()))
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(
                        (error, arguments) -> report(CommandLineErrors.withoutPasswords(error, arguments)))
                .setExecutionExceptionHandler((error, command, parsed) -> report(error));
    }

    static int report(Throwable error) {
        if (error instanceof StopException stop) {
            Logs.fatal(stop.withCode());
        } else if (error instanceof UsageException || error instanceof RetryException || error instanceof IOException) {
            Logs.fatal(String.valueOf(error.getMessage()));
        } else if (error instanceof OutOfMemoryError) {
            Logs.fatal("Java ran out of memory. Give it more, as with JAVA_OPTS=-Xmx2g, and restart.");
        } else {
            LoggerFactory.getLogger(Main.class).error("Stopped by a fault in Tidewire. Please report it.", error);
        }
        return FAILED;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"tidewire " + Main.class.getPackage().getImplementationVersion()};
        }
    }

    @CommandLine.Command(
            name = "completion",
            description = "Print completion for bash and zsh. Use it so: source <(tidewire completion)")
    static final class Completion implements Runnable {
        @Override
        public void run() {
            System.out.print(picocli.AutoComplete.bash("tidewire", commandLine()));
        }
    }
}
