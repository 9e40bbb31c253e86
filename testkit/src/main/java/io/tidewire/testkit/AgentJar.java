package io.tidewire.testkit;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;

/** The packaged agent of this checkout. */
public final class AgentJar {
    public static final String HOW_TO_GET = "The agent is not built. Run mvn -DskipTests package.";

    private AgentJar() {}

    /** Found from this module's own build folder. */
    public static Path path() {
        Path own = Path.of(URI.create(AgentJar.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
        return own.resolve("../../../agent/target/tidewire-agent.jar").normalize();
    }

    /** The JVM option that attaches it. */
    public static String option() {
        if (!Files.exists(path())) {
            throw new IllegalStateException(HOW_TO_GET);
        }
        return "-javaagent:" + path();
    }
}
