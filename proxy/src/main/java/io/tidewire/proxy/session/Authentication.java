package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.tidewire.proxy.auth.Credential;
import io.tidewire.proxy.auth.Credentials;
import io.tidewire.proxy.auth.Passwords;
import io.tidewire.proxy.ddl.DdlRequest;
import io.tidewire.proxy.wire.ClientIdentity;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.OkPacket;
import io.tidewire.proxy.wire.PayloadReader;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The authentication exchange, which is the second half of a login and the whole of a COM_CHANGE_USER. Relays
 * challenges and responses until the server sends OK or ERR.
 */
final class Authentication extends ConnectionPhase {
    private static final Logger LOG = LoggerFactory.getLogger(Authentication.class);

    static final String PLAINTEXT_PASSWORD_MESSAGE =
            "This login would send the password unencrypted to a backend on another host."
                    + " Start the proxy with --backend-ca or --backend-tls.";

    /** Plugins that hash the password. Any other plugin may send it in cleartext once the client connection has TLS. */
    private static final Set<String> HASHING_PLUGINS =
            Set.of("", Passwords.NATIVE, Passwords.CACHING_SHA2, "client_ed25519", "parsec");

    /** Notified when authentication ends, unless the client has disconnected. */
    interface Listener {
        /**
         * Called after the server's OK or ERR packet has been sent to the client.
         *
         * @param accepted the OK packet, or null if the server refused the login
         * @param nonce the server's latest challenge
         */
        void ended(@Nullable OkPacket accepted, String nonce);
    }

    private final Greeting greeting;
    private final Listener listener;
    private final ClientIdentity identity;

    /** Set only in front of a migration, where the proxy has to be able to repeat the login. */
    private final @Nullable Credentials credentials;

    private String plugin;

    /** The client's answer to the latest challenge, or null while that is awaited. */
    private byte @Nullable [] answer;

    /** Whether the server is about to accept the login from its cache, and the proxy will then ask for the password. */
    private boolean asksForPassword;

    /** The server's OK packet, which the client gets once it has sent the password. */
    private byte @Nullable [] acceptance;

    private String nonce;
    private boolean awaitsClient;
    private @Nullable CachingSha2Bridge bridge;

    Authentication(
            ProxySession session,
            long started,
            Greeting greeting,
            ClientIdentity identity,
            String nonce,
            Listener listener) {
        super(session, started);
        this.greeting = greeting;
        this.identity = identity;
        plugin = identity.plugin();
        answer = identity.authResponse();
        credentials = session.manager.routing == null ? null : session.manager.routing.credentials;
        this.nonce = nonce;
        this.listener = listener;
    }

    static boolean wouldExposePassword(ProxySession session, String plugin) {
        return !HASHING_PLUGINS.contains(plugin)
                && session.client.isSecure()
                && !session.backend.isSecure()
                && !session.backend.isLoopback();
    }

    /** Sends the backend the handshake response or COM_CHANGE_USER that starts the exchange. */
    void start(byte[] request) {
        enter();
        session.backend.send(request);
    }

    @Override
    boolean awaitsClient() {
        return awaitsClient;
    }

    @Override
    String activity() {
        return "logging in";
    }

    @Override
    void backendSent(byte[] payload) {
        PayloadReader in = new PayloadReader(payload);
        int type = in.u8();
        if (type == OkPacket.TYPE && asksForPassword && !session.client.isClosed()) {
            acceptance = payload;
            awaitsClient = true;
            bridge = new CachingSha2Bridge(session, nonce, CachingSha2Bridge.Backend.NOT_AT_ALL);
            session.client.send(Passwords.Signal.PERFORM_FULL_AUTHENTICATION.payload());
            session.client.resume();
            return;
        }
        if (type == OkPacket.TYPE || type == ErrPacket.TYPE) {
            finish(payload, type == OkPacket.TYPE);
            return;
        }
        if (bridge != null && bridge.fromBackend(payload)) {
            return;
        }
        if (type == Passwords.AUTH_SWITCH_REQUEST) {
            answer = null;
            plugin = in.nulTerminatedString();
            nonce = in.text(Math.min(in.remaining(), greeting.salt().length()));
        }
        boolean sha2 = plugin.equals(Passwords.CACHING_SHA2);
        awaitsClient = !(sha2 && Passwords.Signal.FAST_AUTH_SUCCESS.is(payload));
        asksForPassword = !awaitsClient
                && credentials != null
                && credentials.mayAsk(identity)
                && !credential().isKnown();
        if (asksForPassword) {
            return;
        }
        boolean wantsPassword = sha2 && Passwords.Signal.PERFORM_FULL_AUTHENTICATION.is(payload);
        if (awaitsClient && session.client.isClosed()) {
            answerForAbsentClient();
        } else if (wouldExposePassword(session, plugin)
                || (wantsPassword && greeting.isTidb() && !backendExpectsCleartext())) {
            refuse("plaintext", PLAINTEXT_PASSWORD_MESSAGE);
        } else {
            if (wantsPassword && (session.client.isSecure() != backendExpectsCleartext() || credentials != null)) {
                bridge = new CachingSha2Bridge(
                        session,
                        nonce,
                        backendExpectsCleartext()
                                ? CachingSha2Bridge.Backend.CLEARTEXT
                                : CachingSha2Bridge.Backend.ENCRYPTED);
            }
            session.client.send(payload);
            session.client.resume();
        }
    }

    /** TiDB has no RSA key exchange for caching_sha2_password, and expects the cleartext password on any connection. */
    private boolean backendExpectsCleartext() {
        return session.backend.isSecure() || (greeting.isTidb() && session.backend.isLoopback());
    }

    @Override
    void clientSent(byte[] payload) {
        answer = answer == null ? payload : answer;
        if (bridge == null) {
            session.backend.send(payload);
            awaitsClient = false;
        } else {
            awaitsClient = bridge.fromClient(payload);
        }
        if (acceptance != null && !awaitsClient) {
            finish(acceptance, true);
        }
    }

    private Credential credential() {
        return credentials == null || answer == null
                ? Credential.UNKNOWN
                : credentials.of(identity.user(), plugin, nonce, answer);
    }

    private void finish(byte[] result, boolean accepted) {
        OkPacket ok = accepted ? OkPacket.parse(new PayloadReader(result)) : null;
        exit();
        if (accepted) {
            session.credential = credential();
        }
        if (bridge != null) {
            bridge.end(password -> {
                if (accepted && credentials != null) {
                    session.credential = acceptance == null
                            ? credentials.remember(identity.user(), password)
                            : credentials.rememberIfBehind(requireNonNull(answer), nonce, identity.user(), password);
                }
            });
        }
        session.client.send(result);
        if (session.client.isClosed()) {
            session.backend.close();
        } else {
            listener.ended(ok, nonce);
        }
    }

    @Override
    void answerForAbsentClient() {
        awaitsClient = false;
        if (acceptance == null) {
            session.backend.send(new byte[0]);
            return;
        }
        LOG.warn(
                "{} (user {}) did not send its password, which a switch needs. It is not asked again. Let it use TLS or request the public key, and restart the proxy.",
                session.client,
                DdlRequest.printable(identity.user()));
        requireNonNull(credentials).refusedBy(identity);
        exit();
        session.backend.close();
    }
}
