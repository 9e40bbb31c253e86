package io.tidewire.cli.dm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.Tls;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** How DM connects to a source or to the target. The password in {@code url} is as DM's file has it. */
record Login(ServerUrl url) {
    private static final int CIPHER_BLOCK_BYTES = 16;

    static Login of(Section server, Remarks remarks) {
        String user = server.required("user");
        if (user.matches("(?s).*[\\s:].*")) {
            // A password line with the wrong indent continues the user's name, which is printed.
            throw server.mistake("user", "has a blank or a colon. Check the line after it");
        }
        return new Login(new ServerUrl(
                List.of(address(server)), user, server.text("password"), tls(server.section("security"), remarks)));
    }

    @SuppressWarnings("UnusedException") // the message says all
    private static HostPort address(Section server) {
        String host = server.required("host");
        try {
            return HostPort.parse(
                    (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":"
                            + server.number("port", 3306),
                    3306);
        } catch (IllegalArgumentException e) {
            throw server.mistake("host", "and its port are not a valid address");
        }
    }

    /** DM checks the server's certificate against the authority, but not the name in it. */
    private static Tls tls(Section security, Remarks remarks) {
        String authority = security.text("ssl-ca");
        if (authority.contains("\0")) {
            throw security.mistake("ssl-ca", "is not a valid path");
        }
        if (!authority.isEmpty()) {
            Path file = Path.of(authority);
            if (!file.isAbsolute()) {
                remarks.note(
                        security.place("ssl-ca"), "This path is taken to start at the folder where import-dm ran.");
            }
            return new Tls(Tls.Mode.VERIFY_CA, file.toAbsolutePath().normalize());
        }
        if (security.has("ssl-ca-bytes") || security.has("ssl-ca-base64")) {
            return new Tls(Tls.Mode.VERIFY_CA, null);
        }
        return Stream.of("ssl-cert", "ssl-cert-bytes", "ssl-cert-base64").anyMatch(security::has)
                ? new Tls(Tls.Mode.REQUIRED, null)
                : Tls.PREFERRED;
    }

    boolean hasPassword() {
        return !url.password().isEmpty();
    }

    /** Whether dmctl has masked the password or encrypted it, which puts an @ after the cipher's first block. */
    boolean isPasswordHidden() {
        try {
            byte[] bytes = Base64.getDecoder().decode(url.password());
            return bytes.length > CIPHER_BLOCK_BYTES && bytes[CIPHER_BLOCK_BYTES] == '@';
        } catch (IllegalArgumentException notBase64) {
            return url.password().equals("******");
        }
    }

    String urlWithoutPassword() {
        return "mysql://" + URLEncoder.encode(url.user(), UTF_8) + "@" + url.hosts();
    }
}
