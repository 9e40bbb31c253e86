package io.tidewire.proxy.session;

import io.tidewire.proxy.wire.Err;
import io.tidewire.proxy.wire.Fields;
import io.tidewire.proxy.wire.Greeting;
import io.tidewire.proxy.wire.Ok;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The second half of a login, and all of a change of user: challenges and answers, up to the server's verdict. */
final class Authentication extends Handshake {
    static final String EXPOSES_PASSWORD =
            "This login would send the password unencrypted to a backend on another host."
                    + " Start the proxy with --backend-ca or --backend-tls.";

    private static final int SWITCH_PLUGIN = 0xFE;
    private static final String CACHING_SHA2 = "caching_sha2_password";
    private static final byte[] CACHE_HIT = {1, 3};
    private static final byte[] CACHE_MISS = {1, 4};

    /** Any other plugin may send the password itself once its own leg has TLS. */
    private static final Set<String> HASHING =
            Set.of("", "mysql_native_password", CACHING_SHA2, "client_ed25519", "parsec");

    /** Hears the end, if the client is still there. */
    interface Ending {
        /**
         * The server's verdict has gone to the client.
         *
         * @param accepted null for a refusal
         * @param nonce the server's latest challenge
         */
        void ended(@Nullable Ok accepted, String nonce);
    }

    private final Greeting greeting;
    private final Ending ending;
    private String plugin;
    private String nonce;
    private boolean awaitsClient;
    private @Nullable PasswordBridge bridge;

    Authentication(Link link, long started, Greeting greeting, String plugin, String nonce, Ending ending) {
        super(link, started);
        this.greeting = greeting;
        this.plugin = plugin;
        this.nonce = nonce;
        this.ending = ending;
    }

    static boolean wouldExposePassword(Link link, String plugin) {
        return !HASHING.contains(plugin)
                && link.client.isSecure()
                && !link.backend.isSecure()
                && !link.backend.isLoopback();
    }

    /** Sends the packet that names the account. */
    void start(byte[] request) {
        enter();
        link.backend.send(request);
    }

    @Override
    boolean awaitsClient() {
        return awaitsClient;
    }

    @Override
    String doing() {
        return "logging in";
    }

    @Override
    void backendSent(byte[] payload) {
        Fields in = new Fields(payload);
        int type = in.u8();
        if (type == Ok.TYPE || type == Err.TYPE) {
            conclude(payload, type == Ok.TYPE);
            return;
        }
        if (bridge != null && bridge.fromBackend(payload)) {
            return;
        }
        if (type == SWITCH_PLUGIN) {
            plugin = in.terminated();
            nonce = in.text(Math.min(in.remaining(), greeting.salt().length()));
        }
        boolean sha2 = plugin.equals(CACHING_SHA2);
        awaitsClient = !(sha2 && Arrays.equals(payload, CACHE_HIT));
        boolean wantsPassword = sha2 && Arrays.equals(payload, CACHE_MISS);
        if (awaitsClient && link.client.isClosed()) {
            standIn();
        } else if (wouldExposePassword(link, plugin) || (wantsPassword && greeting.isTidb() && !takesPlainPassword())) {
            refuse("plaintext", EXPOSES_PASSWORD);
        } else {
            if (wantsPassword && link.client.isSecure() != takesPlainPassword()) {
                bridge = new PasswordBridge(link, nonce);
            }
            link.client.send(payload);
            link.client.resume();
        }
    }

    /** TiDB has no RSA exchange, and reads the password as it is on any connection. */
    private boolean takesPlainPassword() {
        return link.backend.isSecure() || (greeting.isTidb() && link.backend.isLoopback());
    }

    @Override
    void clientSent(byte[] payload) {
        if (bridge == null) {
            link.backend.send(payload);
            awaitsClient = false;
        } else {
            awaitsClient = bridge.fromClient(payload);
        }
    }

    private void conclude(byte[] verdict, boolean accepted) {
        Ok ok = accepted ? Ok.parse(new Fields(verdict)) : null;
        exit();
        link.client.send(verdict);
        if (link.client.isClosed()) {
            link.backend.close();
        } else {
            ending.ended(ok, nonce);
        }
    }

    @Override
    void standIn() {
        awaitsClient = false;
        link.backend.send(new byte[0]);
    }
}
