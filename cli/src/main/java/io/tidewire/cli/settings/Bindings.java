package io.tidewire.cli.settings;

import io.netty.handler.ssl.SslContext;
import io.tidewire.proxy.routing.Migration;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.proxy.settings.ProxySettings;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.replicator.migration.cutover.CutOver;
import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Merges;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.SpoolSettings;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.replicator.model.task.Writers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds the replicator's and the proxy's own types from values, and checks the rules that span several settings. */
public final class Bindings {
    private Bindings() {}

    public static TaskSpec task(Values values) throws IOException {
        ServerSettings.Url target = values.get(Settings.TARGET.url());
        return new TaskSpec(
                Settings.SOURCE.bind(values),
                target.kafka().isPresent() ? target.server() : Settings.TARGET.bind(values),
                values.get(Settings.TASK),
                selection(values),
                rules(values),
                start(values),
                values.get(Settings.UNTIL_CAUGHT_UP),
                new SpoolSettings(spoolFolder(values), values.get(Settings.SPOOL_LIMIT)),
                new Writers(values.get(Settings.WRITERS)),
                limits(values));
    }

    private static Optional<StartingPoint> start(Values values) {
        Optional<StartingPoint> replayUntil = values.find(Settings.REPLAY_UNTIL);
        if (replayUntil.isPresent() && values.find(Settings.START_AT).isEmpty()) {
            throw new UsageException("--replay-until needs --start-at.");
        }
        return values.find(Settings.START_AT).map(point -> new StartingPoint(point.text(), replayUntil));
    }

    /** A run of a stored task until it has caught up, with the defaults of replicate. */
    public static TaskSpec catchUp(Values values, StoredTask task) throws IOException {
        return new TaskSpec(
                Settings.SOURCE.bind(values),
                Settings.TARGET.bind(values),
                task.name(),
                task.selection(),
                task.rules(),
                Optional.empty(),
                true,
                new SpoolSettings(spoolFolder(values), values.get(Settings.SPOOL_LIMIT)),
                new Writers(values.get(Settings.WRITERS)),
                limits(values));
    }

    public static SourceLimits limits(Values values) {
        if (values.get(Settings.MAX_THREADS_RUNNING) < 1) {
            throw new UsageException("--max-threads-running must be above 0.");
        }
        return new SourceLimits(
                values.find(Settings.COPY_RATE).orElse(0L),
                values.get(Settings.MAX_THREADS_RUNNING),
                values.get(Settings.MAX_REPLICA_LAG),
                values.get(Settings.ALLOW_TABLE_LOCK),
                SourceLimits.Pace.DEFAULT);
    }

    public static Selection selection(Values values) {
        return new Selection(values.get(Settings.INCLUDE), values.get(Settings.EXCLUDE));
    }

    public static Rules rules(Values values) {
        try {
            return new Rules(
                    new Routes(values.get(Settings.RENAME)),
                    values.get(Settings.IGNORE),
                    values.get(Settings.COLLATION),
                    new Merges(
                            values.get(Settings.MERGE),
                            values.find(Settings.ORIGIN_COLUMN).orElse("")),
                    new Filters(values.get(Settings.WHERE), values.get(Settings.DROP_COLUMN)));
        } catch (IllegalArgumentException e) {
            throw new UsageException("The task cannot run, as " + e.getMessage() + ".", e);
        }
    }

    /** The default is in the user's cache folder, or in the temporary folder for a service account without a home. */
    private static Path spoolFolder(Values values) throws IOException {
        Optional<Path> given = values.find(Settings.SPOOL_DIR);
        if (given.isPresent()) {
            return given.get();
        }
        String cache = values.variable("XDG_CACHE_HOME");
        Path home = Path.of(System.getProperty("user.home"));
        if (cache.isEmpty() && !Files.isWritable(home)) {
            Path folder =
                    Path.of(System.getProperty("java.io.tmpdir"), "tidewire-spool-" + System.getProperty("user.name"));
            // Setting the permissions fails if another user created the folder, which keeps the rows private.
            return Files.setPosixFilePermissions(
                    Files.createDirectories(folder), PosixFilePermissions.fromString("rwx------"));
        }
        return (cache.isEmpty() ? home.resolve(".cache") : Path.of(cache)).resolve("tidewire/spool");
    }

    public static CutOver.Job cutOver(Values values) {
        return new CutOver.Job(
                Settings.SOURCE.bind(values),
                Settings.TARGET.bind(values),
                values.get(Settings.TASK),
                values.get(Settings.TIMEOUT),
                values.get(Settings.ACCEPT));
    }

    /** A backend wins, since a file that has a task's source and target may also have a proxy for that target. */
    public static boolean isInFrontOfMigration(Values values) {
        if (!values.get(Settings.BACKEND).isEmpty()) {
            if (values.get(Settings.MIRROR)) {
                throw new UsageException("--mirror needs --source and --target in place of --backend.");
            }
            return false;
        } else if (values.find(Settings.SOURCE.url()).isEmpty()
                || values.find(Settings.TARGET.url()).isEmpty()) {
            throw new UsageException("The proxy needs --backend, or else --source and --target.");
        }
        return true;
    }

    public static Migration migration(Values values, Migration.Replication replication) throws IOException {
        ServerUrl source = Settings.SOURCE.bind(values);
        return new Migration(
                source.address(), backendTls(values, source), values.get(Settings.MIRROR) ? replication : null);
    }

    /** A side that Tidewire's own connections verify is verified for the applications' too. */
    private static @Nullable SslContext backendTls(Values values, @Nullable ServerUrl side) throws IOException {
        if (side != null && side.tls().mode().verifies()) {
            return Tls.verifying(side.tls().authorities());
        }
        Path authorities = values.find(Settings.BACKEND_CA).orElse(null);
        return values.get(Settings.BACKEND_TLS) || authorities != null ? Tls.verifying(authorities) : null;
    }

    public static ProxySettings proxy(Values values) throws IOException {
        ServerUrl target = isInFrontOfMigration(values) ? Settings.TARGET.bind(values) : null;
        Limits limits = new Limits(
                values.get(Settings.MAX_CONNECTIONS),
                values.get(Settings.LOGIN_TIMEOUT),
                values.find(Settings.STATEMENT_TIMEOUT).orElse(Limits.DEFAULT.statement()),
                values.get(Settings.DRAIN_TIMEOUT));
        if (limits.connections() < 1 || limits.login().isZero()) {
            throw new UsageException("--max-connections and --login-timeout must be above 0.");
        }
        return new ProxySettings(
                values.get(Settings.LISTEN),
                target == null ? values.get(Settings.BACKEND) : target.addresses(),
                Set.copyOf(values.get(Settings.KEEP_ALIVE_USER)),
                proxyTls(values, target),
                limits,
                values.get(Settings.PROXY_PROTOCOL),
                values.get(Settings.EXPOSE_LOOPBACK_BACKEND),
                values.get(Settings.DEADLOCK_VALUES));
    }

    private static Tls proxyTls(Values values, @Nullable ServerUrl target) throws IOException {
        Optional<Path> certificate = values.find(Settings.TLS_CERT);
        Optional<Path> key = values.find(Settings.TLS_KEY);
        if (certificate.isPresent() != key.isPresent()) {
            throw new UsageException("Give --tls-cert and --tls-key together.");
        }
        return new Tls(
                certificate.isPresent() ? Tls.serving(certificate.get(), key.orElseThrow()) : null,
                backendTls(values, target),
                values.get(Settings.ALLOW_PLAINTEXT));
    }
}
