package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.wire.ErrPacket;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.HandshakeResponse;
import io.tidewire.proxy.wire.MalformedPacketException;
import org.jspecify.annotations.Nullable;

/** The first half of a login: the backend's greeting, TLS on either connection, and the client's handshake response. */
final class Login extends ConnectionPhase {
    private enum State {
        AWAITING_GREETING,
        AWAITING_CLIENT,
        SECURING_BACKEND
    }

    private final Tls tls;
    private State state = State.AWAITING_GREETING;
    private @Nullable Greeting greeting;

    Login(ProxySession session) {
        super(session, System.nanoTime());
        tls = session.connector.tls;
    }

    void start() {
        enter();
        session.connector.connect(session);
    }

    @Override
    boolean awaitsClient() {
        return state == State.AWAITING_CLIENT;
    }

    @Override
    String activity() {
        return switch (state) {
            case AWAITING_GREETING -> session.backend.isConnected() ? "waiting for the greeting" : "connecting";
            case AWAITING_CLIENT -> "logging in";
            case SECURING_BACKEND -> "starting TLS";
        };
    }

    @Override
    byte[] refusal(String message) {
        // The error needs the sequence id after the client's handshake response, which may not have arrived yet.
        if (session.client.sequence == 1) {
            session.client.sequence++;
        }
        return session.client.sequence == 0 ? ErrPacket.HANDSHAKE.refusal(message) : super.refusal(message);
    }

    @Override
    void backendSent(byte[] payload) {
        if (payload.length > 0 && payload[0] == (byte) ErrPacket.TYPE) {
            exit();
            session.manager.metrics.failure("backend", "refused_login");
            session.client.closeWith(payload);
            session.backend.close();
            return;
        }
        if (state != State.AWAITING_GREETING) {
            throw new MalformedPacketException("a packet out of turn");
        }
        Greeting sent = session.manager.routing == null ? new Greeting(payload) : new Greeting(payload).portable();
        greeting = sent;
        session.manager.connectionIds.assign(session, sent);
        state = State.AWAITING_CLIENT;
        if (session.client.isClosed()) {
            answerForAbsentClient();
        } else if (tls.toBackend() != null && !sent.offersTls()) {
            refuse("plaintext", "TLS is required of " + session.backend + ", which does not offer it.");
        } else if (tls.toBackend() == null && mustEncrypt(session.backend)) {
            refuse(
                    "plaintext",
                    "The connection to " + session.backend + " would be unencrypted although the backend offers TLS."
                            + " Start the proxy with --backend-ca, --backend-tls or --allow-plaintext.");
        } else if (tls.forClients() == null && mustEncrypt(session.client)) {
            refuse(
                    "plaintext",
                    "The backend offers TLS, and the proxy has no certificate to offer TLS to clients on other hosts."
                            + " Start the proxy with --tls-cert and --tls-key, or --allow-plaintext.");
        } else {
            session.client.send(sent.forClient(tls.forClients() != null, session.clientsId));
            session.client.resume();
        }
    }

    /** Clients use TLS where the server offers it, and adding a proxy must not silently remove that encryption. */
    private boolean mustEncrypt(PeerConnection connection) {
        return requireNonNull(greeting).offersTls() && !connection.isLoopback() && !tls.allowPlaintext();
    }

    @Override
    void clientSent(byte[] payload) {
        if (HandshakeResponse.asksForTls(payload)) {
            secureClient();
            return;
        }
        HandshakeResponse request = HandshakeResponse.parse(payload, requireNonNull(greeting));
        SslContext toBackend = tls.toBackend();
        byte[] login = request.forBackend(payload, requireNonNull(greeting), toBackend != null);
        if (toBackend != null && !session.client.isSecure() && mustEncrypt(session.client)) {
            // The backend would see a TLS connection, and so admit a plaintext client to an account with REQUIRE SSL.
            refuse("plaintext", "A client on another host must use TLS, unless the proxy runs with --allow-plaintext.");
        } else if (Authentication.wouldExposePassword(
                session, request.identity().plugin())) {
            refuse("plaintext", Authentication.PLAINTEXT_PASSWORD_MESSAGE);
        } else if (toBackend == null) {
            authenticate(request, login);
        } else {
            secureBackend(toBackend, HandshakeResponse.tlsRequest(login), () -> authenticate(request, login));
        }
    }

    private void secureClient() {
        SslContext context = tls.forClients();
        if (context == null || session.client.isSecure()) {
            throw new MalformedPacketException("a request for TLS, which was not offered");
        }
        session.client.scanner.pause();
        session.execute(() -> {
            if (!session.client.isClosed()) {
                session.client.startTls(context.newHandler(ByteBufAllocator.DEFAULT));
            }
        });
    }

    /**
     * Starts TLS to the backend, and runs {@code then}, which sends the login, only once the certificate is verified.
     */
    private void secureBackend(SslContext context, byte[] request, Runnable then) {
        state = State.SECURING_BACKEND;
        session.backend.send(request);
        HostPort address = requireNonNull(session.node).address;
        session.backend
                .startTls(context.newHandler(ByteBufAllocator.DEFAULT, address.host(), address.port()))
                .handshakeFuture()
                .addListener(handshake -> session.execute(() -> {
                    if (!handshake.isSuccess()) {
                        session.backend.fail(handshake.cause());
                    } else if (!session.backend.isClosed()) {
                        then.run();
                    }
                }));
    }

    private void authenticate(HandshakeResponse request, byte[] login) {
        exit();
        Greeting sent = requireNonNull(greeting);
        new Authentication(session, started, sent, request.identity(), sent.salt(), (accepted, nonce) -> {
                    if (accepted == null) {
                        session.client.close();
                        session.backend.close();
                    } else {
                        CommandPhase commandPhase = new CommandPhase(session, sent, request, accepted.status(), nonce);
                        session.manager.connectionIds.learnServerId(commandPhase);
                        commandPhase.enter();
                    }
                })
                .start(login);
    }

    @Override
    void answerForAbsentClient() {
        exit();
        Greeting sent = requireNonNull(greeting);
        session.client.close();
        byte[] login = HandshakeResponse.withoutPassword("tidewire_client_left", sent.plugin());
        new Authentication(
                        session,
                        System.nanoTime(),
                        sent,
                        HandshakeResponse.parse(login, sent).identity(),
                        sent.salt(),
                        (accepted, nonce) -> {})
                .start(login);
    }
}
