package io.tidewire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** HAProxy in TCP mode: the peer that Tidewire's proxy is compared with, and the load balancer of a test cluster. */
public final class Haproxy implements AutoCloseable {
    public static final String HOW_TO_GET = "HAProxy was not found. Install it so that haproxy is on the PATH.";

    private final int port = Servers.freePort();
    private final Path config;
    private final Process process;

    public static boolean available() {
        return Programs.find("haproxy").isPresent();
    }

    /** Takes more lines for its global section. */
    public Haproxy(Server backend, String... global) throws IOException, InterruptedException {
        this(List.of("server backend " + backend.host() + ":" + backend.port()), global);
    }

    /** Takes turns among the nodes that send a greeting. */
    static Haproxy balancing(List<String> addresses) throws IOException, InterruptedException {
        List<String> lines = new ArrayList<>(List.of(
                "balance roundrobin",
                "retries 3",
                "option redispatch 1",
                "option tcp-check",
                "tcp-check expect string mysql_native_password"));
        addresses.forEach(
                address -> lines.add("server node" + lines.size() + " " + address + " check inter 1s rise 1 fall 2"));
        return new Haproxy(lines);
    }

    private Haproxy(List<String> servers, String... global) throws IOException, InterruptedException {
        Path binary = Programs.find("haproxy").orElseThrow(() -> new NoServerException(HOW_TO_GET));
        config = Files.writeString(
                Files.createTempFile("tidewire-", ".cfg"),
                String.join(
                        "\n",
                        "global",
                        "maxconn 400",
                        String.join("\n", global),
                        "listen mysql",
                        "mode tcp",
                        "timeout connect 5s",
                        "timeout client 1h",
                        "timeout server 1h",
                        "bind 127.0.0.1:" + port,
                        String.join("\n", servers),
                        ""));
        process = new ProcessBuilder(binary.toString(), "-db", "-q", "-f", config.toString())
                .redirectErrorStream(true)
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        while (!answers()) {
            if (process.waitFor(20, TimeUnit.MILLISECONDS)) {
                throw new NoServerException("HAProxy did not start: "
                        + new String(process.getInputStream().readAllBytes(), UTF_8));
            }
        }
    }

    private boolean answers() {
        try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return probe.isConnected();
        } catch (IOException e) {
            return false;
        }
    }

    public int port() {
        return port;
    }

    public long pid() {
        return process.pid();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.delete(config);
    }
}
