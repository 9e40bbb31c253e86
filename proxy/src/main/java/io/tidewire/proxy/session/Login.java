package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.settings.Tls;
import io.tidewire.proxy.wire.Err;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.LoginRequest;
import io.tidewire.proxy.wire.MalformedPacketException;
import org.jspecify.annotations.Nullable;

/** The first half of a login: the backend's greeting, TLS on either leg, and the client's answer. */
final class Login extends Handshake {
    private enum State {
        AWAITING_GREETING,
        AWAITING_CLIENT,
        SECURING_BACKEND
    }

    private final Tls tls;
    private State state = State.AWAITING_GREETING;
    private @Nullable Greeting greeting;

    Login(Link link) {
        super(link, System.nanoTime());
        tls = link.sessions.settings.tls();
    }

    void start() {
        enter();
        link.sessions.dialer.dial(link);
    }

    @Override
    boolean awaitsClient() {
        return state == State.AWAITING_CLIENT;
    }

    @Override
    String doing() {
        return switch (state) {
            case AWAITING_GREETING -> link.backend.isConnected() ? "waiting for the greeting" : "connecting";
            case AWAITING_CLIENT -> "logging in";
            case SECURING_BACKEND -> "starting TLS";
        };
    }

    @Override
    byte[] refusal(String message) {
        // The client has to be answered with the id that follows its login, which may not have come yet.
        if (link.client.sequence == 1) {
            link.client.sequence++;
        }
        return link.client.sequence == 0 ? Err.HANDSHAKE.refusal(message) : super.refusal(message);
    }

    @Override
    void backendSent(byte[] payload) {
        if (payload.length > 0 && payload[0] == (byte) Err.TYPE) {
            exit();
            link.sessions.meters.failure("backend", "refused_login");
            link.client.closeWith(payload);
            link.backend.close();
            return;
        }
        if (state != State.AWAITING_GREETING) {
            throw new MalformedPacketException("a packet out of turn");
        }
        Greeting sent = new Greeting(payload);
        greeting = sent;
        state = State.AWAITING_CLIENT;
        if (link.client.isClosed()) {
            standIn();
        } else if (tls.toBackend() != null && !sent.offersTls()) {
            refuse("plaintext", "TLS is required of " + link.backend + ", which does not offer it.");
        } else if (tls.toBackend() == null && mustEncrypt(link.backend)) {
            refuse(
                    "plaintext",
                    "The link to " + link.backend + " would be unencrypted although it offers TLS."
                            + " Start the proxy with --backend-ca, --backend-tls or --allow-plaintext.");
        } else if (tls.forClients() == null && mustEncrypt(link.client)) {
            refuse(
                    "plaintext",
                    "The backend offers TLS, and the proxy has none for clients on other hosts."
                            + " Start it with --tls-cert and --tls-key, or --allow-plaintext.");
        } else {
            link.client.send(sent.forClient(tls.forClients() != null));
            link.client.resume();
        }
    }

    /** Clients use TLS where it is offered, and putting a proxy in between must not take that away unnoticed. */
    private boolean mustEncrypt(Leg leg) {
        return requireNonNull(greeting).offersTls() && !leg.isLoopback() && !tls.allowPlaintext();
    }

    @Override
    void clientSent(byte[] payload) {
        if (LoginRequest.asksForTls(payload)) {
            secureClient();
            return;
        }
        LoginRequest request = LoginRequest.parse(payload, requireNonNull(greeting));
        SslContext toBackend = tls.toBackend();
        byte[] login = request.forBackend(payload, toBackend != null);
        if (toBackend != null && !link.client.isSecure() && mustEncrypt(link.client)) {
            // The backend would see TLS, and so let it into an account that has REQUIRE SSL.
            refuse("plaintext", "A client on another host must use TLS, unless the proxy runs with --allow-plaintext.");
        } else if (Authentication.wouldExposePassword(link, request.identity().plugin())) {
            refuse("plaintext", Authentication.EXPOSES_PASSWORD);
        } else if (toBackend == null) {
            authenticate(request, login);
        } else {
            secureBackend(toBackend, LoginRequest.tlsRequest(login), () -> authenticate(request, login));
        }
    }

    private void secureClient() {
        SslContext context = tls.forClients();
        if (context == null || link.client.isSecure()) {
            throw new MalformedPacketException("a request for TLS, which was not offered");
        }
        link.client.scanner.pause();
        link.execute(() -> {
            if (!link.client.isClosed()) {
                link.client.secure(context.newHandler(ByteBufAllocator.DEFAULT));
            }
        });
    }

    /** The login goes only to a backend whose certificate has passed. */
    private void secureBackend(SslContext context, byte[] request, Runnable then) {
        state = State.SECURING_BACKEND;
        link.backend.send(request);
        HostPort address = link.sessions.settings.backend();
        link.backend
                .secure(context.newHandler(ByteBufAllocator.DEFAULT, address.host(), address.port()))
                .handshakeFuture()
                .addListener(handshake -> link.execute(() -> {
                    if (!handshake.isSuccess()) {
                        link.backend.lose(handshake.cause());
                    } else if (!link.backend.isClosed()) {
                        then.run();
                    }
                }));
    }

    private void authenticate(LoginRequest request, byte[] login) {
        exit();
        Greeting sent = requireNonNull(greeting);
        new Authentication(link, started, sent, request.identity().plugin(), sent.salt(), (accepted, nonce) -> {
                    if (accepted == null) {
                        link.client.close();
                        link.backend.close();
                    } else {
                        new Conversation(link, sent, request, accepted.status(), nonce).enter();
                    }
                })
                .start(login);
    }

    @Override
    void standIn() {
        exit();
        Greeting sent = requireNonNull(greeting);
        link.client.close();
        new Authentication(link, System.nanoTime(), sent, sent.plugin(), sent.salt(), (accepted, nonce) -> {})
                .start(LoginRequest.withoutPassword("tidewire_client_left", sent.plugin()));
    }
}
