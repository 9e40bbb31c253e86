package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tidewire.proxy.auth.Passwords;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the password of a caching_sha2_password full authentication from the client, and passes it on to the backend.
 *
 * <p>The client and the server each choose the password's form by their own connection: cleartext under TLS, and
 * otherwise encrypted with an RSA public key that the client requests. This class converts between the two forms.
 */
final class CachingSha2Bridge {
    /** How the backend takes the password. */
    enum Backend {
        CLEARTEXT,
        ENCRYPTED,
        /** It has already accepted the login. */
        NOT_AT_ALL
    }

    private final ProxySession session;
    private final String nonce;
    private final Backend backend;
    private byte @Nullable [] password;
    private boolean keySent;
    private boolean awaitsKey;

    CachingSha2Bridge(ProxySession session, String nonce, Backend backend) {
        this.session = session;
        this.nonce = nonce;
        this.backend = backend;
    }

    /** Handles a packet from the client. Returns true if the client must send another packet. */
    boolean fromClient(byte[] payload) {
        if (!session.client.isSecure() && !keySent && Passwords.Signal.REQUEST_PUBLIC_KEY.is(payload)) {
            keySent = true;
            session.client.send(Passwords.publicKeyPacket());
            return true;
        }
        // A client that was given the server's key beforehand sends what only the server can read.
        password = session.client.isSecure() ? payload : keySent ? Passwords.decrypt(payload, nonce) : null;
        awaitsKey = password != null && backend == Backend.ENCRYPTED;
        if (backend != Backend.NOT_AT_ALL) {
            session.backend.send(
                    awaitsKey ? Passwords.Signal.REQUEST_PUBLIC_KEY.payload() : requireNonNullElse(password, payload));
        }
        return false;
    }

    /** Handles a packet from the backend. Returns false if the proxy was not waiting for the backend's public key. */
    boolean fromBackend(byte[] payload) {
        if (!awaitsKey) {
            return false;
        }
        awaitsKey = false;
        session.backend.send(Passwords.encrypt(requireNonNull(password), nonce, payload));
        return true;
    }

    /** Shows the password to {@code reader}, if the client has sent one that the proxy can read, and then erases it. */
    void end(Consumer<byte[]> reader) {
        if (password != null) {
            reader.accept(password);
            Arrays.fill(password, (byte) 0);
        }
    }
}
