package io.tidewire.cli;

import io.tidewire.replicator.schema.Selection;
import io.tidewire.replicator.server.ServerUrl;
import io.tidewire.replicator.server.Tls;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that name a source, a target and the tables between them. */
@SuppressWarnings("NullAway.Init") // picocli sets the required options
final class ServerOptions {

    @Option(
            names = "--source",
            required = true,
            paramLabel = "URL",
            description = "mysql://user[:password]@host[:port]")
    private ServerUrl source;

    @Option(
            names = "--source-password-file",
            paramLabel = "FILE",
            description = "Read the source's password from a file. TIDEWIRE_SOURCE_PASSWORD can hold it too.")
    private @Nullable Path sourcePasswordFile;

    @Option(names = "--source-tls", paramLabel = "MODE", description = TargetOptions.TLS_MODES)
    private Tls.@Nullable Mode sourceTls;

    @Option(names = "--source-ca", paramLabel = "FILE", description = TargetOptions.AUTHORITIES)
    private @Nullable Path sourceAuthorities;

    @Mixin
    private TargetOptions target = new TargetOptions();

    @Option(
            names = "--include",
            paramLabel = "GLOB",
            description =
                    "Take only these: 'database' or 'database.table', with * and ?. Default: every non-system database.")
    private List<Selection.Glob> includes = new ArrayList<>();

    @Option(names = "--exclude", paramLabel = "GLOB", description = "Leave these out.")
    private List<Selection.Glob> excludes = new ArrayList<>();

    ServerUrl source() {
        return Logins.secured(
                Logins.withPassword(source, sourcePasswordFile, "TIDEWIRE_SOURCE_PASSWORD"),
                sourceTls,
                sourceAuthorities);
    }

    ServerUrl target() {
        return target.url();
    }

    Selection selection() {
        return new Selection(includes, excludes);
    }
}
