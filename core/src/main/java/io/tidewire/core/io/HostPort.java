package io.tidewire.core.io;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A TCP address as users type it: host:port, or [address]:port for IPv6. Immutable. */
public final class HostPort {
    private static final Pattern FORM = Pattern.compile("(?:\\[([0-9A-Fa-f:.]+)]|([\\w.-]+))(?::(\\d{1,5}))?");

    private final String host;
    private final int port;

    public HostPort(String host, int port) {
        this.host = host;
        this.port = port;
    }

    /**
     * Parses an address whose port may be left out.
     *
     * @throws IllegalArgumentException with a message that does not repeat the text, which may be part of a password
     */
    public static HostPort parse(String text, int defaultPort) {
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            throw new IllegalArgumentException("the address is not of the form host:port");
        }
        int port = form.group(3) == null ? defaultPort : Integer.parseInt(form.group(3));
        if (port > 65535) {
            throw new IllegalArgumentException("the port is above 65535");
        }
        return new HostPort(form.group(1) == null ? form.group(2) : form.group(1), port);
    }

    public String host() {
        return host;
    }

    public int port() {
        return port;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof HostPort
                && host.equalsIgnoreCase(((HostPort) other).host)
                && port == ((HostPort) other).port;
    }

    @Override
    public int hashCode() {
        return host.toLowerCase(Locale.ROOT).hashCode() * 31 + port;
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
