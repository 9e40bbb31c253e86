package io.tidewire.replicator.binlog;

import com.github.shyiko.mysql.binlog.network.SSLSocketFactory;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/**
 * Encrypts where the server offers it and takes any certificate, as the mysql client and our JDBC connections do by
 * default. A URL names no authority to check a certificate against.
 */
final class UnverifiedTls implements SSLSocketFactory {
    @Override
    public SSLSocket createSocket(Socket plain) throws SocketException {
        TrustManager anyone = new X509TrustManager() {
            @Override
            public void checkClientTrusted(X509Certificate[] chain, String method) {}

            @Override
            public void checkServerTrusted(X509Certificate[] chain, String method) {}

            @Override
            public X509Certificate[] getAcceptedIssuers() {
                return new X509Certificate[0];
            }
        };
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[] {anyone}, null);
            return (SSLSocket) context.getSocketFactory()
                    .createSocket(plain, plain.getInetAddress().getHostAddress(), plain.getPort(), true);
        } catch (GeneralSecurityException | IOException e) {
            throw new SocketException("TLS cannot start: " + e);
        }
    }
}
