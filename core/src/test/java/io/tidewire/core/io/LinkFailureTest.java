package io.tidewire.core.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class LinkFailureTest {
    private static String describe(Throwable root) {
        return LinkFailure.describe("the source db:3306", "reading", new SQLException("link failure", root), 12, 500);
    }

    @Test
    void namesTheRootCauseRatherThanTheDriversText() {
        assertThat(describe(new SocketTimeoutException("Read timed out")))
                .isEqualTo("The connection to the source db:3306 failed after 12 ms while reading:"
                        + " no answer within the read timeout of 500 ms.");
        assertThat(describe(new SocketTimeoutException("Connect timed out"))).contains("connect timeout of 500 ms");
        assertThat(describe(new ConnectException("Connection refused"))).contains("nothing listens");
        assertThat(describe(new EOFException())).contains("closed the connection");
        assertThat(describe(new SocketException("Connection reset"))).contains("reset the connection");
        assertThat(describe(new UnknownHostException("db"))).contains("host name is unknown");
        assertThat(describe(new javax.net.ssl.SSLException("bad record"))).contains("TLS failed (bad record)");
    }
}
