package io.tidewire.proxy.auth;

import io.tidewire.proxy.wire.ClientIdentity;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Works out a {@link Credential} from each login that a server has accepted. It keeps them in memory only. Thread-safe.
 *
 * <p>A mysql_native_password answer and the account's stored hash together give SHA1(password), which is enough for any
 * server. A caching_sha2_password answer gives nothing, so the client is asked for the password itself, once for each account.
 */
public final class Credentials {
    /** An account can have several hosts, each with two passwords. */
    private static final int PASSWORDS_A_USER = 8;

    private static final int MOST_REFUSALS = 10_000;

    private final Map<String, List<byte[]>> passwords = new ConcurrentHashMap<>();
    private final Set<List<String>> refusals = ConcurrentHashMap.newKeySet();
    private volatile Map<String, List<byte[]>> hashes = Map.of();

    /** Making the RSA key takes up to a second, which would stall all sessions on the event loop that first needs it. */
    public Credentials() {
        Passwords.publicKeyPacket();
    }

    /** Takes the mysql_native_password hashes of the source's accounts, by undecoded user name. */
    public void useHashes(Map<String, List<byte[]>> stored) {
        hashes = stored;
    }

    /** The credential of a client whose last answer to a challenge has been accepted. */
    public Credential of(String user, String plugin, String nonce, byte[] answer) {
        if (answer.length <= 1) {
            return Credential.of(new byte[0]);
        }
        if (plugin.equals(Passwords.CACHING_SHA2)) {
            return passwords.getOrDefault(user, List.of()).stream()
                    .filter(password -> MessageDigest.isEqual(answer, Passwords.sha2Answer(password, nonce)))
                    .findFirst()
                    .map(Credential::of)
                    .orElse(Credential.UNKNOWN);
        }
        return !plugin.isEmpty() && !plugin.equals(Passwords.NATIVE)
                ? Credential.UNKNOWN
                : new Credential(
                        null,
                        () -> hashes.getOrDefault(user, List.of()).stream()
                                .flatMap(hash -> Stream.of(Passwords.nativeMask(answer, nonce, hash))
                                        .filter(key -> MessageDigest.isEqual(Passwords.sha1(key), hash)))
                                .findFirst());
    }

    /** Remembers the password of a full authentication that a server has accepted. It ends with a zero byte. */
    public Credential remember(String user, byte[] cleartext) {
        byte[] password = Arrays.copyOf(cleartext, Math.max(0, cleartext.length - 1));
        passwords.merge(
                user,
                List.of(password),
                (known, added) -> Stream.concat(
                                added.stream(), known.stream().filter(other -> !Arrays.equals(other, password)))
                        .limit(PASSWORDS_A_USER)
                        .toList());
        return Credential.of(password);
    }

    /** Like {@link #remember}, for a password that no server has seen. It has to be the one behind the accepted answer. */
    public Credential rememberIfBehind(byte[] answer, String nonce, String user, byte[] cleartext) {
        return cleartext.length > 0
                        && MessageDigest.isEqual(
                                answer, Passwords.sha2Answer(Arrays.copyOf(cleartext, cleartext.length - 1), nonce))
                ? remember(user, cleartext)
                : Credential.UNKNOWN;
    }

    /** Whether to ask this client for its password. One that has hung up at that question is not asked again. */
    public boolean mayAsk(ClientIdentity client) {
        return !refusals.contains(List.of(client.user(), client.clientName())) && refusals.size() < MOST_REFUSALS;
    }

    public void refusedBy(ClientIdentity client) {
        refusals.add(List.of(client.user(), client.clientName()));
    }
}
