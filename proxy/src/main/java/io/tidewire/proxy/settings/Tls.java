package io.tidewire.proxy.settings;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.nio.file.Path;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * TLS settings for the client connection and the backend connection.
 *
 * @param forClients null if the proxy does not offer TLS to clients
 * @param toBackend null if the proxy does not use TLS to the backend
 * @param allowPlaintext whether traffic may leave this host unencrypted although the backend offers TLS
 */
public record Tls(@Nullable SslContext forClients, @Nullable SslContext toBackend, boolean allowPlaintext) {
    public static final Tls NONE = new Tls(null, null, false);

    /** Reads a certificate chain and its unencrypted PKCS #8 key, both in PEM. */
    public static SslContext serving(Path certificate, Path key) throws IOException {
        try {
            SslContext context = SslContextBuilder.forServer(certificate.toFile(), key.toFile())
                    .build();
            if (!completesHandshake(context)) {
                throw new IOException(
                        "The key in " + key + " does not belong to the first certificate in " + certificate + ".");
            }
            return context;
        } catch (IllegalArgumentException | SSLException e) {
            throw new IOException(
                    e.getMessage()
                            + ". Give a PEM certificate, and an RSA or EC key in PEM that starts with BEGIN PRIVATE KEY,"
                            + " as 'openssl pkey' writes it.",
                    e);
        }
    }

    /** Tries a handshake in memory, since TLS libraries first use a key when a client connects. */
    private static boolean completesHandshake(SslContext serving) throws SSLException {
        SslHandler asClient = SslContextBuilder.forClient()
                .trustManager(InsecureTrustManagerFactory.INSTANCE)
                .endpointIdentificationAlgorithm(null)
                .build()
                .newHandler(ByteBufAllocator.DEFAULT);
        EmbeddedChannel client = new EmbeddedChannel(asClient);
        EmbeddedChannel server = new EmbeddedChannel(serving.newHandler(ByteBufAllocator.DEFAULT));
        try {
            while (!client.outboundMessages().isEmpty()) {
                server.writeInbound(client.<ByteBuf>readOutbound());
                while (!server.outboundMessages().isEmpty()) {
                    client.writeInbound(server.<ByteBuf>readOutbound());
                }
            }
            return asClient.handshakeFuture().isSuccess();
        } catch (DecoderException refused) {
            return false;
        } finally {
            client.finishAndReleaseAll();
            server.finishAndReleaseAll();
        }
    }

    /**
     * Creates a context that verifies the backend's certificate and host name.
     *
     * @param authorities a PEM file of certificate authorities, or null for the JVM's trust store
     */
    public static SslContext verifying(@Nullable Path authorities) throws IOException {
        try {
            SslContextBuilder builder = SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
            return (authorities == null ? builder : builder.trustManager(authorities.toFile())).build();
        } catch (IllegalArgumentException | SSLException e) {
            throw new IOException(e.getMessage() + ". Give the backend's certificate authority in PEM.", e);
        }
    }
}
