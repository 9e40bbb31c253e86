package io.tidewire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.server.ServerUrl;
import io.tidewire.replicator.server.StopException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name a source, a target and the tables between them. */
@SuppressWarnings("NullAway.Init") // picocli sets the required options
final class ServerOptions {
    private static final int LONGEST_PASSWORD_FILE = 4096;

    @Option(
            names = "--source",
            required = true,
            paramLabel = "URL",
            description = "mysql://user[:password]@host[:port]")
    private ServerUrl source;

    @Option(
            names = "--target",
            required = true,
            paramLabel = "URL",
            description = "mysql://user[:password]@host[:port]")
    private ServerUrl target;

    @Option(
            names = "--source-password-file",
            paramLabel = "FILE",
            description = "Read the source's password from a file. TIDEWIRE_SOURCE_PASSWORD can hold it too.")
    private @Nullable Path sourcePasswordFile;

    @Option(
            names = "--target-password-file",
            paramLabel = "FILE",
            description = "Read the target's password from a file. TIDEWIRE_TARGET_PASSWORD can hold it too.")
    private @Nullable Path targetPasswordFile;

    @Option(
            names = "--include",
            paramLabel = "GLOB",
            description =
                    "Take only these: 'database' or 'database.table', with * and ?. Default: every non-system database.")
    private List<Selection.Glob> includes = new ArrayList<>();

    @Option(names = "--exclude", paramLabel = "GLOB", description = "Leave these out.")
    private List<Selection.Glob> excludes = new ArrayList<>();

    ServerUrl source() {
        return withPassword(source, sourcePasswordFile, "TIDEWIRE_SOURCE_PASSWORD");
    }

    ServerUrl target() {
        return withPassword(target, targetPasswordFile, "TIDEWIRE_TARGET_PASSWORD");
    }

    Selection selection() {
        return new Selection(includes, excludes);
    }

    /** A file wins over the URL, and the URL over the environment. */
    private static ServerUrl withPassword(ServerUrl url, @Nullable Path file, String variable) {
        if (file != null) {
            return url.withPassword(read(file));
        }
        return url.password().isEmpty() ? url.withPassword(System.getenv().getOrDefault(variable, "")) : url;
    }

    private static String read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(LONGEST_PASSWORD_FILE + 1);
            List<String> lines = new String(bytes, UTF_8)
                    .replace("\uFEFF", "")
                    .lines()
                    .filter(line -> !line.isBlank())
                    .toList();
            if (lines.size() != 1 || bytes.length > LONGEST_PASSWORD_FILE) {
                throw new StopException("The password file " + file + " must have one line of text, within "
                        + LONGEST_PASSWORD_FILE + " bytes.");
            }
            return lines.get(0);
        } catch (IOException e) {
            throw new StopException(
                    "Cannot read the password file " + file + " ("
                            + e.getClass().getSimpleName() + ").",
                    e);
        }
    }
}
