package io.tidewire.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.LiveMigration;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** New servers with a {@link LiveMigration} of the database bank between them. */
public final class Stage implements AutoCloseable {
    /** The tests' servers have other defaults than the target. */
    private static final List<String> ACCEPTED = List.of("--accept", "setting");

    public final Server source;
    public final Server target;
    public final LiveMigration live;

    /** The target is TiDB where there is one, and otherwise a server of the source's kind. */
    public Stage(ServerKind sourceKind) {
        this(sourceKind, Servers.available(ServerKind.TIDB) ? ServerKind.TIDB : sourceKind);
    }

    public Stage(ServerKind sourceKind, ServerKind targetKind) {
        this(sourceKind, targetKind, kind -> new String[0]);
    }

    /** {@code options} gives those of each server. */
    public Stage(ServerKind sourceKind, ServerKind targetKind, Function<ServerKind, String[]> options) {
        for (ServerKind kind : List.of(sourceKind, targetKind)) {
            assumeTrue(kind == ServerKind.MARIADB || Servers.isLocal(kind), () -> Servers.howToGet(kind));
        }
        source = Servers.start(sourceKind, "UTC", options.apply(sourceKind));
        target = options.apply(targetKind).length == 0
                ? Servers.startToCrash(targetKind)
                : Servers.start(targetKind, "UTC", options.apply(targetKind));
        live = new LiveMigration(source, target, "bank", Tidewire::start);
    }

    public JavaProcess startSwitch(String... options) {
        return live.start(
                "switch", Stream.concat(ACCEPTED.stream(), Stream.of(options)).toArray(String[]::new));
    }

    public Tidewire.Result switchOver(String... options) throws InterruptedException {
        return await(startSwitch(options));
    }

    public Tidewire.Result run(String command, String... options) throws InterruptedException {
        return await(live.start(command, options));
    }

    private static Tidewire.Result await(JavaProcess command) throws InterruptedException {
        try (command) {
            return new Tidewire.Result(command.waitFor(), command.out(), command.err());
        }
    }

    /** Switches, and returns the last line. A loaded machine may stretch the pause. */
    public String assertSwitches(String... options) throws InterruptedException {
        Tidewire.Result result = switchOver(Stream.concat(Stream.of("--max-pause", "30s"), Stream.of(options))
                .toArray(String[]::new));
        assertThat(result.exitCode()).as(result.out() + result.err()).isZero();
        assertThat(result.out().lines()).last().asString().startsWith("SWITCHED");
        return result.out().substring(result.out().lastIndexOf("SWITCHED")).strip();
    }

    /** Returns all that the command has printed. */
    public String assertStays(String reason, String... options) throws InterruptedException {
        Tidewire.Result result = switchOver(options);
        assertThat(result.out().lines())
                .as(result.out() + result.err())
                .last()
                .asString()
                .startsWith("NOT SWITCHED")
                .contains(reason);
        assertThat(result.exitCode()).isEqualTo(1);
        return result.out();
    }

    public boolean isOnTarget() {
        return target.value("SELECT COUNT(*) FROM tidewire.seal").equals("1");
    }

    /** Compares both sides with the tests' own code. */
    public void assertEqualRows() {
        Map<String, List<String>> copy = Contents.of(target, "bank", false);
        Contents.of(source, "bank", false).forEach((part, lines) -> {
            if (part.endsWith(" rows")) {
                assertThat(copy.get(part)).as(part + " on the target").isEqualTo(lines);
            }
        });
    }

    public static HikariDataSource hikari(String url, int size) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(size);
        pool.setAutoCommit(false);
        return pool;
    }

    @Override
    public void close() {
        live.close();
        source.close();
        target.close();
    }
}
