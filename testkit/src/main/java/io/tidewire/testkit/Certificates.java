package io.tidewire.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;

/** Self-signed certificates, made once for each run. */
public record Certificates(Path certificate, Path key, Path store) {
    public static final String PASSWORD = "changeit";
    public static final Certificates LOOPBACK = make("loopback", "ip:127.0.0.1");
    public static final Certificates STRANGER = make("stranger", "dns:stranger.invalid");

    private static Certificates make(String name, String subject) {
        try {
            Path folder = Files.createTempDirectory(
                    Files.createDirectories(Path.of("target")).toAbsolutePath(), "tls-");
            Path store = folder.resolve("store.p12");
            Programs.run(new ProcessBuilder(
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                    "-genkeypair",
                    "-keyalg",
                    "RSA",
                    "-alias",
                    name,
                    "-dname",
                    "CN=" + name,
                    "-ext",
                    "san=" + subject,
                    "-keystore",
                    store.toString(),
                    "-storepass",
                    PASSWORD));
            KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
            return new Certificates(
                    pem(
                            folder.resolve("cert.pem"),
                            "CERTIFICATE",
                            keys.getCertificate(name).getEncoded()),
                    pem(
                            folder.resolve("key.pem"),
                            "PRIVATE KEY",
                            keys.getKey(name, PASSWORD.toCharArray()).getEncoded()),
                    store);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** With CRLF, and text above, as people save them. */
    private static Path pem(Path file, String label, byte[] content) throws IOException {
        return Files.writeString(
                file,
                "Bag Attributes\r\n\r\n-----BEGIN " + label + "-----\r\n"
                        + Base64.getMimeEncoder(64, new byte[] {'\r', '\n'}).encodeToString(content) + "\r\n-----END "
                        + label + "-----\r\n");
    }
}
