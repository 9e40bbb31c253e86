package io.tidewire.replicator.model.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.io.HostPort;
import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where a server is and how to log in. Neither its text form nor a parse error shows the password.
 *
 * @param addresses one, or those of several nodes of a TiDB cluster
 */
public record ServerUrl(List<HostPort> addresses, String user, String password, Tls tls) {
    private static final String SCHEME = "mysql://";

    /** Without this check, the first URL's host would be taken for part of the password. */
    private static final Pattern SECOND_URL = Pattern.compile("@.*[,; ]" + SCHEME, Pattern.CASE_INSENSITIVE);

    /**
     * Parses {@code mysql://user[:password]@host[:port][,host[:port]]...}. The user and password may use percent-escapes.
     *
     * @throws IllegalArgumentException saying what is wrong
     */
    public static ServerUrl parse(String url) {
        String text = url.strip();
        int at = text.lastIndexOf('@');
        if (!text.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            throw malformed("it does not start with " + SCHEME);
        }
        if (SECOND_URL.matcher(text).find()) {
            throw malformed("it is more than one URL");
        }
        if (at <= SCHEME.length() || text.charAt(SCHEME.length()) == ':') {
            throw malformed("it names no user");
        }
        String address = text.substring(at + 1).replaceFirst("/$", "");
        if (address.contains("/") || address.contains("?")) {
            throw malformed("it has a path or options after the host (choose databases with --include)");
        }
        String[] login = text.substring(SCHEME.length(), at).split(":", 2);
        String user = unescape(login[0]);
        String password = login.length == 2 ? unescape(login[1]) : "";
        try {
            List<HostPort> hosts = Stream.of(address.split(",", -1))
                    .map(host -> HostPort.parse(host.strip(), 3306))
                    .distinct()
                    .toList();
            return new ServerUrl(hosts, user, password, Tls.PREFERRED);
        } catch (IllegalArgumentException e) {
            throw malformed(String.valueOf(e.getMessage()));
        }
    }

    @SuppressWarnings("UnusedException") // the decoder's message quotes the password
    private static String unescape(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw malformed("a % in the user or password must be written %25");
        }
    }

    private static IllegalArgumentException malformed(String problem) {
        return new IllegalArgumentException(
                problem
                        + "; the form is mysql://user[:password]@host[:port], with commas between several hosts of a TiDB cluster");
    }

    public ServerUrl withPassword(String other) {
        return new ServerUrl(addresses, user, other, tls);
    }

    public ServerUrl withTls(Tls other) {
        return new ServerUrl(addresses, user, password, other);
    }

    /** The same login at one of the addresses. */
    public ServerUrl at(HostPort address) {
        return new ServerUrl(List.of(address), user, password, tls);
    }

    /** The first address, which is the only one of a source. */
    public HostPort address() {
        return addresses.get(0);
    }

    /** All addresses, as the URL has them. */
    public String hosts() {
        return addresses.stream().map(HostPort::toString).collect(joining(","));
    }

    @Override
    public String toString() {
        return SCHEME + user + "@" + hosts();
    }
}
