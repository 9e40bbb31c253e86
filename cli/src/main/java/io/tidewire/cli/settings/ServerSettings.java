package io.tidewire.cli.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.replicator.kafka.target.KafkaUrl;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.Tls;
import io.tidewire.replicator.mysql.client.TlsSockets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The settings that say how to connect to one server: the source, the target, or the server that deadlock asks. */
public record ServerSettings(
        Setting<Url> url,
        String passwordVariable,
        Setting<Path> passwordFile,
        Setting<Tls.Mode> tls,
        Setting<Path> ca) {
    private static final int MAX_PASSWORD_FILE_BYTES = 4096;

    /** A URL as it was written. {@code user:@host} has a password, the empty one, and {@code user@host} has none. For Kafka, {@code server} has only the brokers. */
    public record Url(ServerUrl server, boolean hasPassword, Optional<KafkaUrl> kafka) {
        static Url parse(String text) {
            if (KafkaUrl.isOne(text)) {
                KafkaUrl kafka = KafkaUrl.parse(text);
                return new Url(new ServerUrl(kafka.brokers(), "", "", Tls.PREFERRED), false, Optional.of(kafka));
            }
            return new Url(ServerUrl.parse(text), text.matches("(?s)[^:]*://[^:]*:.*@.*"), Optional.empty());
        }

        Url withoutPassword() {
            return new Url(server.withPassword(""), false, kafka);
        }
    }

    boolean hasPasswordInUrl(Layer layer) {
        return layer.find(url).filter(Url::hasPassword).isPresent();
    }

    /** Returns the URL with its password and TLS. A password file wins over the URL, and the URL over the variable. */
    public ServerUrl bind(Values values) {
        if (values.get(url).kafka().isPresent()) {
            throw new UsageException(url.flag()
                    + " has to be a database here. Kafka can be the target of check, replicate, status and recopy.");
        }
        ServerUrl server = values.get(url).server();
        if (server.addresses().size() > 1 && !url.key().equals("target")) {
            throw new UsageException(url.flag() + " takes one host. Only --target may name several.");
        }
        String password = values.find(passwordFile)
                .map(ServerSettings::readPassword)
                .orElse(server.password().isEmpty() ? values.variable(passwordVariable) : server.password());
        Path authorities = values.find(ca).orElse(null);
        Tls.Mode mode = values.find(tls).orElse(authorities == null ? Tls.Mode.PREFERRED : Tls.Mode.VERIFY_IDENTITY);
        if (authorities != null && !mode.verifies()) {
            throw new UsageException("The authority in " + authorities
                    + " would go unused. Choose the TLS mode verify-ca or verify-identity.");
        }
        Tls tls = new Tls(mode, authorities);
        new TlsSockets(tls).checkAuthorities();
        return server.withPassword(password).withTls(tls);
    }

    public static String readPassword(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_PASSWORD_FILE_BYTES + 1);
            List<String> lines = new String(bytes, UTF_8)
                    .replace("\uFEFF", "")
                    .lines()
                    .filter(line -> !line.isBlank())
                    .toList();
            if (lines.size() != 1 || bytes.length > MAX_PASSWORD_FILE_BYTES) {
                throw new UsageException("The password file " + file + " must have one line of text, within "
                        + MAX_PASSWORD_FILE_BYTES + " bytes. An account without a password needs no file.");
            }
            return lines.get(0);
        } catch (IOException e) {
            throw new UsageException(
                    "Cannot read the password file " + file + " ("
                            + e.getClass().getSimpleName() + ").",
                    e);
        }
    }
}
