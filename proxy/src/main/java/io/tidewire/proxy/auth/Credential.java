package io.tidewire.proxy.auth;

import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the proxy has learned from a client's login, so that it can log in to another server as that client. Thread-safe. */
public final class Credential {
    public static final Credential UNKNOWN = new Credential(null, Optional::empty);

    private final byte @Nullable [] password;
    private final Supplier<Optional<byte[]>> findSha1;
    private volatile Optional<byte[]> sha1;

    /** {@code findSha1} gives SHA1(password), and is asked again until it has. */
    Credential(byte @Nullable [] password, Supplier<Optional<byte[]>> findSha1) {
        this.password = password;
        this.findSha1 = findSha1;
        sha1 = findSha1.get();
    }

    static Credential of(byte[] password) {
        return new Credential(password, () -> Optional.of(Passwords.sha1(password)));
    }

    private Optional<byte[]> sha1() {
        Optional<byte[]> found = sha1.or(findSha1);
        sha1 = found;
        return found;
    }

    public boolean isKnown() {
        return sha1().isPresent();
    }

    /** The answer to a plugin's challenge. Empty for a plugin that needs more than the proxy knows. */
    public Optional<byte[]> answer(String plugin, String nonce) {
        if (password != null && password.length == 0) {
            return Optional.of(new byte[0]);
        }
        return plugin.equals(Passwords.NATIVE)
                ? sha1().map(key -> Passwords.nativeMask(key, nonce, Passwords.sha1(key)))
                : Optional.ofNullable(password)
                        .filter(any -> plugin.equals(Passwords.CACHING_SHA2))
                        .map(clear -> Passwords.sha2Answer(clear, nonce));
    }

    /** The password with a zero byte after it, as full authentication sends it. */
    public Optional<byte[]> cleartext() {
        return Optional.ofNullable(password).map(clear -> Arrays.copyOf(clear, clear.length + 1));
    }
}
