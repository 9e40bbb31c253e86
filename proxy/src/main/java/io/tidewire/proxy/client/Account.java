package io.tidewire.proxy.client;

import io.tidewire.proxy.auth.Credential;
import io.tidewire.proxy.wire.HandshakeResponse;
import java.net.InetSocketAddress;

/** A client as whom the proxy can log in. The addresses are those of the client's connection, for a PROXY header. */
public record Account(HandshakeResponse login, Credential credential, InetSocketAddress from, InetSocketAddress to) {}
