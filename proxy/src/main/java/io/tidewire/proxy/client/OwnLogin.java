package io.tidewire.proxy.client;

import io.tidewire.proxy.auth.Passwords;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.PayloadReader;
import java.util.Optional;

/** Answers a server's challenges for an account. */
final class OwnLogin {
    private final Account account;
    private final Greeting greeting;
    private final boolean secure;
    private final boolean loopback;
    private String nonce;
    private boolean awaitsKey;

    OwnLogin(Account account, Greeting greeting, boolean secure, boolean loopback) {
        this.account = account;
        this.greeting = greeting;
        this.secure = secure;
        this.loopback = loopback;
        nonce = greeting.salt();
    }

    /** If the account has another plugin, the server asks again. */
    byte[] handshakeResponse() {
        String plugin = account.credential().cleartext().isPresent() ? Passwords.CACHING_SHA2 : Passwords.NATIVE;
        plugin = greeting.plugin().equals(plugin) ? plugin : Passwords.NATIVE;
        return account.login().repeat(greeting, secure, answerTo(plugin), plugin);
    }

    private byte[] answerTo(String plugin) {
        return account.credential()
                .answer(plugin, nonce)
                .orElseThrow(() -> new RefusedException(
                        "the server asks for " + plugin + ", and the client has logged in with another plugin"));
    }

    /** The answer to a packet that is neither OK nor ERR, if it needs one. */
    Optional<byte[]> answer(byte[] payload) {
        PayloadReader in = new PayloadReader(payload);
        if (in.u8() == Passwords.AUTH_SWITCH_REQUEST) {
            String plugin = in.nulTerminatedString();
            nonce = in.text(Math.min(in.remaining(), greeting.salt().length()));
            return Optional.of(answerTo(plugin));
        }
        if (Passwords.Signal.FAST_AUTH_SUCCESS.is(payload)) {
            return Optional.empty();
        }
        byte[] password = account.credential()
                .cleartext()
                .orElseThrow(() -> new MalformedPacketException("a packet out of turn"));
        if (awaitsKey) {
            return Optional.of(Passwords.encrypt(password, nonce, payload));
        }
        if (greeting.isTidb() && !secure && !loopback) {
            throw new RefusedException(
                    "TiDB takes a caching_sha2_password only unencrypted, so the proxy needs TLS to it");
        }
        awaitsKey = !secure && !greeting.isTidb();
        return Optional.of(awaitsKey ? Passwords.Signal.REQUEST_PUBLIC_KEY.payload() : password);
    }
}
